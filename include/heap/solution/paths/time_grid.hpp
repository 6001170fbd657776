#pragma once

#include <heap/pde/time_marks.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace heap::detail {

/// Times from `t` down to 0, for paths of about `steps` steps. Every second or fourth one makes a coarser grid with the
/// same marks. Steps shorten towards each mark and both ends: a kink is still sharp near 0, and a path that starts
/// beside a boundary meets it at once. Each `variant` leans the steps towards one end by another amount.
inline std::vector<double> time_grid(const TimeMarks& marks, double t, Index steps, Index variant = 0) {
  const double lean = 0.5 * std::remainder(static_cast<double>(variant) * std::numbers::phi, 1.0);
  constexpr std::size_t most_zeros = 16;  // more belong to an oscillation, which equal steps follow as well
  std::vector<double> ends = marks.stops();
  for (const double zero : marks.zeros) {
    const auto is_beside = [&](double jump) { return std::abs(jump - zero) < 4 * marks.margin(); };
    if (marks.zeros.size() <= most_zeros && std::ranges::none_of(marks.jumps, is_beside)) ends.push_back(zero);
  }
  std::erase_if(ends, [&](double end) { return end >= t; });
  ends.push_back(0);
  std::sort(ends.begin(), ends.end(), std::greater{});
  const double least_share = 0.5 / static_cast<double>(ends.size());  // as a short period may hold most of the variance
  std::vector<double> times{t};
  for (const double end : ends) {
    const double begin = times.back();
    const double share = begin - end < 3 * marks.margin() && end > 0 ? 0 : std::max((begin - end) / t, least_share);
    const Index count = 4 * std::max<Index>(std::lround(share * static_cast<double>(steps) / 4), 1);
    for (Index k = 1; k < count; ++k) {
      const double angle = std::numbers::pi * static_cast<double>(k) / static_cast<double>(count);
      times.push_back(end + (begin - end) * square(std::cos((angle + lean * std::sin(angle)) / 2)));
    }
    times.push_back(end);
  }
  return times;
}

}  // namespace heap::detail
