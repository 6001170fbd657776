#pragma once

#include <heap/pde/setting.hpp>

#include <typeinfo>
#include <utility>

namespace heap {

/// When and where the answer is wanted.
struct Domain {
  double horizon = 0;
  Interval region{-1, 1};  // the same in every coordinate; it may be a single point
};

/// ∂t u = F[u] from u(·, 0) = initial, under any number of constraints.
template <Equation E>
class Problem {
 public:
  Problem(const E& equation, Function initial, const Domain& domain) : equation_(equation) {
    // An optional member that cannot be called would otherwise be ignored without a word.
    static_assert(
        !requires { &E::drift; } || requires { equation.drift(); }, "write `double drift() const`");
    static_assert(
        !requires { &E::period; } || requires { equation.period(); }, "write `double period() const`");
    static_assert(
        !requires { &E::coefficients; } || requires { equation.coefficients(); }, "make coefficients() const");
    detail::require_between(equation.dim, 1, detail::max_dimension, "dim");
    data_.dim = equation.dim;
    data_.name = typeid(E).name();
    if constexpr (requires { E::name; }) data_.name = E::name;
    if constexpr (requires { equation.coefficients(); }) data_.equation_coefficients = equation.coefficients();
    for (const auto& [name, value] : data_.equation_coefficients) detail::require_finite(value, name);

    const Diffusion diffusion = equation.diffusion();
    data_.logarithmic = diffusion.is_logarithmic();
    data_.metric = detail::metric_of(diffusion, data_.dim);
    if constexpr (requires { equation.drift(); }) data_.drift = equation.drift();
    if (data_.logarithmic) data_.drift -= square(diffusion.volatility()) / 2;
    if constexpr (requires { equation.period(); }) data_.period = equation.period();

    data_.horizon = domain.horizon;
    data_.region = domain.region;
    data_.initial = std::move(initial);
    data_.rhs = [equation](const detail::PointState<detail::Packet<double>>& at) -> detail::Packet<double> {
      return equation.rhs(at);
    };
    data_.validate();
  }

  /// A copy of the problem with one more constraint.
  [[nodiscard]] Problem subject_to(const Constraint& constraint) const {
    Problem constrained = *this;
    constrained.data_.add(detail::Access::data(constraint));
    return constrained;
  }

  const E& equation() const { return equation_; }
  const Function& initial() const { return data_.initial; }
  int dim() const { return data_.dim; }
  double horizon() const { return data_.horizon; }
  Interval region() const { return data_.region; }

 private:
  friend detail::Access;
  E equation_;
  detail::Setting data_;
};

}  // namespace heap
