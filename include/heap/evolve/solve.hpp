#pragma once

#include <heap/evolve/conflicts.hpp>
#include <heap/evolve/integrate.hpp>
#include <heap/evolve/prepare.hpp>
#include <heap/evolve/solved_run.hpp>
#include <heap/qp/apdhg_sampled.hpp>

#include <optional>

namespace heap {
namespace detail {

/// The library's ansatzes grow and decay with their parameters. A user's may have any parameters, so its values count.
inline double solution_size(const Setting& setting, const Ansatz& ansatz, double t, const std::vector<double>& theta) {
  const auto length = [](const Vector& entries) { return std::sqrt(inner(entries, entries)); };
  if (ansatz.kind != AnsatzKind::traced) return length(theta);
  constexpr int count = 256;
  const Vector values = Evaluator<double, Cpu>(ansatz).values(theta, sample(setting.sampler(t), 0x512E, count));
  // A solution that starts far below the scale, as from zero, has yet to grow into it.
  return std::max(length(values) / std::sqrt(count) / ansatz.scale, t == 0 ? 1 : 1e-6);
}

template <Backend B>
Solution solve_instance(const Instance<B>& instance, const SolveOptions& options) {
  validate(options);
  const Setting& setting = *instance.setting;
  if (options.slack == 0) require_room(setting);
  const std::span members(&instance, 1);
  const Start start = prepare<B>(members, options);
  const Effort effort(options.accuracy, start.ansatz, setting);
  const bool iterative = options.method == Method::apdhg;
  // A-PDHG stops at a tolerance, so its velocity is too rough a function of θ for an error estimate to control.
  const int steps = options.time_steps > 0 || !iterative ? options.time_steps : 20;
  const double relaxation = std::max(effort.relaxation, steps > 0 ? 1.0 / steps : 0.0);
  const Index points = options.points > 0 ? options.points : effort.points;
  Assembler<double, B> assembler(start.ansatz, members,
                                 {.points = points,
                                  .relaxation = relaxation,
                                  .box = options.box > 0 ? options.box : HUGE_VAL,
                                  .face_relaxation = steps > 0 ? Interval{} : effort.face_relaxation});
  const SampledQp<double, B>& qp = assembler.qp();

  std::optional<GramSolver<double, B>> gram;
  SampledApdhg<double, B> apdhg(options.iterations);
  if (!iterative) {
    gram.emplace(
        qp, GramSettings{
                .regularisation = effort.regularisation, .iterations = effort.gram_iterations, .slack = options.slack});
  }
  double reached = 0;
  const auto velocity = [&](const View<double, B>& v) {
    if (gram) return gram->solve(v);
    const QpReport report = apdhg.solve(qp, v);
    if (report.status == QpStatus::infeasible)
      report_conflict(reached, "one", report.conflict * start.ansatz.scale, "du/dt");
  };
  RowIntervals<double, B> intervals(qp);
  const auto inspect = [&](double t) {
    reached = t;
    if (options.progress) options.progress(t / setting.horizon);
    if (qp.constraints() < 2 || options.slack > 0) return;
    intervals.update(qp, true);
    require_consistent(intervals.conflicts(), setting, assembler.stencils(), start.ansatz.scale, start.fit.worst,
                       relaxation, t);
  };

  Integrator<B> integrator(assembler, velocity, inspect, setting.horizon, split_key(options.seed, 3));
  const auto size = [&](double t, const Vector& theta) { return solution_size(setting, start.ansatz, t, theta); };
  Trajectory trajectory = steps > 0 ? integrator.with_equal_steps(start.fit.theta, steps)
                                    : integrator.with_adaptive_steps(start.fit.theta, effort.step_tolerance, size);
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
