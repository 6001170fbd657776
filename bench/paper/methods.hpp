#pragma once

#include <heap/evolve/stepping/time_stepper.hpp>
#include <heap/qp/apdhg/sampled.hpp>

#include "measure.hpp"

#include <span>
#include <vector>

namespace heap::bench {

inline Json run_gram(const Json& job) {
  // One pass with a fitted network, as the operators make.
  SolveOptions options{.seconds = 1e-9, .ansatz = train_options_of(job).ansatz};
  options.ansatz.use_formula = false;
  const auto solve = [&](const Problem& member) { return heap::solve(member, options); };
  return {{"members", judge(job, held_out(job), solve)}};
}

/// The solver with its defaults, for families that have no other reference.
inline Json run_default(const Json& job) {
  return {{"members", judge(job, held_out(job), [](const Problem& member) { return heap::solve(member); })}};
}

/// A-PDHG in the place of a learned operator: from the same fits, with the same points and RK4 steps. It takes
/// "iterations" steps, or with 0 runs to its tolerance within "most_iterations".
inline Json run_apdhg(const Json& job) {
  using namespace detail;
  TrainOptions network = train_options_of(job);
  network.ansatz.use_formula = false;
  const Model model = untrained_model<Cpu>(family_of(job.at("family")), network);
  const int steps = model.options.time_steps;
  ApdhgOptions options = SampledApdhg<double, Cpu>::defaults;
  options.max_iterations = job.value("most_iterations", options.max_iterations);
  MemberFitter<Cpu> fit(model.learned);
  Index programs = 0;
  Index solved = 0;
  Index iterations = 0;
  const auto solve = [&](const Problem& member) {
    const FitResult start = fit(detail::setting_of(member));
    Assembler<double, Cpu> assembler(model.learned.ansatz, std::span(&member, 1),
                                     assembly_settings(model.options, steps));
    SampledApdhg<double, Cpu> solver(job.at("iterations").get<Index>(), options);
    const auto velocity = [&](const View<double>& v) {
      const QpReport report = solver.solve(assembler.qp(), v);
      ++programs;
      solved += report.status == QpStatus::solved ? 1 : 0;
      iterations += report.iterations;
    };
    TimeStepper<double, Cpu> stepper(
        assembler, velocity, [](double /*t*/) {}, detail::setting_of(member).horizon, 0);
    Run run{Access::data(member), model.learned.ansatz, stepper.with_equal_steps(start.theta, steps), start.error};
    require_sound(run, "the run");
    return Access::make<Solution>(std::make_shared<const SolvedRun>(std::move(run)));
  };
  const Json members = judge(job, held_out(job), solve);
  return {{"members", members}, {"programs", programs}, {"solved", solved}, {"iterations", iterations}};
}

/// The budget's clock starts with the first step and stands still while the curve is measured, so that all operators
/// get the same time for steps and validations.
inline Json run_learned(const Json& job) {
  const std::vector<Problem> members = held_out(job);
  const auto judged = [&](const Model& model, bool values_only) {
    const auto solve = [&](const Problem& member) { return heap::solve(member, model, {.falls_back = false}); };
    return judge(job, members, solve, values_only);
  };
  double spent = 0;
  std::optional<double> since;
  Json curve = Json::array();
  TrainOptions options = train_options_of(job);
  options.minutes = job.at("seconds").get<double>() / 60;
  options.clock = [&] { return spent + (since ? cpu_seconds() - *since : 0); };
  options.progress = [&](const TrainProgress& now) {
    spent = options.clock();
    curve.push_back(
        {{"step", now.step}, {"seconds", spent}, {"loss", now.loss}, {"tau", now.tau}, {"sigma", now.sigma}});
    if (job.value("curve", false)) curve.back()["members"] = judged(*now.model, true);
    since = cpu_seconds();
  };
  const Model model = train(family_of(job.at("family")), options);
  const double seconds = options.clock();
  return {{"members", judged(model, false)},        {"curve", curve},
          {"steps", model.training.steps},          {"training_seconds", seconds},
          {"time_steps", model.options.time_steps}, {"parameters", model.learned.base.size()},
          {"fit_error", model.learned.fit_error}};
}

}  // namespace heap::bench
