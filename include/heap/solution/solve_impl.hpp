#pragma once

#include <heap/evolve/evolution.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <memory>

namespace heap {
namespace detail {

template <Real T, Backend B>
Run evolved(const Problem& problem, const Start& start, const SolveOptions& options) {
  if (options.method == Method::apdhg) return Evolution<double, B>(problem, start, options).by_apdhg();
  if (suits_float(start.ansatz, setting_of(problem))) return Evolution<T, B>(problem, start, options).by_gram();
  return Evolution<double, B>(problem, start, options).by_gram();
}

}  // namespace detail

template <Real T, Backend B>
Solution solve(const Problem& problem, const SolveOptions& options) {
  using namespace detail;
  validate(options);
  // Constraints may add points, so with any the fit and the steps decide for themselves.
  const WorkAlone alone(setting_of(problem).constraints.empty() && too_few_to_share(options.points));
  if (options.slack == 0) require_room(setting_of(problem));
  const Start start = prepare<T, B>({&problem, 1}, options);
  return Access::make<Solution>(std::make_shared<const SolvedRun>(evolved<T, B>(problem, start, options)));
}

}  // namespace heap
