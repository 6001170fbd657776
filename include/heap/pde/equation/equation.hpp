#pragma once

#include <heap/expr/symbol.hpp>
#include <heap/pde/equation/diffusion.hpp>

#include <concepts>
#include <string>
#include <vector>

namespace heap {

/// A named number that defines a problem. A model is trained for a range of each.
struct Coefficient {
  std::string name;
  double value = 0;
};

namespace detail {

/// What a state-dependent drift or diffusion is given as `at`.
struct SymbolicPlace {
  int dim;
  Symbol t;
  Symbols coordinates;

  HEAP_HD Symbol x(int i) const { return coordinates[i]; }

  /// Σ_i term(i) over the coordinates.
  HEAP_HD Symbol sum([[maybe_unused]] const auto& term) const {
    Symbol total = 0;
#if !defined(__CUDA_ARCH__)  // a term need not be marked HEAP_HD
    for (int i = 0; i < dim; ++i) total += term(i);
#endif
    return total;
  }
};

/// What an equation's `rhs` is given as `at`.
struct SymbolicState : SymbolicPlace {
  Symbol u;
  Symbol diffusion;  // ½ tr(σσᵀ∇²u)
  Symbol drift;      // b·∇u
  Symbols slopes;

  HEAP_HD Symbol gradient(int i) const { return slopes[i]; }
};

template <class E>
concept HasDim = requires(const E& equation) {
  { equation.dim } -> std::convertible_to<int>;
};

template <class E>
concept HasRhs = requires(const E& equation, const SymbolicState& at) {
  { equation.rhs(at) } -> std::convertible_to<Symbol>;
};

template <class E>
concept HasConstantDiffusion = requires(const E& equation) {
  { equation.diffusion() } -> std::convertible_to<Diffusion>;
};

template <class E>
concept HasDiffusionRows = requires(const E& equation, const SymbolicPlace& at) {
  { equation.diffusion(at, 0) } -> std::convertible_to<Symbol>;
};

template <class E>
concept HasDiffusionEntries = requires(const E& equation, const SymbolicPlace& at) {
  { equation.diffusion(at, 0, 0) } -> std::convertible_to<Symbol>;
};

template <class E>
concept HasLocalDiffusion = HasDiffusionRows<E> || HasDiffusionEntries<E>;

template <class E>
concept HasConstantDrift = requires(const E& equation) {
  { equation.drift() } -> std::convertible_to<PerAxis>;
};

template <class E>
concept HasLocalDrift = requires(const E& equation, const SymbolicPlace& at) {
  { equation.drift(at, 0) } -> std::convertible_to<Symbol>;
};

}  // namespace detail

/// ∂t u = rhs(at), for a struct with
///
///     int dim;
///     auto rhs(const auto& at) const;   // of at.t, at.x(i), at.u, at.gradient(i), at.diffusion, at.drift
///
/// a σ, from the first, the first two, the second or the last of
///
///     Diffusion diffusion() const;
///     auto diffusion(const auto& at, int i) const;          // a factor on row i, of at.t and at.x(j)
///     auto diffusion(const auto& at, int i, int k) const;   // σ_ik, for k below `noises`, or else `dim`
///
/// and optionally
///
///     PerAxis drift() const;                              // of x_i (over x_i, if lognormal), or
///     auto drift(const auto& at, int i) const;
///     double period() const;                              // the solution has this period in every coordinate
///     static constexpr const char* name;                  // what a model is recognised by
///     std::vector<Coefficient> coefficients() const;      // what may vary within a family; may throw on bad values
///
/// Its members run once, on `Symbol`s, when a problem is made of it.
template <class E>
concept Equation = detail::HasDim<E> && detail::HasRhs<E> &&
    (detail::HasConstantDiffusion<E> || detail::HasLocalDiffusion<E>);

}  // namespace heap
