#pragma once

#include <heap/evolve/conflicts.hpp>
#include <heap/evolve/restart.hpp>
#include <heap/evolve/run.hpp>
#include <heap/evolve/stepping/time_stepper.hpp>
#include <heap/qp/apdhg/sampled.hpp>

namespace heap::detail {

/// The library's ansatzes grow and decay with their parameters. A user's may have any parameters, so its values count.
inline double solution_size(const Setting& setting, const Ansatz& ansatz, double t, const std::vector<double>& theta) {
  const auto length = [](const Vector& entries) { return std::sqrt(inner(entries, entries)); };
  if (ansatz.traits().standard_parameters) return length(theta);
  constexpr int count = 256;
  const Vector values = Evaluator<double, Cpu>(ansatz).values(theta, sample(setting.sampler(t), 0x512E, count));
  // A solution that starts far below the scale, as from zero, has yet to grow into it.
  return std::max(length(values) / std::sqrt(count) / ansatz.scale, t == 0 ? 1 : 1e-6);
}

/// Carries a fitted start to the horizon, with no training. It refers to its arguments.
template <Real T, Backend B>
class Evolution {
 public:
  HEAP_DIRECTS Evolution(const Problem& problem, const Start& start, const Effort& effort, const SolveOptions& options)
      : start_(start),
        options_(options),
        setting_(setting_of(problem)),
        effort_(effort),
        // A-PDHG stops at a tolerance, so its velocity is too rough a function of θ for an error estimate to control.
        steps_(options.time_steps > 0 || options.method == Method::gram ? options.time_steps : 20),
        assembler_(start.ansatz, std::span(&problem, 1),
                   {.points = effort_.points,
                    .relaxation = std::max(effort_.relaxation, steps_ > 0 ? 1.0 / steps_ : 0.0),
                    .box = options.box > 0 ? options.box : HUGE_VAL,
                    .face_relaxation = steps_ > 0 ? Interval{} : effort_.face_relaxation,
                    .keeps_points = true}) {}

  HEAP_DIRECTS Run by_gram() {
    GramSolver<T, B> gram(
        assembler_.qp(),
        {.regularisation = effort_.regularisation, .iterations = effort_.gram_iterations, .slack = options_.slack});
    Index steps = 0;
    const auto advance = [&](ConstView<T, B> velocity) {
      gram.set_regularisation(effort_.regularisation_after(++steps));
      gram.expect(velocity, effort_.memory);
    };
    const auto forget = [&] {
      steps = 0;
      const Tensor<T, B> still(Shape{1, 1, start_.ansatz.parameters()});
      gram.expect(still, 0);
    };
    return run([&](const View<T, B>& v) { gram.solve(v); }, advance, forget);
  }

  HEAP_DIRECTS Run by_apdhg() {
    SampledApdhg<T, B> apdhg(options_.iterations);
    return run([&](const View<T, B>& v) {
      const QpReport report = apdhg.solve(assembler_.qp(), v);
      if (report.status == QpStatus::infeasible)
        report_conflict(reached_, "one", report.conflict * start_.ansatz.scale, "du/dt");
    });
  }

 private:
  HEAP_DIRECTS Run run(
      const typename TimeStepper<T, B>::Velocity& velocity, const typename TimeStepper<T, B>::Advance& advance = {},
      const std::function<void()>& at_event = [] {}) {
    const SampledQp<T, B>& qp = assembler_.qp();
    const WorkAlone alone(too_few_to_share(qp.jacobian.points()));
    RowIntervals<T, B> intervals(qp);
    const auto inspect = [&](double t) {
      reached_ = t;
      if (options_.progress) options_.progress(t / setting_.horizon);
      if (qp.constraints() < 2 || options_.slack > 0) return;
      intervals.update(qp, true);
      require_consistent(intervals.conflicts(), setting_, assembler_.stencils(), start_.ansatz.scale, start_.fit.worst,
                         assembler_.relaxation(), t);
    };
    const auto size = [&](double t, const Vector& theta) {
      return start_.in_logarithms ? 1 : solution_size(setting_, start_.ansatz, t, theta);  // its errors are relative
    };
    TimeStepper<T, B> stepper(assembler_, velocity, inspect, setting_.horizon, split_key(options_.seed, 3));
    Trajectory path;
    const auto go_on = [&](const Vector& theta, Interval period) {
      const double share = (period.upper - period.lower) / setting_.horizon;
      const int steps = std::max(static_cast<int>(std::lround(share * steps_)), 1);
      path.append(share == 0   ? stepper.of_no_length(theta)
                  : steps_ > 0 ? stepper.with_equal_steps(theta, steps, period)
                               : stepper.with_adaptive_steps(theta, period, effort_.step_tolerance, size, advance));
    };
    Vector theta = start_.fit.theta;
    double begun = 0;
    std::optional<Restart<B>> restart;
    for (const Instant& instant : setting_.timetable.instants()) {
      go_on(theta, {std::exchange(begun, instant.t), instant.t});
      if (!restart) restart.emplace(setting_, start_, effort_, split_key(options_.seed, 10));
      theta = (*restart)(instant, path.states.back());
      at_event();
    }
    go_on(theta, {begun, setting_.horizon});
    return {Access::data(assembler_.members()[0]),
            start_.ansatz,
            std::move(path),
            std::max(start_.fit.error, restart ? restart->error() : 0),
            assembler_.relaxation(),
            options_.seed,
            {},
            start_.in_logarithms};
  }

  const Start& start_;
  const SolveOptions& options_;
  const Setting& setting_;
  Effort effort_;
  int steps_;
  Assembler<T, B> assembler_;
  double reached_ = 0;
};

}  // namespace heap::detail
