#pragma once

#include <heap/pde/equation/equation.hpp>

#include <type_traits>

/// How kernels and host code call an equation.
namespace heap::detail {

/// Stands in for an equation that cannot be copied byte by byte. Only the CPU can follow the pointer.
template <class F>
struct Borrowed {
  const F* formula;
};

template <class E>
inline constexpr bool fits_on_device = std::is_trivially_copyable_v<Formula<E>>;

/// What a kernel is given of an equation.
template <class E>
using Held = std::conditional_t<fits_on_device<E>, Formula<E>, Borrowed<Formula<E>>>;

template <class E>
Held<E> hold(const E& equation) {
  if constexpr (fits_on_device<E>) {
    return static_cast<const Formula<E>&>(equation);
  } else {
    return {&equation};
  }
}

template <class F>
HEAP_INLINE const F& formula_of(const F& held) {
  return held;
}
template <class F>
HEAP_INLINE const F& formula_of(const Borrowed<F>& held) {
  return *held.formula;
}

template <Real T>
struct ConstantDrift {
  const T* values;  // [dim], or null if there is none
  bool relative;    // whether this, or a state-dependent drift, is over x_i
};

/// The right-hand side, with `at.drift` filled in. Where `rhs` does not read that, the compiler drops its loop.
template <class F, class State, Real T>
HEAP_INLINE auto rate_of(const F& formula, State at, ConstantDrift<T> constant) {
  const auto slope = [&](int i) { return constant.relative ? at.gradient(i) * at.x(i) : at.gradient(i); };
  if constexpr (HasLocalDrift<F>) {
    at.drift = at.sum([&](int i) { return slope(i) * formula.drift(at, i); });
  } else if (constant.values != nullptr) {
    at.drift = at.sum([&](int i) { return slope(i) * constant.values[i]; });
  }
  return decltype(at.u)(formula.rhs(at));
}

/// The `local` rows of a `Metric` with this many columns.
template <class F, LaneType V>
HEAP_INLINE void fill_local_sigma([[maybe_unused]] const F& formula, [[maybe_unused]] const Place<V>& at,
                                  [[maybe_unused]] int columns, [[maybe_unused]] Rows<V> local) {
  if constexpr (HasDiffusionRows<F>) {
    for (int i = 0; i < at.dim; ++i) local.set(i, formula.diffusion(at, i));
  } else if constexpr (HasDiffusionEntries<F>) {
    for (int k = 0; k < columns; ++k) {
      for (int i = 0; i < at.dim; ++i) local.set(k * at.dim + i, formula.diffusion(at, i, k));
    }
  }
}

}  // namespace heap::detail
