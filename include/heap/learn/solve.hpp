#pragma once

#include <heap/learn/operator/model.hpp>
#include <heap/solution/solution.hpp>

#include <cstdint>
#include <vector>

namespace heap {

struct ModelSolveOptions {
  std::uint64_t seed = 0;
  int time_steps = 0;  // 0 takes the model's
  /// Above 0, each solution's error is estimated at once, which takes far longer than the solve. One whose estimate is
  /// above this is solved without the model.
  double tolerance = 0;
  bool falls_back = true;  // if not, the model's own answer stands whatever is wrong with it, and gets the warning
};

/// Solves many members of a model's family in lock step. Throws `InputError` if the model is for another equation,
/// dimension or kind of constraint, and `RunError` if a run diverges. A problem outside the family is solved without
/// the model, and its report says so in a warning.
template <Backend B = Cpu>
std::vector<Solution> solve(const std::vector<Problem>& problems, const Model& model,
                            const ModelSolveOptions& options = {});

/// The same for one problem. The model's type is deduced, so that `{...}` means `SolveOptions`.
template <Backend B = Cpu, detail::ThenDeduced..., std::same_as<Model> M>
Solution solve(const Problem& problem, const M& model, const ModelSolveOptions& options = {}) {
  return solve<B>(std::vector{problem}, model, options)[0];
}

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/learn/solve_impl.hpp>
#endif
