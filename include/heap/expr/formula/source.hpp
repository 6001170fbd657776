#pragma once

#include <heap/core/error.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace heap::detail {

/// The limits of a formula, which docs/formulas.md states.
inline constexpr int max_formula_length = 1 << 16;
inline constexpr int max_formula_nesting = 200;
inline constexpr Index max_formula_steps = 1 << 23;

/// Some bytes of a formula's text.
struct Stretch {
  int begin = 0;
  int end = 0;
};

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

inline Index count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return !continues_character(byte); });
}

/// A formula's text, and the key that messages call it by.
struct Source {
  std::string key;
  std::string text;

  std::string_view operator[](Stretch stretch) const {
    return std::string_view(text).substr(stretch.begin, stretch.end - stretch.begin);
  }

  /// Throws an `InputError` that shows the place.
  template <class... Parts>
  [[noreturn]] void reject_at(Stretch place, const Parts&... parts) const {
    throw_at(place, concat(parts...));
  }

  [[noreturn, gnu::cold]] void throw_at(Stretch place, const std::string& mistake) const {
    constexpr int margin = 40;
    const auto size = static_cast<int>(text.size());
    const auto whole = [&](int at) {
      while (at < size && continues_character(text[at])) ++at;
      return at;
    };
    place.end = whole(std::min(place.end, place.begin + 2 * margin));
    const Stretch shown{whole(std::max(place.begin - margin, 0)), whole(std::min(place.end + margin, size))};
    const std::string before = shown.begin > 0 ? "  ..." : "  ";
    std::string line = before + std::string((*this)[shown]) + (shown.end < size ? "..." : "");
    std::replace_if(
        line.begin(), line.end(), [](char byte) { return byte >= 0 && byte < ' '; }, ' ');
    const Index indent =
        std::ssize(before) + count_characters((*this)[{std::min(shown.begin, place.begin), place.begin}]);
    reject(key, ", at character ", count_characters((*this)[{0, place.begin}]) + 1, ": ", mistake, '\n', line, '\n',
           std::string(indent, ' '), std::string(std::max<Index>(count_characters((*this)[place]), 1), '^'));
  }
};

}  // namespace heap::detail
