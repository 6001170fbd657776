#pragma once

#include <heap/io/safetensors.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

/// Plain structs as safetensors files. An array of reals is a tensor. Every other field is an entry of the metadata:
/// text as it is, the rest as JSON.
namespace heap::detail {

/// Specialise it, with `static void visit(auto& record, const auto& visit)`, to store a struct as a JSON object.
template <class Record>
struct Members {
  static constexpr bool unlisted = true;
};

template <class Record>
concept HasMembers = !requires {
  Members<Record>::unlisted;
};

template <class Field>
concept RealArray = std::same_as<Field, std::vector<float>> || std::same_as<Field, std::vector<double>>;

template <class Field>
concept List = std::same_as<Field, std::vector<typename Field::value_type>>;

/// A number that is not finite becomes null, and is read back as infinity.
template <class Field>
Json encode(const Field& field) {
  if constexpr (HasMembers<Field>) {
    Json object;
    Members<Field>::visit(field, [&](const char* name, const auto& member) { object[name] = encode(member); });
    return object;
  } else if constexpr (List<Field>) {
    Json list = Json::array();
    for (const auto& element : field) list.push_back(encode(element));
    return list;
  } else {
    return field;
  }
}

template <class Field>
void decode(const JsonValue& json, Field& field) {
  if constexpr (HasMembers<Field>) {
    Members<Field>::visit(field, [&](const char* name, auto& member) { decode(json.at(name), member); });
  } else if constexpr (List<Field>) {
    field.resize(json.size());
    for (Index i = 0; i < json.size(); ++i) decode(json[i], field[i]);
  } else if constexpr (std::same_as<Field, bool>) {
    field = json.boolean();
  } else if constexpr (std::same_as<Field, double>) {
    field = json.json().is_null() ? std::numeric_limits<double>::infinity() : json.number();
  } else if constexpr (std::same_as<Field, std::string>) {
    field = json.text();
  } else if constexpr (std::same_as<Field, std::uint64_t>) {
    json.expect(json.json().is_number_unsigned(), "a whole number that is not negative");
    field = json.json().template get<std::uint64_t>();
  } else {
    static_assert(std::same_as<Field, int> || std::is_enum_v<Field>);
    field = static_cast<Field>(json.integer(0, std::numeric_limits<int>::max()));
  }
}

/// A visitor of fields, which must outlive it.
class FieldWriter {
 public:
  SafetensorsWriter file;

  /// `kind` is what messages call the file, such as "model".
  FieldWriter(const std::string& kind, int format_version) {
    file.metadata = {{"format", "heap-" + kind},
                     {"format_version", std::to_string(format_version)},
                     {"heap_version", std::string(version)}};
  }

  template <class Field>
  void operator()(const std::string& name, const Field& field) {
    if constexpr (RealArray<Field>) {
      file.add(name, field);
    } else if constexpr (std::same_as<Field, std::string>) {
      file.metadata[name] = field;
    } else {
      file.metadata[name] = encode(field).dump(-1, ' ', false, Json::error_handler_t::replace);
    }
  }
};

/// A visitor that fills fields from a file of the right kind and of a version up to `newest`. Every version from
/// `first_with_checksum` on must have one.
class FieldReader {
 public:
  SafetensorsReader file;

  FieldReader(SafetensorsReader opened, std::string kind, int newest, int first_with_checksum)
      : file(std::move(opened)), kind_(std::move(kind)) {
    const std::string format = file.metadata("format");
    require(format.starts_with("heap-"), "this safetensors file is not a heap ", kind_);
    require(format == "heap-" + kind_, "this file is a heap ", format.substr(5, 20), ", not a heap ", kind_);
    const std::string found = file.metadata("format_version");
    while (format_version_ <= newest && found != std::to_string(format_version_)) ++format_version_;
    require(format_version_ <= newest, "the ", kind_, " has format version ", Json(found), ", and heap ", version,
            " reads versions up to ", newest, "; use a newer heap");
    require(file.has_checksum() || format_version_ < first_with_checksum,
            "the file is damaged: its checksum is missing");
  }

  int format_version() const { return format_version_; }

  template <class Field>
  void operator()(const std::string& name, Field& field) {
    if constexpr (RealArray<Field>) {
      field = file.read<typename Field::value_type>(name);
    } else {
      const std::string text = file.metadata(name);
      require(!text.empty(), "the ", kind_, "'s metadata lacks ", name);
      const Json json = std::same_as<Field, std::string> ? Json(text) : parse_json(text);
      decode(JsonValue(json, name), field);
    }
  }

 private:
  std::string kind_;
  int format_version_ = 1;
};

}  // namespace heap::detail
