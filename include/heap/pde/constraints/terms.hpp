#pragma once

#include <heap/pde/constraints/data.hpp>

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

/// The value that a constraint holds something to: a number, a function of x, or a function of x and t. Functions are
/// called on the host, like an initial condition, and only for times from 0 to the horizon.
class Level {
 public:
  // NOLINTBEGIN(google-explicit-constructor): each stands wherever a level is asked for
  Level(double number) : data_{.level = number} {}

  template <class F>
  requires std::is_invocable_r_v<double, F&, Point> Level(F of_x) {
    Function function = std::move(of_x);
    detail::require(static_cast<bool>(function), "level is an empty function");
    data_.field = [function = std::move(function)](Point x, double /*t*/) { return function(x); };
  }

  template <class F>
  requires std::is_invocable_r_v<double, F&, Point, double> Level(F of_x_and_t)
      : data_{.field = std::move(of_x_and_t), .field_moves = true} {
    detail::require(static_cast<bool>(data_.field), "level is an empty function");
  }
  // NOLINTEND(google-explicit-constructor)

 private:
  friend detail::Access;
  detail::ConstraintData data_;
};

}  // namespace heap
