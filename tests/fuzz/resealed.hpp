#pragma once

#include <heap/io/safetensors.hpp>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace heap::test {

/// A changed safetensors file with its checksum made to fit, so that the change reaches the checks behind that one.
inline std::string resealed(std::string file) {
  std::uint64_t length = 0;
  if (file.size() < sizeof(length)) return file;
  std::memcpy(&length, file.data(), sizeof(length));
  const std::string header = file.substr(sizeof(length), length);
  const std::size_t place = detail::find_checksum(header);
  if (place == std::string::npos) return file;
  detail::Crc32 checksum = detail::checksum_of_header(header);
  checksum.add(std::as_bytes(std::span(file).subspan(sizeof(length) + header.size())));
  return file.replace(sizeof(length) + place, detail::blank_checksum.size(), checksum.digits());
}

}  // namespace heap::test
