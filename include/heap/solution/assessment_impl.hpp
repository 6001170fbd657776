#pragma once

#include <heap/design/tuning.hpp>
#include <heap/solution/assessment.hpp>
#include <heap/solution/error_estimate.hpp>

#include <algorithm>

namespace heap::detail {

HEAP_API double estimated_error(const Run& run, double negligible) { return ErrorEstimate(run)(negligible); }

HEAP_API Shortage shortage_of(const Run& run, Index points) {
  constexpr int times = 8;
  const Trajectory& path = run.trajectory;
  LocalRate rate(run, run.relaxation);
  const auto squared_residual = [&](double t, const auto& theta, const auto& slope, const PointSet& at) {
    const Tensor<double> speeds = rate.speeds(theta, slope, at);
    const Tensor<double>& wanted = rate(t, theta, at, false);
    const Tensor<double> squares = square((speeds - wanted) * rate.weights());
    return sum(select(squares < HUGE_VAL, squares, 0));
  };
  double seen = 0;
  double unseen = 0;
  double within = 0;
  for (int k = 0; k < times; ++k) {
    const Index step = path.step_at(path.times.back() * (k + 0.5) / times);
    const double t = path.times[step];
    const double later = std::lerp(t, path.times[step + 1], 0.25);
    const auto drawn = [&](std::uint64_t key) {
      return sample(run.setting->sampler(t), key, std::min<Index>(points, 512));
    };
    const PointSet fresh = drawn(split_key(path.keys[step], 1));
    seen += squared_residual(t, path.states[step], path.slopes[step], drawn(path.keys[step]));
    unseen += squared_residual(t, path.states[step], path.slopes[step], fresh);
    within += squared_residual(later, path.at(later), path.slope_at(later), fresh);
  }
  if (!run.setting->walls.empty()) return {};  // the residual does not show what the faces miss
  return {.points = unseen - seen > tuning::notable_source * within,
          .capacity = seen > tuning::notable_source * within,
          .steps = within > 2 * unseen,
          .damping = path.steps() > tuning::restless_steps};
}

}  // namespace heap::detail
