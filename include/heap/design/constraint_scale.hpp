#pragma once

#include <heap/pde/constraints/stencils.hpp>

#include <algorithm>
#include <cmath>

namespace heap::detail {

/// How far the constraints force u from the initial condition, roughly. Hot walls around a cold box move the solution
/// by far more than the initial condition varies, and an ansatz's scale must allow for that.
inline double forced_change(const Setting& setting) {
  double largest = 0;
  for (const ConstraintData& constraint : setting.constraints) {
    if (constraint.follows_initial || !(constraint.is_local() || constraint.on_faces())) continue;
    const double lever = constraint.on_rate()   ? setting.horizon
                         : constraint.is_flux() ? Stencils::flux_length(constraint, setting)
                                                : 1;
    const bool bounds_u = constraint.on_state() || constraint.is_dirichlet();
    const double weight = constraint.factor();
    for (const double share : {0.0, 0.3, 0.7, 1.0}) {
      const double t = share * setting.horizon;
      PointSet points = sample(setting.sampler(t), 0xF0C, 128);
      Stencils::move(points, Stencils::anchor_of(constraint, setting), setting.sampler(t), 0xF0C);
      std::vector<double> squares = constraint.bound_at(points, t);
      const std::vector<double> start = bounds_u ? setting.initial(points) : std::vector<double>(squares.size());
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
