#pragma once

#include <heap/ad/dual.hpp>  // before any `rhs`, whose qualified calls must find its functions
#include <heap/core/math.hpp>
#include <heap/core/rows.hpp>
#include <heap/pde/equation/diffusion.hpp>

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

template <class V, class Term>
HEAP_INLINE V sum_over_axes(int dim, const Term& term) {
  V total = 0;
  for (int i = 0; i < dim; ++i) total += term(i);
  return total;
}

/// What a state-dependent drift or diffusion sees: SIMD lanes on the CPU, one number on the GPU.
template <LaneType V>
struct Place {
  int dim;
  V t;
  ConstRows<V> coordinates;

  HEAP_INLINE V x(int i) const { return coordinates[i]; }
  HEAP_INLINE V sum(const auto& term) const { return sum_over_axes<V>(dim, term); }
};

/// What an equation's `rhs` sees.
template <LaneType V>
struct PointState {
  int dim;
  V t;
  V u;
  V diffusion;  // ½ tr(σσᵀ∇²u)
  ConstRows<V> coordinates;
  ConstRows<V> slopes;
  V drift = 0;  // b·∇u, which `rate_of` fills in

  HEAP_INLINE V x(int i) const { return coordinates[i]; }
  HEAP_INLINE V gradient(int i) const { return slopes[i]; }
  /// Σ_i term(i) over the coordinates.
  HEAP_INLINE V sum(const auto& term) const { return sum_over_axes<V>(dim, term); }
};

/// The part of an equation that kernels call.
template <class E>
struct FormulaOf {
  using type = E;
};
template <class E>
requires requires { typename E::OnDevice; }
struct FormulaOf<E> {
  using type = typename E::OnDevice;
};
template <class E>
using Formula = typename FormulaOf<E>::type;

using AnyPlace = Place<Lane<double>>;

template <class R>
concept PointValue = std::convertible_to<R, Lane<double>>;

template <class E>
concept HasDim = requires(const E& equation) {
  { equation.dim } -> std::convertible_to<int>;
};
template <class E>
concept HasRhs = requires(const E& equation, const PointState<Lane<double>>& at) {
  { equation.rhs(at) } -> PointValue;
};
template <class E>
concept HasConstantDiffusion = requires(const E& equation) {
  { equation.diffusion() } -> std::convertible_to<Diffusion>;
};
template <class E>
concept HasDiffusionRows = requires(const E& equation, const AnyPlace& at) {
  { equation.diffusion(at, 0) } -> PointValue;
};
template <class E>
concept HasDiffusionEntries = requires(const E& equation, const AnyPlace& at) {
  { equation.diffusion(at, 0, 0) } -> PointValue;
};
template <class E>
concept HasLocalDiffusion = HasDiffusionRows<E> || HasDiffusionEntries<E>;
template <class E>
concept HasConstantDrift = requires(const E& equation) {
  { equation.drift() } -> std::convertible_to<PerAxis>;
};
template <class E>
concept HasLocalDrift = requires(const E& equation, const AnyPlace& at) {
  { equation.drift(at, 0) } -> PointValue;
};

}  // namespace detail

/// ∂t u = rhs(at), for a struct with
///
///     int dim;
///     HEAP_HD auto rhs(const auto& at) const;   // of at.t, at.x(i), at.u, at.gradient(i), at.diffusion, at.drift
///
/// a σ, from the first, the first two, the second or the last of
///
///     Diffusion diffusion() const;
///     HEAP_HD auto diffusion(const auto& at, int i) const;          // a factor on row i, of at.t and at.x(j)
///     HEAP_HD auto diffusion(const auto& at, int i, int k) const;   // σ_ik, for k below `noises`, or else `dim`
///
/// and optionally
///
///     PerAxis drift() const;                              // of x_i (over x_i, if lognormal), or
///     HEAP_HD auto drift(const auto& at, int i) const;
///     double period() const;                              // the solution has this period in every coordinate
///     static constexpr const char* name;                  // what a model is recognised by
///     std::vector<Coefficient> coefficients() const;      // what may vary within a family; may throw on bad values
///     using OnDevice = Base;   // for a GPU, if the struct is not trivially copyable: a base with all that takes `at`
template <class E>
concept Equation = detail::HasDim<E> && detail::HasRhs<detail::Formula<E>> &&
    (detail::HasConstantDiffusion<E> || detail::HasLocalDiffusion<detail::Formula<E>>);

}  // namespace heap
