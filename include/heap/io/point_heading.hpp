#pragma once

#include <heap/core/error.hpp>
#include <heap/io/delimited_text.hpp>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The heading of a point file that says which column holds which coordinate: x0, x1, … or x1, x2, …, in any order.
namespace heap::detail {

/// The 3 of "x3", "X3", "x_3" or "x3 (EUR)", if `letter` is x.
inline std::optional<Index> coordinate_number(std::string_view field, char letter = 'x') {
  if (!lower_case(field).starts_with(letter)) return std::nullopt;
  field.remove_prefix(field.substr(1).starts_with('_') ? 2 : 1);
  unsigned number = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (error != std::errc()) return std::nullopt;
  const std::string_view unit = trimmed(field.substr(end - field.data()));
  return unit.empty() || unit.starts_with('(') || unit.starts_with('[') ? std::optional<Index>(number) : std::nullopt;
}

class PointHeading {
 public:
  PointHeading(const Fields& names, Index line) : width_(std::ssize(names)), line_(line) {
    for (Index column = 0; column < width_; ++column) {
      if (const auto number = coordinate_number(names[column])) coordinates_.emplace_back(*number, column);
    }
    std::sort(coordinates_.begin(), coordinates_.end());
    // In "x1,y1,z1" it is the letters that tell the coordinates apart.
    const auto is_its_y = [&](std::string_view name) { return coordinate_number(name, 'y') == coordinates_[0].first; };
    if (coordinates_.size() == 1 && std::any_of(names.begin(), names.end(), is_its_y)) coordinates_.clear();
  }

  Index width() const { return width_; }
  Index line() const { return line_; }
  Index coordinates() const { return std::ssize(coordinates_); }

  /// The column of each coordinate. Refuses names that repeat, leave a gap, or are for another dimension.
  std::vector<Index> columns(Index dim) const {
    const Index first = std::min<Index>(coordinates_.at(0).first, 1);
    const std::string advice = concat("; name the coordinates x0 to x", dim - 1, " or x1 to x", dim, ", or none so");
    std::vector<Index> found;
    for (const auto& [number, column] : coordinates_) {
      const Index expected = first + std::ssize(found);
      require(number >= expected, "line ", line_, " names x", number, " twice", advice);
      require(number == expected, "line ", line_, " names x", number, " but not x", expected, advice);
      found.push_back(column);
    }
    require(coordinates() == dim, "line ", line_, " names ", coordinates(), " coordinates, but the problem has ", dim,
            " dimensions", advice);
    return found;
  }

 private:
  std::vector<std::pair<Index, Index>> coordinates_;  // the number in the name, and its column
  Index width_;
  Index line_;
};

}  // namespace heap::detail
