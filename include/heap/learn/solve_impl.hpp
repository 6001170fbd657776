#pragma once

#include <heap/evolve/conflicts.hpp>
#include <heap/learn/operator/member_fit.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/solve.hpp>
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

}  // namespace detail

template <Backend B>
std::vector<Solution> solve(const std::vector<Problem>& problems, const Model& model,
                            const ModelSolveOptions& options) {
  using namespace detail;
  validate(model);
  require_between(options.time_steps, 0, 1e5, "time_steps");
  for (const Problem& problem : problems) {
    require_same_form(model, setting_of(problem), "the model");
    require_same_space(model.learned.ansatz, setting_of(problem), "the model");
    require_room(setting_of(problem));
  }
  if (problems.empty()) return {};

  const int steps = options.time_steps > 0 ? options.time_steps : model.options.time_steps;
  const Index size = lock_step_size<B>(std::ssize(problems));
  const Hypernetwork<float, B> network = network_of<float, B>(model);
  Rollout<B> rollout(model, network, std::span(problems).first(size), steps, true);
  MemberFitter<B> fit(model.learned);
  std::vector<Solution> solutions;
  for (Index first = 0; first < std::ssize(problems); first += size) {
    const auto group = std::span(problems).subspan(first, std::min(size, std::ssize(problems) - first));
    std::vector<Problem> members(group.begin(), group.end());
    std::vector<std::vector<double>> thetas;
    std::vector<Run> runs;
    for (const Problem& member : members) {
      FitResult fitted = fit(setting_of(member));
      runs.push_back({Access::data(member),
                      model.learned.ansatz,
                      {},
                      fitted.error,
                      relaxation_for(steps),
                      options.seed,
                      range_warnings(model, setting_of(member))});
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
      solutions.push_back(Access::make<Solution>(std::make_shared<const SolvedRun>(std::move(runs[m]))));
    }
  }
  return solutions;
}

#if defined(HEAP_COMPILED)
extern template std::vector<Solution> solve<Cpu>(const std::vector<Problem>&, const Model&, const ModelSolveOptions&);
#endif

}  // namespace heap
