#pragma once

#include <heap/design/focus.hpp>
#include <heap/pde/absent_callback.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Whether a constraint bounds u itself at each point on its own.
inline bool bounds_u(const ConstraintData& constraint) { return constraint.is_local() && !constraint.on_rate(); }

/// F where u is zero, at random times of a sample.
inline Vector sampled_sources(const Setting& setting) {
  using V = Packet<double>;
  PointSet points(setting.dim, 2048);
  sample_unchecked(points, setting.sampler(0), 0x2E22);
  const Vector zeros(V::size);
  Vector sources(points.pitch());
  for (Index first = 0; first < points.pitch(); first += V::size) {
    const V t = draw_uniform<V>(0x2E21, first, 0) * setting.horizon;
    setting.rhs({setting.dim, t, 0, 0, read_only(points.packet(first)), {zeros.data(), 0}}).store(&sources[first]);
  }
  return sources;
}

/// Whether u cannot fall below zero: g does not on a sample or at its extremes, and nothing else pulls it there.
HEAP_DIRECTS inline bool stays_nonnegative(const Setting& setting) {
  const auto is_harmless = [&](const ConstraintData& c) {
    if (c.is_local() && !c.is_equality && c.factor() > 0) return c.curvature() == 0;
    return (c.is_dirichlet() || bounds_u(c)) && !c.field && c.sign * c.level / c.factor() >= 0;
  };
  if (is_absent(setting.initial) || !std::ranges::all_of(setting.constraints, is_harmless)) return false;
  const auto is_nonnegative = [](const Vector& values) {
    return std::ranges::all_of(values, [](double value) { return value >= 0; });
  };
  PointSet points(setting.dim, 2048);
  sample_unchecked(points, setting.sampler(0), 0x2E20);
  return is_nonnegative(setting.initial(points)) && is_nonnegative(sampled_sources(setting)) &&
         is_nonnegative(setting.initial(PointSet::of(setting.dim, unseen_extremes(setting))));
}

/// Whether, besides, all of u comes from what paths are paid at their end or at an obstacle, as for an option.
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
