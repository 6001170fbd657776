#pragma once

#include <heap/pde/equation/equation_checks.hpp>
#include <heap/pde/setting.hpp>

#include <memory>
#include <typeinfo>
#include <utility>

namespace heap {

/// When and where the answer is wanted.
struct Domain {
  double horizon = 0;
  Region region{-1, 1};
};

namespace detail {

template <Equation E>
Dynamics::Parts dynamics_of(const std::shared_ptr<const E>& owner) {
  using F = Formula<E>;
  using V = Dynamics::V;
  Dynamics::Parts parts{.noises = owner->dim};
  if constexpr (HasConstantDiffusion<E>) parts.diffusion = Access::data(Diffusion(owner->diffusion()));
  if constexpr (HasConstantDrift<E>) parts.drift = owner->drift();
  if constexpr (HasLocalDiffusion<F>) {
    if constexpr (requires { owner->noises != 0; }) parts.noises = owner->noises != 0 ? owner->noises : owner->dim;
    parts.varying = HasDiffusionRows<F> ? Varying::rows : Varying::entries;
    parts.local_sigma = [owner, columns = parts.noises](const Place<V>& at, Rows<V> out) {
      fill_local_sigma<F>(*owner, at, columns, out);
    };
  }
  if constexpr (HasLocalDrift<F>) {
    parts.local_drift = [owner](const Place<V>& at, Rows<V> out) {
      for (int i = 0; i < at.dim; ++i) out.set(i, static_cast<const F&>(*owner).drift(at, i));
    };
  }
  return parts;
}

/// The setting shares the equation, and so keeps it alive for every kernel that borrows it.
template <Equation E>
Setting setting_of(const std::shared_ptr<const E>& owner, Function initial, const Domain& domain) {
  Setting setting;
  require_between(owner->dim, 1, max_dimension, "dim");
  setting.dim = owner->dim;
  setting.name = typeid(E).name();
  if constexpr (requires { E::name; }) setting.name = owner->name;
  if constexpr (HasCoefficients<E>) setting.equation_coefficients = owner->coefficients();
  for (const auto& [name, value] : setting.equation_coefficients) require_finite(value, name);
  if constexpr (HasPeriod<E>) setting.period = owner->period();
  setting.horizon = domain.horizon;
  setting.region = domain.region;
  setting.initial = std::move(initial);
  Dynamics::Parts parts = dynamics_of(owner);
  check_indices<Formula<E>>(*owner, setting.dim, parts.noises);
  setting.complete(std::move(parts));
  setting.rhs = [owner, dynamics = setting.dynamics](const PointState<Packet<double>>& at) {
    return rate_of(static_cast<const Formula<E>&>(*owner), at, dynamics->constant_drift());
  };
  return setting;
}

}  // namespace detail

/// ∂t u = F[u] from u(·, 0) = initial, under any number of constraints. `E` is an `Equation`; it is checked here rather
/// than constrained, so that the error says what is missing.
template <class E>
class Problem {
  static_assert(detail::check_equation<E>());

 public:
  Problem(const E& equation, Function initial, const Domain& domain) : equation_(std::make_shared<const E>(equation)) {
    if constexpr (Equation<E>) data_ = detail::setting_of(equation_, std::move(initial), domain);
  }

  /// A copy of the problem with one more constraint.
  [[nodiscard]] Problem subject_to(const Constraint& constraint) const {
    Problem constrained = *this;
    constrained.data_.add(detail::Access::data(constraint));
    return constrained;
  }

  /// A copy of the problem that holds the equation at these points, rather than along its drift and diffusion.
  [[nodiscard]] Problem sampled_by(PointSampler sampler) const {
    detail::require(static_cast<bool>(sampler), "the sampler is an empty function");
    Problem sampled = *this;
    sampled.data_.own_sampler = std::move(sampler);
    measure(sampled.data_);
    return sampled;
  }

  const E& equation() const { return *equation_; }
  const Function& initial() const { return data_.initial; }
  int dim() const { return data_.dim; }
  double horizon() const { return data_.horizon; }

  Interval region(int axis) const {
    detail::require_between(axis, 0, dim() - 1, "axis");
    return data_.region[axis];
  }

 private:
  friend detail::Access;
  std::shared_ptr<const E> equation_;
  detail::Setting data_;
};

}  // namespace heap
