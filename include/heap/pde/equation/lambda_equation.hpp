#pragma once

#include <heap/pde/equation/equation.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace heap {
namespace detail {

struct ConstantSigma {};

/// What `heap::equation` returns.
template <class Rhs, class Drift = PerAxis, class Sigma = ConstantSigma>
struct LambdaEquation {
  int dim;
  Diffusion constant_sigma;
  Rhs rhs_function;
  Drift drift_function{};
  Sigma sigma_function{};
  int noises = 0;
  double period_length = 0;

  /// One number or one for each axis, or a function of (at, i).
  template <class Other = PerAxis>
  [[nodiscard]] auto with_drift(Other other) const {
    using Stored = std::conditional_t<std::convertible_to<Other, PerAxis>, PerAxis, Other>;
    static_assert(std::same_as<Stored, PerAxis> || std::invocable<const Other&, const SymbolicPlace&, int>,
                  "heap: with_drift takes a number, a vector, or a function of (const auto& at, int i)");
    return LambdaEquation<Rhs, Stored, Sigma>{dim,    constant_sigma, rhs_function, std::move(other), sigma_function,
                                              noises, period_length};
  }
  [[nodiscard]] auto with_drift(std::initializer_list<double> values) const { return with_drift(PerAxis(values)); }

  /// A function of (at, i) that scales row i of the constant σ, or one of (at, i, k) that gives σ_ik, with `columns`
  /// values of k if that is not `dim`.
  template <class Other>
  [[nodiscard]] auto with_diffusion(Other other, int columns = 0) const {
    static_assert(
        std::invocable<const Other&, const SymbolicPlace&, int> ||
            std::invocable<const Other&, const SymbolicPlace&, int, int>,
        "heap: with_diffusion takes a function of (const auto& at, int i) or of (const auto& at, int i, int k)");
    return LambdaEquation<Rhs, Drift, Other>{dim,     constant_sigma, rhs_function, drift_function, std::move(other),
                                             columns, period_length};
  }

  [[nodiscard]] LambdaEquation with_period(double length) const {
    require_positive(length, "period");
    LambdaEquation periodic = *this;
    periodic.period_length = length;
    return periodic;
  }

  double period() const { return period_length; }
  auto rhs(const auto& at) const { return rhs_function(at); }

  Drift drift() const requires std::same_as<Drift, PerAxis> { return drift_function; }
  template <class At>
  requires std::invocable<const Drift&, const At&, int>
  auto drift(const At& at, int i) const { return drift_function(at, i); }

  const Diffusion& diffusion() const { return constant_sigma; }
  template <class At, class... Indices>
  requires std::invocable<const Sigma&, const At&, Indices...>
  auto diffusion(const At& at, Indices... indices) const { return sigma_function(at, indices...); }
};

}  // namespace detail

/// ∂t u = rhs(at), from a generic lambda. Continue with `with_drift`, `with_diffusion` or `with_period`.
///
///     heap::equation(100, heap::isotropic(1), [](const auto& at) { return at.diffusion + at.u * (1 - at.u); })
template <class Rhs>
auto equation(int dim, const Diffusion& diffusion, Rhs rhs) {
  static_assert(std::invocable<const Rhs&, const detail::SymbolicState&>,
                "heap: rhs must be a function of one argument, such as [](const auto& at) { return at.diffusion; }");
  return detail::LambdaEquation<Rhs>{dim, diffusion, std::move(rhs)};
}

}  // namespace heap
