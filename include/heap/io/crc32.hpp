#pragma once

#include <heap/core/config.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace heap::detail {

/// The CRC-32 of zlib, gzip and PNG.
class Crc32 {
 public:
  void add(std::span<const std::byte> bytes) {
    static const Tables tables = make_tables();
    std::uint32_t state = state_;
    for (; bytes.size() >= stride; bytes = bytes.subspan(stride)) {
      const auto* block = reinterpret_cast<const unsigned char*>(bytes.data());
      const auto share = [&](std::size_t i, std::uint32_t carry) {
        return tables[stride - 1 - i][(block[i] ^ carry) & 0xFF];
      };
      const auto four = [&](std::size_t i, std::uint32_t carry) {
        return share(i, carry) ^ share(i + 1, carry >> 8) ^ share(i + 2, carry >> 16) ^ share(i + 3, carry >> 24);
      };
      state = four(12, 0) ^ four(8, 0) ^ four(4, 0) ^ four(0, state);
    }
    for (const std::byte byte : bytes)
      state = (state >> 8) ^ tables[0][(state ^ std::to_integer<unsigned>(byte)) & 0xFF];
    state_ = state;
  }

  /// Eight hexadecimal digits in lower case.
  std::string digits() const {
    std::string text;
    for (int shift = 28; shift >= 0; shift -= 4) text += "0123456789abcdef"[(~state_ >> shift) & 0xF];
    return text;
  }

 private:
  static constexpr std::size_t stride = 16;

  /// Table k holds the effect of a byte that k others follow, so the bytes of a block do not wait for each other.
  using Tables = std::array<std::array<std::uint32_t, 256>, stride>;

  static Tables make_tables() {
    Tables tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t state = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ ((state & 1) != 0 ? 0xEDB88320 : 0);
        table[byte] = state;
      }
    }
    return tables;
  }

  std::uint32_t state_ = 0xFFFFFFFF;
};

}  // namespace heap::detail
