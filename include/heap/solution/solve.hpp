#pragma once

#include <heap/evolve/evolution.hpp>
#include <heap/solution/solved_run.hpp>

namespace heap {
namespace detail {

/// What `solve<float>` does in `float`. It is passed in so that other programs do not compile it.
template <Backend B>
struct FloatRoutines {
  InitialFit fit = nullptr;
  Run (*evolve)(const Instance<B>&, const Start&, const SolveOptions&) = nullptr;
};

template <Backend B>
FloatRoutines<B> routines_in_float() {
  return {fit_initial<float, B>, [](const Instance<B>& instance, const Start& start, const SolveOptions& options) {
            return Evolution<float, B>(instance, start, options).by_gram();
          }};
}

template <Backend B>
Solution solve_instance(const Instance<B>& instance, const SolveOptions& options,
                        const FloatRoutines<B>& in_float = {}) {
  validate(options);
  // Constraints may add points, so with any the fit and the steps decide for themselves.
  const WorkAlone alone(instance.setting->constraints.empty() && too_few_to_share(options.points));
  if (options.slack == 0) require_room(*instance.setting);
  const Start start = prepare<B>({&instance, 1}, options, in_float.fit);
  if (in_float.evolve != nullptr && suits_float(start.ansatz, *instance.setting) && options.method == Method::gram) {
    return make_solution(in_float.evolve(instance, start, options));
  }
  Evolution<double, B> evolution(instance, start, options);
  return make_solution(options.method == Method::gram ? evolution.by_gram() : evolution.by_apdhg());
}

#if defined(HEAP_PRECOMPILED)
extern template Solution solve_instance(const Instance<Cpu>&, const SolveOptions&, const FloatRoutines<Cpu>&);
extern template FloatRoutines<Cpu> routines_in_float();
#endif

}  // namespace detail

/// Solves a problem with no training. Throws `InputError` for bad input, and `RunError` if the run diverges or the
/// constraints contradict each other.
template <Backend B = Cpu, detail::ThenDeduced..., Equation E>
Solution solve(const Problem<E>& problem, const SolveOptions& options = {}) {
  return detail::solve_instance<B>(detail::instance_of<B, false>(problem), options);
}

/// The same in a chosen precision. `solve<float>` fits and evolves a network in `float`, in about half the time. What
/// needs the range or the digits of `double` keeps them: the product ansatz, an own ansatz, A-PDHG, and extreme scales.
template <Real T, Backend B = Cpu, Equation E>
Solution solve(const Problem<E>& problem, const SolveOptions& options = {}) {
  if constexpr (std::same_as<T, double>) {
    return solve<B>(problem, options);
  } else {
    return detail::solve_instance<B>(detail::instance_of<B>(problem), options, detail::routines_in_float<B>());
  }
}

}  // namespace heap
