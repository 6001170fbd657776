#pragma once

#include <heap/design/effort.hpp>
#include <heap/evolve/conflicts.hpp>
#include <heap/learn/guide/guided_rollout.hpp>
#include <heap/learn/guide/start_fit.hpp>
#include <heap/learn/operator/member_fit.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/solve.hpp>
#include <heap/solution/assessment.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace heap {

namespace detail {

/// How many problems move in lock step, and so share each pass over the hypernetwork's weights.
template <Backend B>
Index lock_step_size(Index problems) {
  const Index most = std::same_as<B, Cpu> ? 8 * available_threads() : 256;
  return ceil_div(problems, ceil_div(problems, most));
}

inline void require_sound(const Run& run, const std::string& subject) {
  const Index sound = sound_states(run.trajectory);
  if (sound > run.trajectory.steps()) return;
  throw RunError(concat(subject, " diverged by t = ", run.trajectory.times[sound], " with ", run.trajectory.steps(),
                        " time steps; ", run.warnings.empty() ? "try more, or train for longer" : run.warnings[0]));
}

inline constexpr const char* unfamiliar_start = "the initial condition is unlike those that the model was trained on";
inline constexpr const char* unfamiliar_events = "the formulas are unlike those that the model was trained on";

/// A problem on its way through a model.
struct ModelRun {
  Problem problem;
  Run run;              // whose warnings say why the model may not suit it
  GuidedStart start{};  // without a guide, only θ(0)
};

/// For a guide, which knows a member by its numbers.
HEAP_DIRECTS inline void place_by_numbers(std::vector<ModelRun>& members, const Model& model) {
  constexpr double poor_error = 0.02;
  const Index workers = std::min(available_threads(), std::ssize(members));
  std::vector<std::optional<StartFit>> fits(workers);
  share_tasks(workers, std::ssize(members), [&](Index worker, Index m) {
    Run& run = members[m].run;
    const StatedNumbers stated = StatedNumbers::of(*run.setting);
    if (!fits[worker]) fits[worker].emplace(model);
    members[m].start = (*fits[worker])(*run.setting, stated);
    run.fit_error = members[m].start.error;
    run.relaxation = AssemblySettings{}.relaxation;
    run.warnings = range_warnings(model, *run.setting, stated);
    if (run.warnings.empty() && (!has_form(model, stated) || run.fit_error > poor_error / 10))
      run.warnings.emplace_back(run.setting->timetable.events().empty() ? unfamiliar_start : unfamiliar_events);
    if (const double error = model.learned.guide->error; error > poor_error)
      run.warnings.push_back(concat("the model was up to ", error, " off in its validation"));
  });
}

template <Backend B>
HEAP_DIRECTS void place_by_fits(std::vector<ModelRun>& members, const Model& model) {
  MemberFitter<B> fit(model.learned);
  for (ModelRun& member : members) {
    const Setting& setting = setting_of(member.problem);
    const bool takes_any_start = model.learned.random_start;
    member.run.warnings =
        range_warnings(model, setting, takes_any_start ? StatedNumbers{} : StatedNumbers::of(setting));
    FitResult fitted = fit(setting);
    if (!fit.is_familiar(fitted)) member.run.warnings.emplace_back(unfamiliar_start);
    member.run.fit_error = fitted.error;
    member.start.theta = std::move(fitted.theta);
  }
}

/// Sets the members' trajectories.
template <Backend B>
HEAP_DIRECTS void carry(const std::vector<ModelRun*>& members, const Model& model, int steps, std::uint64_t seed) {
  if (members.empty()) return;
  const Index size = lock_step_size<B>(std::ssize(members));
  const std::vector<Problem> like(size, members[0]->problem);
  const auto by_groups = [&](auto&& rollout, const auto& start_of) {
    for (Index first = 0; first < std::ssize(members); first += size) {
      std::vector<Problem> problems;
      std::vector<decltype(start_of(members[0]->start))> starts;
      for (Index m = first; m < first + size; ++m) {
        const ModelRun& member = *members[m < std::ssize(members) ? m : first];  // the last group is filled up
        problems.push_back(member.problem);
        starts.push_back(start_of(member.start));
      }
      std::vector<Trajectory> paths = rollout(problems, starts, seed);
      for (Index m = first; m < std::min(first + size, std::ssize(members)); ++m)
        members[m]->run.trajectory = std::move(paths[m - first]);
    }
  };
  if (model.learned.guide)
    return by_groups(GuidedRollout<B>(model, like, steps), [](const GuidedStart& start) { return start; });
  const Hypernetwork<float, B> network = network_of<float, B>(model);
  by_groups(Rollout<B>(model, network, like, steps, true), [](const GuidedStart& start) { return start.theta; });
}

/// The estimate counts what some constraints do as error, and then says nothing of the model.
inline void judge_by_estimate(Run& run, double tolerance) {
  if (!std::ranges::all_of(run.setting->constraints, &ConstraintData::is_followed)) return;
  run.error_estimate = estimated_error(run, tolerance / 10);
  if (*run.error_estimate <= tolerance) return;
  run.warnings.push_back(concat("the model's estimated error of ", *run.error_estimate, " is above ", tolerance));
}

template <Backend B>
HEAP_DIRECTS Run without_model(const ModelRun& member, const ModelSolveOptions& options) {
  const bool is_tight = options.tolerance < level_of(Accuracy::standard).tolerance;
  const Solution solution =
      solve<double, B>(member.problem, {.tolerance = is_tight ? options.tolerance : 0, .seed = options.seed});
  Run run = Access::data(solution)->run();
  run.warnings.insert(run.warnings.begin(), listed(member.run.warnings) + ", so this was solved without the model");
  return run;
}

}  // namespace detail

template <Backend B>
std::vector<Solution> solve(const std::vector<Problem>& problems, const Model& model,
                            const ModelSolveOptions& options) {
  using namespace detail;
  validate(model);
  require_between(options.time_steps, 0, 1e5, "time_steps");
  require(options.tolerance >= 0 && options.tolerance < 1, "tolerance must be at least 0 and below 1, got ",
          options.tolerance);
  for (const Problem& problem : problems) {
    require_same_form(model, setting_of(problem), "the model");
    require(!model.learned.guide || model.learned.guide->periods == Periods(setting_of(problem)).count(),
            "the model's guide is for another number of events");
    require_same_space(model.learned.ansatz, setting_of(problem), "the model");
    require_room(setting_of(problem));
  }
  const int steps = options.time_steps > 0 ? options.time_steps : model.options.time_steps;
  std::vector<ModelRun> members;
  for (const Problem& problem : problems) {
    members.push_back(
        {problem, {Access::data(problem), model.learned.ansatz, {}, 0, relaxation_for(steps), options.seed}});
    members.back().run.is_from_model = true;
  }
  model.learned.guide ? place_by_numbers(members, model) : place_by_fits<B>(members, model);
  const auto is_served = [&](const ModelRun& member) { return !options.falls_back || member.run.warnings.empty(); };
  std::vector<ModelRun*> served;
  for (ModelRun& member : members) {
    if (is_served(member)) served.push_back(&member);
  }
  carry<B>(served, model, steps, options.seed);
  for (ModelRun* member : served) {
    require_sound(member->run, problems.size() == 1 ? "the run" : concat("problem ", member - members.data()));
    if (options.tolerance > 0) judge_by_estimate(member->run, options.tolerance);
  }
  std::vector<Solution> solutions;
  for (ModelRun& member : members) {
    Run run = is_served(member) ? std::move(member.run) : without_model<B>(member, options);
    solutions.push_back(Access::make<Solution>(std::make_shared<const SolvedRun>(std::move(run))));
  }
  return solutions;
}

#if defined(HEAP_COMPILED)
extern template std::vector<Solution> solve<Cpu>(const std::vector<Problem>&, const Model&, const ModelSolveOptions&);
#endif

}  // namespace heap
