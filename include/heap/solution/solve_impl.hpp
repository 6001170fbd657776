#pragma once

#include <heap/solution/path_backend.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <memory>

namespace heap {

namespace detail {

template <Real T, Backend B>
Run run_passes(const Problem& problem, const SolveOptions& options) {
  // Constraints may add points, so with any the fit and the steps decide for themselves.
  const WorkAlone alone(setting_of(problem).constraints.empty() && too_few_to_share(options.points));
  return Passes<T, B>(problem, options)();
}

template <Real T, Backend B>
std::shared_ptr<const SolvedRun> deferred_run(const Problem& problem, SolveOptions options,
                                              std::shared_ptr<const SolvedRun> sketch = nullptr) {
  options.progress = {};  // it may refer to what is gone by the time of the solve
  const auto solver = [problem, options](const SolvedRun::Progress& progress) {
    SolveOptions watched = options;
    watched.progress = progress;
    return run_passes<T, B>(problem, watched);
  };
  Request request{Access::data(problem), options.accuracy, options.tolerance, options.seconds, options.seed};
  return std::make_shared<const SolvedRun>(std::move(request), solver, std::move(sketch));
}

/// Whether a field of the accuracy `draft` could give an American price that the options would accept.
inline bool may_sketch(const SolveOptions& options) {
  return options.accuracy != Accuracy::draft && is_moderate(options) && options.method == Method::gram &&
         options.points == 0 && options.time_steps == 0 && options.slack == 0 && options.box == 0;
}

}  // namespace detail

template <Real T, Backend B>
Solution solve(const Problem& problem, const SolveOptions& options) {
  using namespace detail;
  validate(options);
  const Setting& setting = setting_of(problem);
  if (options.slack == 0) require_room(setting);
  const bool may_wait = options.on_demand && !options.ansatz.own;
  if (may_wait && is_european(setting)) return Access::make<Solution>(deferred_run<T, B>(problem, options));
  if (may_wait && is_american(setting) && may_sketch(options)) {
    const SolveOptions draft{.accuracy = Accuracy::draft, .ansatz = options.ansatz, .seed = options.seed};
    return Access::make<Solution>(deferred_run<T, B>(problem, options, deferred_run<T, B>(problem, draft)));
  }
  return Access::make<Solution>(std::make_shared<const SolvedRun>(run_passes<T, B>(problem, options)));
}

}  // namespace heap
