#pragma once

#include <heap/solution/gaussian/estimator.hpp>
#include <heap/solution/obstacle.hpp>
#include <heap/solution/path_backend.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

/// A field that is good over its region may be poor at one point: beside a narrow feature, far from the money, or
/// outside the region. The same problem is then solved again for that point alone.
namespace heap::HEAP_SIMD::detail {

/// The smallest box around the points, if a solve for it would look elsewhere than the first did.
inline std::optional<Region> closer_region(const Setting& setting, const std::vector<Point>& points, double t) {
  if (!setting.walls.empty() || setting.period > 0 || setting.own_sampler) return std::nullopt;
  std::vector<Interval> box(setting.dim, {HUGE_VAL, -HUGE_VAL});
  double narrowing = 0;
  bool leaves = false;
  for (int i = 0; i < setting.dim; ++i) {
    for (const Point x : points) box[i] = {std::min(box[i].lower, x[i]), std::max(box[i].upper, x[i])};
    const auto [lower, upper] = setting.region[i];
    narrowing += upper > lower ? (box[i].upper - box[i].lower) / (upper - lower) / setting.dim : 0;
    leaves |= std::max(lower - box[i].lower, box[i].upper - upper) > 0.3 * setting.length_scale(i);
  }
  return leaves || narrowing < 0.5 || t < setting.horizon / 4 ? std::optional<Region>(box) : std::nullopt;
}

/// The time after which an American option at `x` is as good as over, as the drift has carried every path out of the
/// money for good. Its European prices at those dates are then all `negligible`. Otherwise `t`.
HEAP_DIRECTS inline double useful_life(const Setting& setting, Point x, double t, double negligible,
                                       const PathBackend& backend, Budget& budget) {
  const bool runs_out = setting.timetable.events().empty() && setting.constraints.size() == 1 &&
                        setting.constraints[0].follows_initial && Obstacle::of(setting).pays_first &&
                        LawFinder::is_autonomous(setting);
  double life = t;
  for (double date = t; runs_out && date > 1e-6 * t; date /= std::numbers::sqrt2) {
    const std::optional<PathLaw> law = PathLaw::of(setting, date);
    if (!law) break;
    const Finding european =
        GaussianEstimator(setting, *law, {setting.dim}, backend.add_gaussian_sums)(x, 1, 0, 0, 0, budget);
    if (!(european.values[0] + european.bars[0] < negligible)) return life;
    life = date;
  }
  return t;
}

/// Nothing if that solve fails or outlasts the budget's clock.
HEAP_DIRECTS inline std::optional<Run> solve_closer(const Run& first, const Domain& domain, double tolerance,
                                                    double work, const PathBackend& backend, const Budget& budget) {
  const double seconds = budget.seconds();
  const auto watch = [&](double /*share*/) {
    if (budget.seconds() < seconds / 3) throw RunError("out of time");
  };
  try {
    Setting setting(first.setting->equation, first.setting->stated_initial, domain);
    setting.add(first.setting->timetable.events_up_to(domain.horizon));
    for (const ConstraintData& constraint : first.setting->constraints) setting.add(constraint);
    const auto problem = Access::make<Problem>(std::make_shared<const Setting>(std::move(setting)));
    return backend.solve(
        problem,
        {.accuracy = first.accuracy, .tolerance = tolerance, .seed = split_key(first.seed, 8), .progress = watch},
        work);
  } catch (const Error&) {
    throw_if_stopped();
    return std::nullopt;
  }
}

}  // namespace heap::HEAP_SIMD::detail
