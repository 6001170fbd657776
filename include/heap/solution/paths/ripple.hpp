#pragma once

#include <heap/solution/paths/outcomes.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// A field's residual jumps about from one of the run's steps to the next. Paths on one grid read it at the same times,
/// so their spread does not show what the grid misses of that, and two grids may agree by chance. The roughness of
/// their mean residual does show it.
class Ripple {
 public:
  /// `count` paths on a grid that no others have had.
  void add(const Outcomes& outcomes, Index first, Index count) {
    const Vector& times = outcomes.times;
    const Index last = std::ssize(times) - 1;
    const Index blocks = std::ssize(outcomes.lost) / block_size;
    std::vector<std::array<double, 2>> sums(times.size());
    for (Index k = 0; k <= last; ++k) {
      const double* own = &outcomes.block_residuals[2 * (k * blocks + first / block_size)];
      for (Index j = 0; j < 2 * count / block_size; ++j) sums[k][j % 2] += 2 * own[j];
    }
    for (Index k = 1; k <= last; ++k) {
      const Index next = std::min(k + 1, last);
      const double before = times[k - 1] - times[k];
      const double share = k < last ? before / (times[k - 1] - times[next]) : 0;
      // The harmonic mean of the steps, as a very short one crosses a jump that the grid has allowed for.
      const double length = k < last ? 2 * before * (1 - share) : before / 2 + times[k];
      const auto bump = [&](int half) {
        return length * (sums[k][half] - std::lerp(sums[k - 1][half], sums[next][half], share));
      };
      if (length > 0) squares_ += bump(0) * bump(1);  // a factor from each half, so that the paths' own noise cancels
    }
    paths_ += count;
  }

  /// Two deviations of the error that it leaves in an extrapolated mean. Of independent jumps, the bumps have 3/2 of
  /// the variance of the sum, and an extrapolation has twice it.
  double bar() const { return 2 * std::sqrt(std::max(squares_, 0.0) * 4 / 3) / static_cast<double>(paths_); }

 private:
  double squares_ = 0;
  Index paths_ = 0;
};

}  // namespace heap::HEAP_SIMD::detail
