#pragma once

#include <heap/design/tuning.hpp>
#include <heap/solution/assessment.hpp>
#include <heap/solution/error_estimate.hpp>
#include <heap/solution/paths/corrector.hpp>

#include <algorithm>

namespace heap::detail {

/// The error that `Solution::at` would find at random points. Only those paths follow events, and between boundaries
/// the run's own steps are too long for others.
HEAP_DIRECTS inline double error_by_correction(const Run& run) {
  constexpr Index starts = 32;
  constexpr Index most_blocks = 4;
  Budget unlimited(HUGE_VAL, HUGE_VAL);
  Corrector corrector(run, run.setting->horizon, field_jets<Cpu>, unlimited);
  corrector.set_steps(std::max<Index>(32, corrector.least_steps()));
  const PointSet origins = sample(run.setting->region_sampler(), split_key(run.seed, 4), starts);
  std::vector<Tally> tallies;
  std::vector<Tally*> all;
  tallies.reserve(starts);
  Vector x(run.ansatz.dim);
  double size = 1e-300;
  for (Index p = 0; p < starts; ++p) {
    origins.get(p, x);
    size += square(corrector.field_at(x) / run.ansatz.scale);
    all.push_back(&tallies.emplace_back(x, split_key(split_key(run.seed, 4), p)));
  }
  for (corrector.begin(all, 1);; corrector.extend(all, 2)) {
    double found = 0;
    double noise = 0;
    for (const Tally& tally : tallies) {
      const Jackknife errors = tally.extrapolated(tally.verdict(corrector.obstacle().sign, 0).policy, 0);
      found += square(errors.back() / run.ansatz.scale);
      noise += square(standard_error(errors) / run.ansatz.scale);
    }
    if (found <= 3 * noise && tallies[0].blocks() < most_blocks) continue;
    const double estimate = std::sqrt(std::max(found - noise, noise / 4) / size);
    return std::isfinite(estimate) ? estimate : 1;
  }
}

HEAP_API double estimated_error(const Run& run, double negligible) {
  return run.setting->walls.empty() && run.setting->timetable.empty() ? ErrorEstimate(run, negligible)()
                                                                      : error_by_correction(run);
}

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
          .damping = path.steps() > tuning::restless_steps * (1 + std::ssize(run.setting->timetable.instants()))};
}

}  // namespace heap::detail
