#pragma once

#include <heap/design/probes.hpp>
#include <heap/pde/constraints/stencils.hpp>

#include <algorithm>
#include <cmath>

namespace heap::detail {

/// Whether a constraint bounds u itself at each point on its own.
inline bool bounds_u(const ConstraintData& constraint) { return constraint.is_local() && !constraint.on_rate(); }

/// Moves values of u to the nearest that such constraints allow.
HEAP_DIRECTS inline void keep_within_bounds(const Setting& setting, const PointSet& points, double t,
                                            std::vector<double>& values) {
  for (const ConstraintData& constraint : setting.constraints) {
    if (!bounds_u(constraint)) continue;
    const std::vector<double> bounds = constraint.bound_at(points, t);
    const std::vector<double> covered = points.map([&](Point x) { return constraint.covers(x) ? 1 : 0; });
    for (Index p = 0; p < points.count; ++p) {
      if (covered[p] != 0 && (constraint.is_equality || constraint.factor() * values[p] < bounds[p]))
        values[p] = bounds[p] / constraint.factor();
    }
  }
}

/// How far the events would take u from the initial condition if nothing else moved it.
HEAP_DIRECTS inline double change_by_events(const Setting& setting) {
  if (setting.timetable.empty()) return 0;
  const PointSet points = sample(setting.sampler(0), 0xF0D, 256);
  const std::vector<double> g = setting.initial(points);
  std::vector<double> u = g;
  double most = 0;
  for (const Instant& instant : setting.timetable.instants()) {
    u = (*instant.jump)(u, instant.jump->terms(points)).values;
    const std::vector<double> change = difference(u, g);
    const double size = std::sqrt(inner(change, change) / static_cast<double>(points.count));
    if (std::isfinite(size)) most = std::max(most, size);
  }
  return most;
}

/// How far the constraints and the events force u from the initial condition, roughly. Hot walls around a cold box move
/// the solution by far more than the initial condition varies, and an ansatz's scale must allow for that.
inline double forced_change(const Setting& setting) {
  double largest = change_by_events(setting);
  for (const ConstraintData& constraint : setting.constraints) {
    if (constraint.follows_initial || !(constraint.is_local() || constraint.on_faces())) continue;
    const double lever = constraint.on_rate()   ? setting.horizon
                         : constraint.is_flux() ? Stencils::flux_length(constraint, setting)
                                                : 1;
    const bool is_on_u = constraint.on_state() || constraint.is_dirichlet();
    const double weight = constraint.factor();
    for (const double share : {0.0, 0.3, 0.7, 1.0}) {
      const double t = share * setting.horizon;
      PointSet points = sample(setting.sampler(t), 0xF0C, 128);
      Stencils::move(points, Stencils::anchor_of(constraint, setting), setting.sampler(t), 0xF0C);
      std::vector<double> squares = constraint.bound_at(points, t);
      const std::vector<double> start = is_on_u ? setting.initial(points) : std::vector<double>(squares.size());
      for (std::size_t p = 0; p < squares.size(); ++p) {
        const double shortfall = squares[p] - weight * start[p];
        squares[p] = constraint.is_equality || shortfall > 0 ? square(shortfall / weight) : 0;
      }
      largest = std::max(largest, lever * std::sqrt(average(squares)));
    }
  }
  return largest;
}

}  // namespace heap::detail
