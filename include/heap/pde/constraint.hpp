#pragma once

#include <heap/core/error.hpp>
#include <heap/pde/access.hpp>
#include <heap/pde/initial.hpp>
#include <heap/pde/region.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace heap {

namespace detail {

/// weight · ∂/∂x_a ∂/∂x_b …, over no, one or two axes.
struct FormTerm {
  double weight;
  std::vector<int> axes;
};

struct Restriction {
  int axis;
  Interval interval;
};

/// On the rate:  H[∂t u] ≥ level + growth H[u] − curvature H[Δu].   On the state:  H[u] ≥ level + field(x).
struct ConstraintData {
  std::string name{};
  bool on_rate = false;
  std::vector<FormTerm> form{{1, {}}};
  double level = 0;
  double growth = 0;
  double curvature = 0;
  Function field{};
  bool field_is_initial = false;
  std::vector<Restriction> subdomain{};

  /// Whether it bounds the value or rate at the very points where the equation is sampled.
  bool is_pointwise() const { return subdomain.empty() && form.size() == 1 && form[0].axes.empty(); }

  /// The name, with the form and subdomain where they are the user's. Equal signatures give equal stencils.
  std::string signature() const {
    std::string text = name;
    for (const FormTerm& term : name == "at_least" ? form : std::vector<FormTerm>{}) {
      text += concat(term.weight < 0 ? " " : " +", term.weight, " u");
      for (const int axis : term.axes) text += concat("_", axis);
    }
    for (const auto& [axis, interval] : subdomain) {
      text += concat(" on x[", axis, "] in [", interval.lower, ", ", interval.upper, "]");
    }
    return text;
  }
};

}  // namespace detail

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

/// A linear inequality on the solution or its rate of change, made by the functions below.
class Constraint {
 public:
  /// The same constraint, holding only where x[axis] lies in `interval`, whose ends may be infinite. Calls chain.
  Constraint on(int axis, Interval interval) const {
    Constraint restricted = *this;
    std::vector<detail::Restriction>& subdomain = restricted.data_.subdomain;
    const auto earlier =
        std::find_if(subdomain.begin(), subdomain.end(), [&](const auto& r) { return r.axis == axis; });
    if (earlier != subdomain.end()) {
      interval = {std::max(interval.lower, earlier->interval.lower), std::min(interval.upper, earlier->interval.upper)};
      subdomain.erase(earlier);
    }
    detail::require(interval.lower <= interval.upper && interval.lower < HUGE_VAL && interval.upper > -HUGE_VAL,
                    "the interval on axis ", axis, " is empty: [", interval.lower, ", ", interval.upper, "]");
    subdomain.push_back({axis, interval});
    return restricted;
  }

 private:
  friend detail::Access;
  explicit Constraint(detail::ConstraintData data) : data_(std::move(data)) {
    detail::require_finite(data_.level, data_.name + ": the limit");
    detail::require_finite(data_.growth, data_.name + ": the rate");
    detail::require_finite(data_.curvature, data_.name + ": the curvature");
  }
  detail::ConstraintData data_;
};

namespace detail {
inline Constraint constraint(ConstraintData data) { return Access::make<Constraint>(std::move(data)); }
}  // namespace detail

/// ∂t u ≤ limit
inline Constraint rate_at_most(double limit) {
  return detail::constraint({.name = "rate_max", .on_rate = true, .form = {{-1, {}}}, .level = -limit});
}

/// ∂t u ≥ limit
inline Constraint rate_at_least(double limit) {
  return detail::constraint({.name = "rate_min", .on_rate = true, .level = limit});
}

/// ∂t u ≥ rate · u − curvature Σ ∂ii u: the paper's T1 without curvature, and T2 with it.
inline Constraint theta_floor(double rate, double curvature = 0) {
  return detail::constraint({.name = "theta_floor", .on_rate = true, .growth = rate, .curvature = curvature});
}

/// u ≥ g, the initial condition: the right to exercise early.
inline Constraint obstacle() { return detail::constraint({.name = "obstacle", .field_is_initial = true}); }

/// H[u] ≥ level
inline Constraint at_least(const LinearForm& form, double level) {
  return detail::constraint({.name = "at_least", .form = detail::Access::data(form), .level = level});
}

/// H[u](x) ≥ level(x)
inline Constraint at_least(const LinearForm& form, Function level) {
  detail::require(static_cast<bool>(level), "at_least: level is an empty function");
  return detail::constraint({.name = "at_least", .form = detail::Access::data(form), .field = std::move(level)});
}

}  // namespace heap
