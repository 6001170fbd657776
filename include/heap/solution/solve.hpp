#pragma once

#include <heap/design/options.hpp>
#include <heap/solution/solution.hpp>

namespace heap {

/// Solves a problem with no training. Throws `InputError` for bad input, and `RunError` if the run diverges or the
/// constraints contradict each other.
///
/// `solve<float>` fits and evolves a network in `float`, in about half the time. What needs the range or the digits of
/// `double` keeps them: the product ansatz, an own ansatz, A-PDHG, and extreme scales.
template <Real T, Backend B = Cpu>
Solution solve(const Problem& problem, const SolveOptions& options = {});

/// The same in `double`.
template <Backend B = Cpu>
Solution solve(const Problem& problem, const SolveOptions& options = {}) {
  return solve<double, B>(problem, options);
}

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/solution/answers_impl.hpp>
#include <heap/solution/solve_impl.hpp>
#endif
