#pragma once

#include <heap/evolve/prepare.hpp>

#include <algorithm>
#include <variant>

namespace heap::detail {

/// One pass from t = 0 to the horizon, ready to run.
struct Plan {
  Start start;
  Effort effort;

  /// With only the constraints that the velocity must see to.
  Setting to_enforce(Setting setting) const {
    if (start.meets_faces) std::erase_if(setting.constraints, [](const ConstraintData& c) { return c.is_dirichlet(); });
    return setting;
  }

  /// The time of one velocity, roughly, in multiply-adds of a matrix product. The factors are from profiles.
  double work(const Setting& setting) const {
    const Stencils stencils(to_enforce(setting).constraints, setting);
    const auto points = static_cast<double>(effort.points * std::ssize(stencils.slabs));
    const auto parameters = static_cast<double>(start.ansatz.parameters());
    const FactorBlock last = start.ansatz.blocks().back();
    const double size = std::min(points, parameters);
    const double gram = points * size * (points <= parameters ? (last.delta_row + last.deltas) / 2.0 : 0.8 * size);
    const double solves = 6 * size * points * (stencils.rows.empty() ? 1 : effort.gram_iterations);
    const auto* formula = std::get_if<FormulaForm>(&start.ansatz.form);
    const double sweeps = formula != nullptr ? 100.0 * formula->sweeps->program.size() : 0;
    const double assembly = points * (sweeps + parameters * (3 + setting.dim / 2.0));
    return assembly + gram + size * size * size / 4 + solves;
  }
};

}  // namespace heap::detail
