#pragma once

#include <heap/pde/constraints/data.hpp>
#include <heap/pde/function.hpp>

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

/// The two sides of a constraint: what is bounded, and by what.
namespace heap {

/// A linear operator H with constant coefficients, such as `identity() - 2 * derivative(0)`.
class LinearForm {
 public:
  friend LinearForm operator+(LinearForm a, const LinearForm& b) {
    a.data_.insert(a.data_.end(), b.data_.begin(), b.data_.end());
    return a;
  }
  friend LinearForm operator*(double factor, LinearForm form) {
    detail::require_finite(factor, "the factor of a linear form");
    for (detail::FormTerm& term : form.data_) term.weight *= factor;
    return form;
  }
  friend LinearForm operator-(const LinearForm& form) { return -1 * form; }
  friend LinearForm operator-(const LinearForm& a, const LinearForm& b) { return a + -b; }

 private:
  friend detail::Access;
  explicit LinearForm(std::vector<int> axes) : data_{{1, std::move(axes)}} {}
  std::vector<detail::FormTerm> data_;
};

inline LinearForm identity() { return detail::Access::make<LinearForm>(std::vector<int>{}); }
inline LinearForm derivative(int axis) { return detail::Access::make<LinearForm>(std::vector<int>{axis}); }
inline LinearForm derivative(int first, int second) {
  return detail::Access::make<LinearForm>(std::vector<int>{first, second});
}

/// An integral of u over the problem's domain, made by `integral`.
class Integral {
 private:
  friend detail::Access;

  explicit Integral(detail::FunctionData weight) : data_{std::move(weight)} {}

  detail::OnIntegral data_;
};

/// ∫ u dx
inline Integral integral() { return detail::Access::make<Integral>(detail::FunctionData{}); }

/// ∫ weight(x) u dx
inline Integral integral(const Function& weight) {
  detail::require(static_cast<bool>(weight), "integral: weight is an empty function");
  return detail::Access::make<Integral>(detail::Access::data(weight));
}

/// The value that a constraint holds something to: a number, a `Function`, whose formula may read t, or a function of
/// `(Point, double t)` or of `(const Symbols&, const Symbol& t)`. It is read only for times from 0 to the horizon.
class Level {
 public:
  // NOLINTBEGIN(google-explicit-constructor): each stands wherever a level is asked for
  Level(double number) : data_{number} {}

  template <std::convertible_to<Function> F>
  Level(F of_x) : Level(detail::Access::data(Function(std::move(of_x)))) {}

  template <class F>
  requires std::is_invocable_r_v<double, F&, Point, double> Level(F of_x_and_t)
      : Level(callback(std::move(of_x_and_t))) {}

  template <class F>
  requires(!std::is_invocable_v<F&, Point, double> &&
           std::is_invocable_r_v<Symbol, const F&, const Symbols&, const Symbol&>) Level(F of_symbols)
      : Level(detail::FunctionData::recorded(std::move(of_symbols))) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend detail::Access;

  explicit Level(const detail::FunctionData& field) : data_{0, field} {
    detail::require(static_cast<bool>(field), "level is an empty function");
  }

  static detail::FunctionData callback(std::function<double(Point, double)> of_x_and_t) {
    detail::FunctionData field;
    field.of_x_and_t = std::move(of_x_and_t);
    return field;
  }

  struct {
    double number;
    detail::FunctionData field{};
  } data_;
};

}  // namespace heap
