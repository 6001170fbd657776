#pragma once

#include <heap/evolve/integrate.hpp>
#include <heap/evolve/prepare.hpp>
#include <heap/evolve/solved_run.hpp>
#include <heap/qp/apdhg_sampled.hpp>

#include <optional>

namespace heap {
namespace detail {

/// Throws if the sampled constraints contradict each other. A bound on the state may ask for as much as it takes to
/// undo the fit's own error.
template <Backend B>
void require_consistent(const RowIntervals<double, B>& intervals, const Setting& setting, const Stencils& stencils,
                        const Start& start, double relaxation, double t) {
  const std::vector<double> conflicts = intervals.conflicts();
  for (std::size_t c = 0; c < conflicts.size(); ++c) {
    const ConstraintData& constraint = setting.constraints[c];
    const double unexplained = 0.01 + 3 * start.fit.worst;
    if (!(conflicts[c] * setting.horizon > (constraint.on_rate ? 1e-9 : unexplained / relaxation))) continue;
    const double size = conflicts[c] * start.ansatz.scale / stencils.units[c];
    throw RunError(concat("the constraints are infeasible at t = ", t, ": ", constraint.name,
                          " conflicts with the others by ",
                          constraint.on_rate ? size : size * relaxation * setting.horizon,
                          constraint.on_rate ? " in du/dt" : " in u", "; set slack to get a compromise"));
  }
}

template <Backend B>
Solution solve_instance(const Instance<B>& instance, const SolveOptions& options) {
  validate(options);
  const Setting& setting = *instance.setting;
  const std::span members(&instance, 1);
  const Start start = prepare<B>(members, options);
  Effort effort(options.accuracy, start.ansatz);
  for (const ConstraintData& constraint : setting.constraints) {
    // Backward diffusion amplifies whatever detail it is allowed, so only heavy damping leaves a problem to solve.
    if (constraint.curvature > 0) effort.regularisation = 1e-3;
  }
  const bool iterative = options.method == Method::apdhg;
  // A-PDHG stops at a tolerance, so its velocity is too rough a function of θ for an error estimate to control.
  const int steps = options.steps > 0 || !iterative ? options.steps : 20;
  const double relaxation = std::max(0.02, steps > 0 ? 1.0 / steps : 0.0);
  const Index points = options.points > 0 ? options.points : effort.points;
  Assembler<double, B> assembler(start.ansatz, members,
                                 {.points = points, .relaxation = relaxation, .box = options.box});
  const SampledQp<double, B>& qp = assembler.qp();

  std::optional<GramSolver<double, B>> gram;
  SampledApdhg<double, B> apdhg(options.iterations);
  if (!iterative)
    gram.emplace(qp, GramSettings{.regularisation = effort.regularisation, .iterations = 30, .slack = options.slack});
  const auto velocity = [&](const View<double, B>& v) {
    if (gram) return gram->solve(v);
    if (apdhg.solve(qp, v).status == QpStatus::infeasible) {
      throw RunError("the constraints are infeasible: no velocity of the ansatz meets them at all sample points");
    }
  };
  RowIntervals<double, B> intervals(qp);
  const auto inspect = [&](double t) {
    if (qp.constraints() < 2 || options.slack > 0) return;
    intervals.update(qp, true);
    require_consistent(intervals, setting, assembler.stencils(), start, relaxation, t);
  };

  Integrator<B> integrator(assembler, velocity, inspect, setting.horizon, split_key(options.seed, 3));
  Trajectory trajectory = steps > 0 ? integrator.with_equal_steps(start.fit.theta, steps)
                                    : integrator.with_adaptive_steps(start.fit.theta, effort.step_tolerance);
  return make_solution(
      {instance.setting, start.ansatz, std::move(trajectory), start.fit.error, relaxation, options.seed});
}

#if defined(HEAP_PRECOMPILED)
extern template Solution solve_instance(const Instance<Cpu>&, const SolveOptions&);
#endif

}  // namespace detail

/// Solves a problem with no training. Throws `InputError` for bad input, and `RunError` if the run diverges or the
/// constraints contradict each other.
template <Backend B = Cpu, Equation E>
Solution solve(const Problem<E>& problem, const SolveOptions& options = {}) {
  return detail::solve_instance<B>(detail::instance_of<B, false>(problem), options);
}

}  // namespace heap
