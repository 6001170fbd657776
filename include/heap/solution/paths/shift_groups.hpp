#pragma once

#include <heap/solution/paths/outcomes.hpp>
#include <heap/solution/paths/time_grid.hpp>

#include <array>
#include <cmath>
#include <optional>

namespace heap::HEAP_SIMD::detail {

/// The noise of a mean over shifted grids. Paths on one grid share its error, so only the groups of grids are
/// independent.
class ShiftGroups {
 public:
  void add(Index variant, std::span<const double> outcomes) {
    sums_[variant % shift_groups] += total(outcomes);
    paths_[variant % shift_groups] += static_cast<double>(outcomes.size());
  }

  /// That of the paths too. Nothing until each group has some.
  std::optional<double> bar() const {
    if (std::ranges::min(paths_) == 0) return std::nullopt;
    const double mean = total(sums_) / total(paths_);
    double squares = 0;
    for (Index g = 0; g < shift_groups; ++g) squares += square(sums_[g] - mean * paths_[g]);
    return 2.4 * std::sqrt(squares * shift_groups / (shift_groups - 1)) / total(paths_);
  }

 private:
  std::array<double, shift_groups> sums_{};
  std::array<double, shift_groups> paths_{};
};

}  // namespace heap::HEAP_SIMD::detail
