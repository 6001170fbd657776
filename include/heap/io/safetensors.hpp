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

template <Real T>
inline constexpr const char* dtype_name = std::same_as<T, float> ? "F32" : "F64";

class SafetensorsWriter {
 public:
  std::map<std::string, std::string> metadata;

  /// `values` must outlive the writer. Add doubles first, so that every tensor is aligned.
  template <Real T>
  void add(const std::string& name, const std::vector<T>& values) {
    require(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }), name, " is not finite");
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    header_[name] = {{"dtype", dtype_name<T>},
                     {"shape", Json::array({values.size()})},
                     {"data_offsets", {size_, size_ + bytes.size()}}};
    size_ += bytes.size();
    contents_.push_back(bytes);
  }

  void write(const std::filesystem::path& path) {
    header_["__metadata__"] = metadata;
    std::string text = header_.dump();
    text.resize(round_up(std::ssize(text), 8), ' ');
    const std::uint64_t length = text.size();
    AtomicFile file(path);
    file.write(&length, sizeof(length));
    file.write(text.data(), text.size());
    for (const auto& bytes : contents_) file.write(bytes.data(), bytes.size());
    file.commit();
  }

 private:
  Json header_;
  std::vector<std::span<const std::byte>> contents_;
  std::size_t size_ = 0;
};

/// Opening checks the header against the file's size, so no claim in it can cause an allocation larger than the file.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path) : file_(open_file(path)) {
    constexpr std::uint64_t longest_header = 1 << 20;
    const Index size = file_.seekg(0, std::ios::end).tellg();
    std::uint64_t length = 0;
    file_.seekg(0).read(reinterpret_cast<char*>(&length), sizeof(length));
    require(file_ && length <= longest_header && file_.peek() == '{',
            "this is not a safetensors file with a header of at most 1 MiB");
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
