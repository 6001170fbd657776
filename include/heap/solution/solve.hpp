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

namespace detail {

/// Whether the rounding of `float` is far below the error that is asked for. Constraints, events and a torus take less
/// damping than its digits allow.
HEAP_API bool float_suffices(const Problem& problem, const SolveOptions& options);

}  // namespace detail

/// The same in `float` where that costs no accuracy, and otherwise in `double`.
template <Backend B = Cpu>
Solution solve(const Problem& problem, const SolveOptions& options = {}) {
  return detail::float_suffices(problem, options) ? solve<float, B>(problem, options)
                                                  : solve<double, B>(problem, options);
}

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/solution/answers_impl.hpp>
#include <heap/solution/solve_impl.hpp>
#endif
