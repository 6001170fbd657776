#pragma once

#include <heap/core/error.hpp>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace heap {

struct Interval {
  double lower = 0;
  double upper = 0;

  bool operator==(const Interval&) const = default;
};

/// A box: `{a, b}` in every coordinate, or `{{a, b}, {c, d}, …}` with an interval for each. Any of them may be a point.
class Region {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a region is written as its intervals
  Region(double lower, double upper) : intervals_{{lower, upper}} {}
  Region(Interval interval) : intervals_{interval} {}
  Region(std::initializer_list<Interval> intervals) : Region(std::vector<Interval>(intervals)) {}
  Region(std::vector<Interval> intervals) : intervals_(std::move(intervals)) {
    detail::require(!intervals_.empty(), "region has no intervals");
  }
  // NOLINTEND(google-explicit-constructor)

  static Region point(std::span<const double> x) {
    std::vector<Interval> intervals;
    for (const double coordinate : x) intervals.push_back({coordinate, coordinate});
    return {std::move(intervals)};
  }

  /// As they were given: one for all axes, or one for each.
  const std::vector<Interval>& intervals() const { return intervals_; }
  Interval operator[](int axis) const { return intervals_.at(intervals_.size() == 1 ? 0 : axis); }

  bool is_uniform() const {
    return std::count(intervals_.begin(), intervals_.end(), intervals_[0]) == std::ssize(intervals_);
  }

 private:
  std::vector<Interval> intervals_;
};

/// When and where the answer is wanted.
struct Domain {
  double horizon = 0;
  Region region{-1, 1};
};

}  // namespace heap
