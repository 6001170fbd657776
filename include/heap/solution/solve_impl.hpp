#pragma once

#include <heap/solution/path_backend.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <memory>

namespace heap {

template <Real T, Backend B>
Solution solve(const Problem& problem, const SolveOptions& options) {
  using namespace detail;
  validate(options);
  // Constraints may add points, so with any the fit and the steps decide for themselves.
  const WorkAlone alone(setting_of(problem).constraints.empty() && too_few_to_share(options.points));
  if (options.slack == 0) require_room(setting_of(problem));
  return Access::make<Solution>(std::make_shared<const SolvedRun>(Passes<T, B>(problem, options)()));
}

}  // namespace heap
