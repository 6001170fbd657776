#pragma once

#include <heap/pde/time_marks.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace heap::detail {

/// Times from the start of some paths down to 0.
struct TimeGrid {
  std::vector<double> times;
  std::vector<double> weights{};  // of the residual at each time; empty for the trapezoid rule
  Index variant = 0;
};

/// The variants of a shifted grid fall into so many groups in turn. Within one, the shifts are evenly spread.
inline constexpr Index shift_groups = 16;

/// For paths whose steps are exact however long they are. In each period the residual is read at about its share of
/// `steps` times, all shifted by one amount that `variant` chooses, so the mean over the variants has no bias. They
/// crowd towards the period's start, where the residual may be infinite. The one nearest to it goes by the square
/// of the shift, which keeps the variance finite after a jump.
inline TimeGrid shifted_grid(const std::vector<double>& events, double t, Index steps, Index variant,
                             std::uint64_t key) {
  TimeGrid grid{{t}, {0}, variant};
  Random random{split_key(key, variant % shift_groups)};
  const Index round = variant / shift_groups;
  for (auto event = std::ranges::lower_bound(events, t);; --event) {
    const double begin = event != events.begin() ? event[-1] : 0;
    const double length = grid.times.back() - begin;
    const double count = std::max(std::round(length / t * static_cast<double>(steps)), 2.0);
    const double turns = random.uniform() + static_cast<double>(round) * std::numbers::phi;
    const double shift = std::clamp(turns - std::floor(turns), 1e-4, 1 - 1e-4);
    const double first = std::max(shift, 0.04);  // any nearer, and rounding would hide the time since the event
    for (auto k = static_cast<Index>(count); k-- > 0;) {
      const double angle = std::numbers::pi / 2 * (k > 0 ? static_cast<double>(k) + shift : square(first)) / count;
      grid.times.push_back(begin + length * (1 - std::cos(angle)));
      grid.weights.push_back(length * std::sin(angle) * std::numbers::pi / 2 / count * (k > 0 ? 1 : 2 * first));
    }
    grid.times.push_back(begin);
    grid.weights.push_back(0);
    if (begin == 0) break;
  }
  return grid;
}

/// Times from `t` down to 0, for paths of about `steps` steps. Every second or fourth one makes a coarser grid with the
/// same marks and events. Steps shorten towards each mark and both ends: a kink is still sharp near 0, and a path that
/// starts beside a boundary meets it at once. Each `variant` leans the steps towards one end by another amount.
inline std::vector<double> time_grid(const TimeMarks& marks, double t, Index steps, Index variant = 0) {
  const double lean = 0.5 * std::remainder(static_cast<double>(variant) * std::numbers::phi, 1.0);
  constexpr std::size_t most_zeros = 16;  // more belong to an oscillation, which equal steps follow as well
  std::vector<double> ends = marks.stops();
  for (const double zero : marks.zeros) {
    const auto is_beside = [&](double jump) { return std::abs(jump - zero) < 4 * marks.margin(); };
    if (marks.zeros.size() <= most_zeros && std::ranges::none_of(marks.jumps, is_beside)) ends.push_back(zero);
  }
  // A walk reads each side of an event for itself.
  std::erase_if(ends, [&](double end) {
    return std::ranges::any_of(marks.events, [&](double event) { return std::abs(end - event) < 3 * marks.margin(); });
  });
  ends.insert(ends.end(), marks.events.begin(), marks.events.end());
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
