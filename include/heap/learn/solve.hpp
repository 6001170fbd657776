#pragma once

#include <heap/evolve/conflicts.hpp>
#include <heap/learn/operator/member_fit.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace heap {

struct ModelSolveOptions {
  std::uint64_t seed = 0;
  int time_steps = 0;  // of RK4; 0 takes the model's
};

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

template <Backend B>
std::vector<Solution> solve_with_model(std::span<const Instance<B>> problems, const Model& model,
                                       const ModelSolveOptions& options) {
  validate(model);
  require_between(options.time_steps, 0, 1e5, "time_steps");
  for (const Instance<B>& problem : problems) {
    require_same_form(model, *problem.setting, "the model");
    require_same_space(model.learned.ansatz, *problem.setting, "the model");
    require_room(*problem.setting);
  }
  if (problems.empty()) return {};

  const int steps = options.time_steps > 0 ? options.time_steps : model.options.time_steps;
  const Index size = lock_step_size<B>(std::ssize(problems));
  const Hypernetwork<float, B> network = network_of<float, B>(model);
  Rollout<B> rollout(model, network, problems.first(size), steps, true);
  MemberFitter<B> fit(model.learned);
  std::vector<Solution> solutions;
  for (Index first = 0; first < std::ssize(problems); first += size) {
    const auto group = problems.subspan(first, std::min(size, std::ssize(problems) - first));
    std::vector<Instance<B>> members(group.begin(), group.end());
    std::vector<std::vector<double>> thetas;
    std::vector<Run> runs;
    for (const Instance<B>& member : members) {
      FitResult fitted = fit(*member.setting);
      runs.push_back({member.setting,
                      model.learned.ansatz,
                      {},
                      fitted.error,
                      relaxation_for(steps),
                      options.seed,
                      range_warnings(model, *member.setting)});
      if (!fit.is_familiar(fitted)) {
        runs.back().warnings.push_back("the initial condition is unlike those that the model was trained on");
      }
      thetas.push_back(std::move(fitted.theta));
    }
    members.resize(size, group[0]);  // the last group is filled up
    thetas.resize(size, model.learned.base);

    std::vector<Trajectory> paths = rollout(members, thetas, options.seed);
    for (Index m = 0; m < std::ssize(runs); ++m) {
      runs[m].trajectory = std::move(paths[m]);
      require_sound(runs[m], problems.size() == 1 ? "the run" : concat("problem ", first + m));
      solutions.push_back(make_solution(std::move(runs[m])));
    }
  }
  return solutions;
}

#if defined(HEAP_PRECOMPILED)
extern template std::vector<Solution> solve_with_model(std::span<const Instance<Cpu>>, const Model&,
                                                       const ModelSolveOptions&);
#endif

}  // namespace detail

/// Solves many members of a model's family in lock step. Throws `InputError` if the model is for another equation,
/// dimension or kind of constraint, and `RunError` if a run diverges. A coefficient outside the trained range, or an
/// unfamiliar initial condition, is a warning in that solution's report.
template <Backend B = Cpu, detail::ThenDeduced..., Equation E>
std::vector<Solution> solve(const std::vector<Problem<E>>& problems, const Model& model,
                            const ModelSolveOptions& options = {}) {
  std::vector<detail::Instance<B>> instances;
  instances.reserve(problems.size());
  for (const Problem<E>& problem : problems) instances.push_back(detail::instance_of<B>(problem));
  return detail::solve_with_model<B>(instances, model, options);
}

/// The same for one problem. The model's type is deduced, so that `{...}` means `SolveOptions`.
template <Backend B = Cpu, detail::ThenDeduced..., Equation E, std::same_as<Model> M>
Solution solve(const Problem<E>& problem, const M& model, const ModelSolveOptions& options = {}) {
  return solve<B>(std::vector{problem}, model, options)[0];
}

}  // namespace heap
