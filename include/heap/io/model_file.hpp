#pragma once

#include <heap/io/safetensors.hpp>
#include <heap/learn/model.hpp>

#include <filesystem>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

/// A model's arrays of reals are tensors. Every other field is an entry of the metadata: text as it is, the rest as
/// JSON.
namespace heap {
namespace detail {

inline constexpr const char* model_format = "heap-model";
inline constexpr int model_format_version = 1;

template <class Field>
concept RealArray = std::same_as<Field, std::vector<float>> || std::same_as<Field, std::vector<double>>;

template <class Field>
Json encode(const Field& field) {
  return field;
}

inline Json encode(const std::vector<Range>& ranges) {
  Json list = Json::array();
  for (const auto& [name, lower, upper] : ranges) list.push_back({{"name", name}, {"lower", lower}, {"upper", upper}});
  return list;
}

inline void decode(const JsonValue& json, bool& field) { field = json.boolean(); }
inline void decode(const JsonValue& json, double& field) { field = json.number(); }
inline void decode(const JsonValue& json, std::string& field) { field = json.text(); }
inline void decode(const JsonValue& json, int& field) {
  field = static_cast<int>(json.integer(0, std::numeric_limits<int>::max()));
}
inline void decode(const JsonValue& json, AnsatzKind& field) { field = static_cast<AnsatzKind>(json.integer(0, 255)); }
inline void decode(const JsonValue& json, Range& field) {
  field = {json.at("name").text(), json.at("lower").number(), json.at("upper").number()};
}

template <class Element>
void decode(const JsonValue& json, std::vector<Element>& field) {
  field.resize(json.size());
  for (Index i = 0; i < json.size(); ++i) decode(json[i], field[i]);
}

inline void require_readable_model(const SafetensorsReader& file) {
  require(file.metadata("format") == model_format, "this safetensors file is not a heap model");
  const std::string found = file.metadata("format_version");
  require(found == std::to_string(model_format_version), "the model has format version ", Json(found), ", and heap ",
          version, " reads version ", model_format_version, "; use a newer heap, or train the model again");
}

}  // namespace detail

/// Writes a safetensors file. A failed write leaves an older file at `path` whole. `problem`, such as the text of a
/// problem file, is kept in the metadata for whoever finds the file.
inline void save_model(const Model& model, const std::filesystem::path& path, const std::string& problem = "") {
  detail::validate(model);
  detail::SafetensorsWriter file;
  file.metadata = {{"format", detail::model_format},
                   {"format_version", std::to_string(detail::model_format_version)},
                   {"heap_version", std::string(version)}};
  if (!problem.empty()) file.metadata["problem"] = problem;
  detail::visit_fields(model, [&]<class Field>(const char* name, const Field& field) {
    if constexpr (detail::RealArray<Field>) {
      file.add(name, field);
    } else if constexpr (std::same_as<Field, std::string>) {
      file.metadata[name] = field;
    } else {
      if constexpr (std::same_as<Field, double>) detail::require_finite(field, name);
      file.metadata[name] = detail::encode(field).dump();
    }
  });
  file.write(path);
}

inline Model load_model(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] {
    detail::SafetensorsReader file(path);
    detail::require_readable_model(file);
    Model model;
    detail::visit_fields(model, [&]<class Field>(const char* name, Field& field) {
      if constexpr (detail::RealArray<Field>) {
        field = file.read<typename Field::value_type>(name);
      } else {
        const std::string text = file.metadata(name);
        detail::require(!text.empty(), "the model's metadata lacks ", name);
        const detail::Json json = std::same_as<Field, std::string> ? detail::Json(text) : detail::parse_json(text);
        detail::decode(detail::JsonValue(json, name), field);
      }
    });
    detail::validate(model);
    return model;
  });
}

}  // namespace heap
