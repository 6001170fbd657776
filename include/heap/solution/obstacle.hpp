#pragma once

#include <heap/design/sign.hpp>
#include <heap/pde/absent_callback.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Whether, besides, all of u comes from what paths are paid at their end, at an event or at an obstacle, as for an
/// option.
HEAP_DIRECTS inline bool comes_from_payoffs(const Setting& setting) {
  const auto adds_nothing = [](const ConstraintData& c) { return bounds_u(c) || (c.is_dirichlet() && c.level == 0); };
  return std::ranges::all_of(setting.constraints, adds_nothing) && largest(sampled_sources(setting)) == 0 &&
         stays_nonnegative(setting);
}

/// The bounds on u of a problem where all are from one side. That is the right to stop a path and take the bound.
struct Obstacle {
  std::vector<ConstraintData> bounds{};
  double sign = 1;          // −1 if they are from above
  bool pays_first = false;  // u is never negative, so nobody stops for nothing

  static Obstacle of(const Setting& setting) {
    Obstacle obstacle;
    std::ranges::copy_if(setting.constraints, std::back_inserter(obstacle.bounds), bounds_u);
    if (obstacle.bounds.empty()) return {};
    obstacle.sign = std::copysign(1.0, obstacle.bounds[0].factor());
    for (const ConstraintData& bound : obstacle.bounds) {
      if (bound.is_equality || bound.factor() * obstacle.sign < 0) return {};
    }
    obstacle.pays_first = obstacle.sign > 0 && stays_nonnegative(setting);
    return obstacle;
  }

  explicit operator bool() const { return !bounds.empty(); }

  /// The tightest bound times `sign`, or −∞ where there is none worth taking.
  Vector rewards(const PointSet& points, double t) const {
    Vector best(points.pitch(), -HUGE_VAL);
    for (const ConstraintData& bound : bounds) {
      const Vector field = bound.unchecked_field_at(points, t);
      for (Index p = 0; p < points.count; ++p) {
        const double reward = bound.sign * (bound.level + field[p]) / std::abs(bound.factor());
        const auto holds = [&](const Restriction& on) {
          return points.row(on.axis)[p] >= on.interval.lower && points.row(on.axis)[p] <= on.interval.upper;
        };
        if (reward > best[p] && (reward > 0 || !pays_first) && std::ranges::all_of(bound.subdomain, holds))
          best[p] = reward;
      }
    }
    return best;
  }
};

/// A path stops where the field's lead over the bound is less than what waiting would cost over one of these shares of
/// the time. Which is best depends on the field's error, so the paths try them all.
inline constexpr double patiences[] = {0, 5e-4, 2e-3, 8e-3, 3e-2};
inline constexpr int policies = std::size(patiences);

}  // namespace heap::HEAP_SIMD::detail
