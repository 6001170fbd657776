#pragma once

#include <heap/pde/constraints/stencils.hpp>

#include <algorithm>
#include <span>
#include <string>

/// Constraints that contradict each other.
namespace heap::detail {

[[noreturn]] inline void report_conflict(double t, const std::string& subject, double size, const std::string& unit) {
  throw RunError(concat("the constraints are infeasible at t = ", t, ": ", subject, " conflicts with the others by ",
                        size, " in ", unit, "; the Gram solver's slack gives a compromise"));
}

/// What a constraint's conflicts are measured in.
inline std::string unit_of(const ConstraintData& constraint) {
  if (constraint.on_rate()) return "du/dt";
  if (constraint.is_integral()) return "the integral";
  return constraint.is_local() || constraint.on_faces() ? "u" : "its linear form";
}

inline bool subdomains_meet(const ConstraintData& a, const ConstraintData& b) {
  for (const auto& [axis, interval] : a.subdomain) {
    for (const Restriction& other : b.subdomain) {
      if (other.axis != axis) continue;
      if (std::max(interval.lower, other.interval.lower) >= std::min(interval.upper, other.interval.upper))
        return false;
    }
  }
  return true;
}

inline bool bound_the_same(const ConstraintData& a, const ConstraintData& b) {
  if (a.form().size() != 1 || b.form().size() != 1 || a.form()[0].axes != b.form()[0].axes) return false;
  if (a.on_faces() || b.on_faces()) return (a.is_dirichlet() && b.on_state()) || (b.is_dirichlet() && a.on_state());
  if (a.is_integral() && b.is_integral()) {
    const auto is_plain = [](const ConstraintData& c) { return c.weight() == nullptr && !c.follows_initial; };
    return is_plain(a) && is_plain(b) && a.subdomain_in_words() == b.subdomain_in_words();
  }
  return a.on_rate() == b.on_rate() && a.is_integral() == b.is_integral() && a.growth() == b.growth() &&
         a.curvature() == b.curvature() && subdomains_meet(a, b);
}

/// Compares a lower and an upper bound on one quantity at points where both hold, at times through the run.
HEAP_DIRECTS inline void require_room(const Setting& setting, const ConstraintData& floor, const ConstraintData& cap) {
  ConstraintData both = cap.on_faces() ? cap : floor;
  if (!both.on_faces()) {
    for (const auto& [axis, interval] : cap.subdomain) both.narrow(axis, interval);
  }
  const int intervals = floor.field_moves || cap.field_moves ? 50 : 0;
  for (int k = 0; k <= intervals; ++k) {
    const double t = setting.horizon * (k / 50.0);
    PointSet points = sample(setting.sampler(t), k, 256);
    Stencils::move(points, Stencils::anchor_of(both, setting), setting.sampler(t), k);
    const std::vector<double> covered = points.map([&](Point x) { return floor.covers(x) && cap.covers(x) ? 1 : 0; });
    const std::vector<double> floors = floor.bound_at(points, t);
    const std::vector<double> caps = cap.bound_at(points, t);
    double gap = 0;
    for (Index p = 0; p < points.count; ++p) {
      const double lowest = floors[p] / floor.factor();
      const double excess = covered[p] * (lowest - caps[p] / cap.factor());
      if (excess > 1e-12 * (1 + std::abs(lowest))) gap = std::max(gap, excess);
    }
    if (gap > 0) report_conflict(t, floor.name, gap, unit_of(floor));
  }
}

/// Throws for two bounds on one quantity that leave no room. It needs no solution.
HEAP_DIRECTS inline void require_room(const Setting& setting) {
  for (const ConstraintData& floor : setting.constraints) {
    for (const ConstraintData& cap : setting.constraints) {
      const bool face_each_other = (floor.is_equality || floor.factor() > 0) && (cap.is_equality || cap.factor() < 0);
      if (&floor != &cap && face_each_other && bound_the_same(floor, cap)) require_room(setting, floor, cap);
    }
  }
}

/// Throws if `RowIntervals` found a conflict at time `t`. A bound on the state may ask for as much as it takes to undo
/// `fit_miss`, the fit's largest error over `scale`.
HEAP_DIRECTS inline void require_consistent(std::span<const double> conflicts, const Setting& setting,
                                            const Stencils& stencils, double scale, double fit_miss, double relaxation,
                                            double t) {
  for (std::size_t r = 0; r < conflicts.size(); ++r) {
    const std::size_t c = stencils.rows[r].constraint;
    const ConstraintData& constraint = setting.constraints[c];
    const double excused = constraint.on_rate() ? 1e-9 : (0.01 + 3 * fit_miss) / relaxation;
    if (!(conflicts[r] * setting.horizon > excused)) continue;
    const double size = conflicts[r] * scale / stencils.units[c];
    report_conflict(t, constraint.name, constraint.on_rate() ? size : size * relaxation * setting.horizon,
                    unit_of(constraint));
  }
}

}  // namespace heap::detail
