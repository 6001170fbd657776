#pragma once

#include <heap/io/file.hpp>
#include <heap/io/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

/// The safetensors format: the header's length as 8 bytes, a JSON header, then the tensors' bytes without gaps.
namespace heap::detail {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

inline constexpr std::uint64_t longest_header = 16 << 20;

template <Real T>
inline constexpr const char* dtype_name = std::same_as<T, float> ? "F32" : "F64";

class SafetensorsWriter {
 public:
  std::map<std::string, std::string> metadata;

  /// `values` must outlive the writer.
  template <Real T>
  void add(const std::string& name, const std::vector<T>& values) {
    require(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }), name, " is not finite");
    // Doubles go first, which keeps every tensor aligned.
    tensors_.insert(std::same_as<T, double> ? tensors_.begin() : tensors_.end(),
                    {name, dtype_name<T>, values.size(), std::as_bytes(std::span(values))});
  }

  void write(const std::filesystem::path& path) const {
    Json header{{"__metadata__", metadata}};
    std::size_t offset = 0;
    for (const auto& [name, dtype, count, bytes] : tensors_) {
      header[name] = {
          {"dtype", dtype}, {"shape", Json::array({count})}, {"data_offsets", {offset, offset + bytes.size()}}};
      offset += bytes.size();
    }
    std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
    text.resize(round_up(std::ssize(text), 8), ' ');
    const std::uint64_t length = text.size();
    require(length <= longest_header, "the metadata is longer than 16 MiB");
    AtomicFile file(path);
    file.write(&length, sizeof(length));
    file.write(text.data(), text.size());
    for (const Entry& tensor : tensors_) file.write(tensor.bytes.data(), tensor.bytes.size());
    file.commit();
  }

 private:
  struct Entry {
    std::string name;
    const char* dtype;
    std::size_t count;
    std::span<const std::byte> bytes;
  };

  std::vector<Entry> tensors_;
};

/// Opening checks the header against the file's size, so no claim in it can cause an allocation larger than the file.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path) : file_(open_file(path)) {
    const Index size = file_.seekg(0, std::ios::end).tellg();
    std::uint64_t length = 0;
    file_.seekg(0).read(reinterpret_cast<char*>(&length), sizeof(length));
    require(file_ && length <= longest_header && file_.peek() == '{',
            "this is not a safetensors file with a header of at most 16 MiB");
    data_start_ = static_cast<Index>(sizeof(length) + length);
    require(data_start_ <= size, "the file is truncated: it ends within its header");
    std::string text(length, ' ');
    file_.read(text.data(), std::ssize(text));
    header_ = parse_json(text);

    std::vector<std::pair<Index, Index>> ranges;
    for (const auto& item : header_.items()) {
      if (item.key() != "__metadata__") ranges.push_back(range_of(item.key()));
    }
    std::sort(ranges.begin(), ranges.end());
    Index covered = 0;
    for (const auto& [begin, end] : ranges) {
      require(begin == covered, "the file is damaged: its tensors overlap or leave a gap");
      covered = end;
    }
    require(data_start_ + covered == size, "the file is ", data_start_ + covered > size ? "truncated" : "damaged",
            ": it has ", size, " bytes, and its header describes ", data_start_ + covered);
  }

  /// Empty when there is no such entry.
  std::string metadata(const std::string& key) const {
    const JsonValue header(header_);
    return header.has("__metadata__") && header.at("__metadata__").has(key) ? header.at("__metadata__").at(key).text()
                                                                            : "";
  }

  template <Real T>
  std::vector<T> read(const std::string& name) {
    const JsonValue entry = JsonValue(header_).at(name);
    entry.at("dtype").choice({dtype_name<T>});
    const auto [begin, end] = range_of(name);
    const Index count = (end - begin) / static_cast<Index>(sizeof(T));
    entry.at("shape").expect(entry.at("shape").json() == Json::array({count}) && (end - begin) % sizeof(T) == 0,
                             "that of a vector of ", end - begin, " bytes");
    std::vector<T> values(count);
    file_.seekg(data_start_ + begin).read(reinterpret_cast<char*>(values.data()), end - begin);
    require(!file_.fail(), "the tensor ", name, " cannot be read");
    require(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }),
            "the file is damaged: the tensor ", name, " is not finite");
    return values;
  }

 private:
  std::pair<Index, Index> range_of(const std::string& name) const {
    constexpr Index largest = Index{1} << 48;
    const JsonValue offsets = JsonValue(header_).at(name).at("data_offsets");
    offsets.expect(offsets.size() == 2, "two numbers");
    const Index begin = offsets[0].integer(0, largest);
    return {begin, offsets[1].integer(begin, largest)};
  }

  std::ifstream file_;
  Json header_;
  Index data_start_ = 0;
};

}  // namespace heap::detail
