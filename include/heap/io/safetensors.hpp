#pragma once

#include <heap/io/crc32.hpp>
#include <heap/io/file.hpp>
#include <heap/io/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

/// The safetensors format: the header's length as 8 bytes, a JSON header, then the tensors' bytes without gaps.
namespace heap::detail {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

inline constexpr std::uint64_t longest_header = 16 << 20;

template <Real T>
inline constexpr const char* dtype_name = std::same_as<T, float> ? "F32" : "F64";

template <Real T>
bool all_finite_values(const std::vector<T>& values) {
  return std::all_of(values.begin(), values.end(), [](T value) { return std::isfinite(value); });
}

/// The metadata entry with the CRC-32 of the whole file, taken while the entry's own digits are all 0.
inline constexpr const char* checksum_key = "crc32";
inline constexpr std::string_view blank_checksum = "00000000";

/// Where the checksum's digits begin, or `npos`. It goes by the text, so that a damaged header is never parsed. No
/// other entry's value can look like it, since quotes are escaped there.
inline std::size_t find_checksum(std::string_view header) {
  const std::string opening = concat('"', checksum_key, "\":\"");
  const std::size_t found = header.find(opening);
  const bool whole = found != std::string_view::npos && found + opening.size() + blank_checksum.size() <= header.size();
  return whole ? found + opening.size() : std::string_view::npos;
}

/// The checksum of all that comes before the tensors. `header` must have a place for one.
inline Crc32 checksum_of_header(std::string header) {
  header.replace(find_checksum(header), blank_checksum.size(), blank_checksum);
  const std::uint64_t length = header.size();
  Crc32 checksum;
  checksum.add(std::as_bytes(std::span(&length, 1)));
  checksum.add(std::as_bytes(std::span(header)));
  return checksum;
}

class SafetensorsWriter {
 public:
  std::map<std::string, std::string> metadata;

  /// `values` must outlive the writer.
  template <Real T>
  void add(const std::string& name, const std::vector<T>& values) {
    require(all_finite_values(values), name, " is not finite");
    // Doubles go first, which keeps every tensor aligned.
    tensors_.insert(std::same_as<T, double> ? tensors_.begin() : tensors_.end(),
                    {name, dtype_name<T>, values.size(), std::as_bytes(std::span(values))});
  }

  void write(const std::filesystem::path& path) const {
    const std::string text = head();
    AtomicFile file(path);
    file.write(text.data(), text.size());
    for (const Entry& tensor : tensors_) file.write(tensor.bytes.data(), tensor.bytes.size());
    file.commit();
  }

  std::string bytes() const {
    std::string all = head();
    for (const Entry& tensor : tensors_)
      all.append(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
    return all;
  }

 private:
  /// All that comes before the tensors.
  std::string head() const {
    Json header{{"__metadata__", metadata}};
    header["__metadata__"][checksum_key] = blank_checksum;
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
    Crc32 checksum = checksum_of_header(text);
    for (const Entry& tensor : tensors_) checksum.add(tensor.bytes);
    text.replace(find_checksum(text), blank_checksum.size(), checksum.digits());
    return text.insert(0, reinterpret_cast<const char*>(&length), sizeof(length));
  }

  struct Entry {
    std::string name;
    const char* dtype;
    std::size_t count;
    std::span<const std::byte> bytes;
  };

  std::vector<Entry> tensors_;
};

/// Opening verifies the checksum, if there is one. It then checks the header against the file's size, so no claim in it
/// can cause an allocation larger than the file.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path)
      : SafetensorsReader(std::make_unique<std::ifstream>(open_file(path))) {}

  static SafetensorsReader of_bytes(std::string_view bytes) {
    return SafetensorsReader(std::make_unique<std::istringstream>(std::string(bytes)));
  }

  explicit SafetensorsReader(std::unique_ptr<std::istream> stream) : stream_(std::move(stream)), file_(*stream_) {
    const Index size = file_.seekg(0, std::ios::end).tellg();
    std::uint64_t length = 0;
    file_.seekg(0).read(reinterpret_cast<char*>(&length), sizeof(length));
    require(file_ && length <= longest_header && file_.peek() == '{',
            "this is not a safetensors file with a header of at most 16 MiB");
    data_start_ = static_cast<Index>(sizeof(length) + length);
    require(data_start_ <= size, "the file is truncated: it ends within its header");
    std::string text(length, ' ');
    file_.read(text.data(), std::ssize(text));
    has_checksum_ = find_checksum(text) != std::string::npos;
    if (has_checksum_) verify_checksum(text);
    header_ = parse_json(text);
    require(has_checksum_ || metadata(checksum_key).empty(), "the file is damaged: its header has been rewritten");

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

  /// Damage to the entry's name makes this false, so a format that always has a checksum must require it.
  bool has_checksum() const { return has_checksum_; }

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
    require(all_finite_values(values), "the file is damaged: the tensor ", name, " is not finite");
    return values;
  }

 private:
  /// Reads on from the end of the header to the end of the file.
  void verify_checksum(const std::string& header) {
    Crc32 checksum = checksum_of_header(header);
    std::string block(1 << 16, '\0');
    while (file_.read(block.data(), std::ssize(block)).gcount() > 0) {
      checksum.add(std::as_bytes(std::span(block).first(file_.gcount())));
    }
    if (file_.bad()) reject("cannot be read: ", last_system_error());
    file_.clear();
    require(header.substr(find_checksum(header), blank_checksum.size()) == checksum.digits(),
            "the file is damaged or truncated: its checksum does not match its contents");
  }

  std::pair<Index, Index> range_of(const std::string& name) const {
    constexpr Index largest = Index{1} << 48;
    const JsonValue offsets = JsonValue(header_).at(name).at("data_offsets");
    offsets.expect(offsets.size() == 2, "two numbers");
    const Index begin = offsets[0].integer(0, largest);
    return {begin, offsets[1].integer(begin, largest)};
  }

  std::unique_ptr<std::istream> stream_;
  std::istream& file_;
  Json header_;
  Index data_start_ = 0;
  bool has_checksum_ = false;
};

}  // namespace heap::detail
