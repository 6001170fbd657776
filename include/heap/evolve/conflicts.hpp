#pragma once

#include <heap/evolve/stencils.hpp>

#include <algorithm>
#include <span>
#include <string>

/// Constraints that contradict each other.
namespace heap::detail {

[[noreturn]] inline void report_conflict(double t, const std::string& subject, double size, bool on_rate) {
  throw RunError(concat("the constraints are infeasible at t = ", t, ": ", subject, " conflicts with the others by ",
                        size, on_rate ? " in du/dt" : " in u", "; the Gram solver's slack gives a compromise"));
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

/// Throws for two constant bounds on one quantity that leave no room, whatever their subdomains. It needs no sample.
inline void require_room(const Setting& setting) {
  const auto is_simple = [](const ConstraintData& c) { return c.form.size() == 1 && !c.field; };
  for (const ConstraintData& floor : setting.constraints) {
    for (const ConstraintData& cap : setting.constraints) {
      if (!is_simple(floor) || !is_simple(cap) || floor.form[0].weight <= 0 || cap.form[0].weight >= 0) continue;
      const bool same_quantity = floor.form[0].axes == cap.form[0].axes && floor.on_rate == cap.on_rate &&
                                 floor.growth == cap.growth && floor.curvature == cap.curvature;
      const double gap = floor.level / floor.form[0].weight - cap.level / cap.form[0].weight;
      if (same_quantity && gap > 0 && subdomains_meet(floor, cap)) report_conflict(0, floor.name, gap, floor.on_rate);
    }
  }
}

/// Throws if `RowIntervals` found a conflict at time `t`. A bound on the state may ask for as much as it takes to undo
/// `fit_miss`, the fit's largest error over `scale`.
inline void require_consistent(std::span<const double> conflicts, const Setting& setting, const Stencils& stencils,
                               double scale, double fit_miss, double relaxation, double t) {
  for (std::size_t c = 0; c < conflicts.size(); ++c) {
    const ConstraintData& constraint = setting.constraints[c];
    const double excused = constraint.on_rate ? 1e-9 : (0.01 + 3 * fit_miss) / relaxation;
    if (!(conflicts[c] * setting.horizon > excused)) continue;
    const double size = conflicts[c] * scale / stencils.units[c];
    report_conflict(t, constraint.name, constraint.on_rate ? size : size * relaxation * setting.horizon,
                    constraint.on_rate);
  }
}

}  // namespace heap::detail
