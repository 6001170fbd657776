#pragma once

#include <heap/core/access.hpp>
#include <heap/pde/constraints/subjects.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace heap::detail {

struct Restriction {
  int axis;
  Interval interval;
};

/// sign · subject ≥ sign · (level + field(x, t)), or equal to it. Solvers see only such lower bounds: `form`,
/// `bound_at` and their kin have the sign in them.
struct ConstraintData {
  std::string name{};
  Subject subject{};
  double sign = 1;  // −1 for an upper bound
  bool is_equality = false;
  double level = 0;
  FunctionData field{};
  bool field_moves = false;      // it depends on t; set when the constraint joins a problem
  bool follows_initial = false;  // the bound is g, or for an integral that of g
  std::vector<Restriction> subdomain{};

  /// Null if the subject is another.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&subject);
  }

  bool on_state() const { return as<OnState>() != nullptr; }
  bool on_rate() const { return as<OnRate>() != nullptr || as<OnTheta>() != nullptr; }
  bool on_faces() const { return as<OnFaces>() != nullptr; }
  bool is_flux() const { return on_faces() && as<OnFaces>()->is_flux; }
  bool is_dirichlet() const { return on_faces() && !is_flux(); }
  bool is_integral() const { return as<OnIntegral>() != nullptr; }

  double growth() const { return as<OnTheta>() != nullptr ? as<OnTheta>()->rate : 0; }
  double curvature() const { return as<OnTheta>() != nullptr ? as<OnTheta>()->curvature : 0; }
  std::span<const Face> faces() const { return on_faces() ? std::span(as<OnFaces>()->faces) : std::span<const Face>(); }

  /// Null unless it is an integral with one.
  const FunctionData* weight() const {
    return is_integral() && as<OnIntegral>()->weight ? &as<OnIntegral>()->weight : nullptr;
  }

  HEAP_SHARED std::vector<FormTerm> form() const {
    std::vector<FormTerm> terms = on_state() ? as<OnState>()->form : OnState{}.form;
    for (FormTerm& term : terms) term.weight *= sign;
    return terms;
  }

  /// The weight of the form's first term.
  double factor() const { return sign * (on_state() ? as<OnState>()->form[0].weight : 1); }

  /// Whether it bounds u or ∂t u at each point of its subdomain on its own.
  bool is_local() const {
    return on_rate() || (on_state() && as<OnState>()->form.size() == 1 && as<OnState>()->form[0].axes.empty());
  }

  /// Whether paths can follow what it does to the solution.
  bool is_followed() const { return on_faces() || (is_local() && curvature() == 0); }

  /// Whether, besides being local, it is one fixed inequality that holds everywhere.
  bool is_pointwise() const { return is_local() && subdomain.empty() && !is_equality && !field_moves; }

  bool covers(Point x) const {
    return std::all_of(subdomain.begin(), subdomain.end(), [&](const Restriction& r) {
      return x[r.axis] >= r.interval.lower && x[r.axis] <= r.interval.upper;
    });
  }

  /// A level need not be defined outside its subdomain, so there it is read at the nearest point within.
  HEAP_SHARED void move_inside(PointSet& points) const {
    for (const auto& [axis, range] : subdomain) {
      for (double& x : std::span(points.row(axis), points.pitch())) x = std::clamp(x, range.lower, range.upper);
    }
  }

  /// Gives the field's values at the points its sign, and refuses any that is not finite.
  HEAP_SHARED void orient(std::span<double> values, const PointSet& points, double t) const {
    for (Index p = 0; p < points.count; ++p) {
      require(std::isfinite(values[p] *= sign), name, ": the bound is not finite at t = ", t,
              " and a point with x[0] = ", points.row(0)[p]);
    }
  }

  HEAP_SHARED std::vector<double> unchecked_field_at(const PointSet& points, double t) const {
    if (!field) return std::vector<double>(points.pitch());
    if (subdomain.empty()) return field(points, t);
    PointSet inside = points;
    move_inside(inside);
    return field(inside, t);
  }

  HEAP_SHARED std::vector<double> field_at(const PointSet& points, double t) const {
    std::vector<double> values = unchecked_field_at(points, t);
    orient(values, points, t);
    return values;
  }

  std::vector<double> bound_at(const PointSet& points, double t) const {
    std::vector<double> bounds = field_at(points, t);
    for (Index p = 0; p < points.count; ++p) bounds[p] += sign * level;
    return bounds;
  }

  /// The field `lead` later, to first order, without reading it outside the run.
  std::vector<double> field_ahead(const PointSet& points, double t, double lead, double horizon) const {
    std::vector<double> values = field_at(points, t);
    if (!field_moves || lead == 0) return values;
    const double before = std::max(t - 1e-4 * horizon, 0.0);
    const double after = std::min(t + 1e-4 * horizon, horizon);
    const std::vector<double> earlier = field_at(points, before);
    const std::vector<double> later = field_at(points, after);
    for (Index p = 0; p < points.count; ++p) values[p] += (later[p] - earlier[p]) * lead / (after - before);
    return values;
  }

  /// Narrows the subdomain, and tells whether any of it is left.
  bool narrow(int axis, Interval interval) {
    const auto same_axis = [&](const Restriction& r) { return r.axis == axis; };
    if (const auto earlier = std::find_if(subdomain.begin(), subdomain.end(), same_axis); earlier != subdomain.end()) {
      interval = {std::max(interval.lower, earlier->interval.lower), std::min(interval.upper, earlier->interval.upper)};
      subdomain.erase(earlier);
    }
    subdomain.push_back({axis, interval});
    return interval.lower <= interval.upper && interval.lower < HUGE_VAL && interval.upper > -HUGE_VAL;
  }

  std::string subdomain_in_words() const {
    std::string text;
    for (const auto& [axis, interval] : subdomain) {
      text += concat(" on x[", axis, "] in [", interval.lower, ", ", interval.upper, "]");
    }
    return text;
  }

  /// The name, with all of the form that is the user's. Equal signatures give equal stencils. Models store it.
  HEAP_SHARED std::string signature() const {
    std::string text = name;
    for (std::size_t k = 0; on_state() && !follows_initial && k < as<OnState>()->form.size(); ++k) {
      const FormTerm& term = as<OnState>()->form[k];
      text += concat(term.weight < 0 ? " " : " +", term.weight, " u");
      for (const int axis : term.axes) text += concat("_", axis);
    }
    text += subdomain_in_words();
    for (const Face& face : faces()) text += as<OnFaces>()->takes_other_faces ? "" : " on " + face.name();
    return field_moves ? text + " in time" : text;
  }
};

}  // namespace heap::detail
