#pragma once

#include <heap/core/math.hpp>
#include <heap/core/rows.hpp>
#include <heap/pde/diffusion.hpp>

#include <concepts>
#include <string>
#include <type_traits>
#include <vector>

namespace heap {

/// A named number that defines a problem. A model is trained for a range of each.
struct Coefficient {
  std::string name;
  double value = 0;
};

namespace detail {

/// What an equation's `rhs` sees of the solution at a point: SIMD lanes on the CPU, one number on the GPU.
template <LaneType V>
struct PointState {
  int dim;
  V t;
  V u;
  V diffusion;  // ½ tr(σσᵀ∇²u)
  ConstRows<V> coordinates;
  ConstRows<V> slopes;

  HEAP_INLINE V x(int i) const { return coordinates[i]; }
  HEAP_INLINE V gradient(int i) const { return slopes[i]; }

  /// Σ_i term(i) over the coordinates.
  template <class Term>
  HEAP_INLINE V sum(const Term& term) const {
    V total = 0;
    for (int i = 0; i < dim; ++i) total += term(i);
    return total;
  }
};

}  // namespace detail

/// ∂t u = rhs(at), for a trivially copyable struct with
///
///     int dim;
///     Diffusion diffusion() const;
///     HEAP_HD auto rhs(const auto& at) const;   // of at.t, at.x(i), at.u, at.gradient(i), at.diffusion, at.sum(term)
///
/// and optionally
///
///     double drift() const;                            // of each x_i (over x_i, if lognormal); guides the sampling
///     double period() const;                           // the solution has this period in every coordinate
///     static constexpr const char* name;               // what a model is recognised by
///     std::vector<Coefficient> coefficients() const;   // what may vary within a family; may throw on bad values
template <class E>
concept Equation = std::is_trivially_copyable_v<E> &&
    requires(const E& equation, const detail::PointState<detail::Lane<double>>& at) {
  { equation.dim } -> std::convertible_to<int>;
  { equation.diffusion() } -> std::same_as<Diffusion>;
  { equation.rhs(at) } -> std::convertible_to<detail::Lane<double>>;
};

}  // namespace heap
