#pragma once

#include <heap/core/access.hpp>
#include <heap/core/error.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/region.hpp>

#include <algorithm>
#include <functional>
#include <string>

#include <vector>

namespace heap {

/// One of the two faces of a box across an axis.
enum class Side { lower, upper };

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

struct Face {
  int axis;
  Side side;

  bool operator==(const Face&) const = default;
  double outward() const { return side == Side::upper ? 1 : -1; }
  double end_of(const Interval& interval) const { return side == Side::upper ? interval.upper : interval.lower; }
};

struct IntegralSupport;

using TimeField = std::function<double(Point, double)>;

/// What a constraint bounds by level + field(x, t).
enum class Subject {
  state,       // H[u]
  rate,        // H[∂t u] − growth H[u] + curvature H[Δu]
  integral,    // ∫ H[u] weight dx
  face_value,  // u on faces of the region
  face_flux,   // its outward derivative there
};

/// subject ≥ level + field(x, t), or equal to it. An upper bound has its form, level and field negated.
struct ConstraintData {
  std::string name{};
  Subject subject = Subject::state;
  std::vector<FormTerm> form{{1, {}}};
  double sign = 1;  // −1 if it was stated as an upper bound
  bool is_equality = false;
  double level = 0;
  double growth = 0;
  double curvature = 0;
  TimeField field{};
  bool field_moves = false;                  // it depends on t
  bool follows_initial = false;              // the bound is g, or for an integral that of g
  Function weight{};                         // of an integral; none means 1
  const IntegralSupport* support = nullptr;  // likewise
  std::vector<Restriction> subdomain{};
  std::vector<Face> faces{};
  bool takes_other_faces = false;  // `faces` are those that no other condition names
  bool replaces_period = false;

  bool on_rate() const { return subject == Subject::rate; }
  bool on_faces() const { return subject == Subject::face_value || subject == Subject::face_flux; }
  bool is_integral() const { return subject == Subject::integral; }

  /// Whether it bounds u or ∂t u at each point of its subdomain on its own.
  bool is_local() const { return !on_faces() && !is_integral() && form.size() == 1 && form[0].axes.empty(); }

  /// Whether, besides, it is one fixed inequality that holds everywhere.
  bool is_pointwise() const { return is_local() && subdomain.empty() && !is_equality && !field_moves; }

  bool covers(Point x) const {
    return std::all_of(subdomain.begin(), subdomain.end(), [&](const Restriction& r) {
      return x[r.axis] >= r.interval.lower && x[r.axis] <= r.interval.upper;
    });
  }

  /// The field, checked.
  double field_at(Point x, double t) const {
    const double value = field ? field(x, t) : 0;
    require(std::isfinite(value), name, ": the bound is not finite at t = ", t, " and a point with x[0] = ", x[0]);
    return value;
  }

  double bound_at(Point x, double t) const { return level + field_at(x, t); }

  /// The field `lead` later, to first order, without reading it outside the run.
  double field_ahead(Point x, double t, double lead, double horizon) const {
    if (!field_moves || lead == 0) return field_at(x, t);
    const double before = std::max(t - 1e-4 * horizon, 0.0);
    const double after = std::min(t + 1e-4 * horizon, horizon);
    const double change = field_at(x, after) - field_at(x, before);
    return field_at(x, t) + change * lead / (after - before);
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

  /// The name, with all of the form that is the user's. Equal signatures give equal stencils. Models store it.
  std::string signature() const {
    std::string text = name;
    if (name == "at_least" || name == "at_most" || name == "equal_to" || name == "increasing" || name == "decreasing") {
      for (const FormTerm& term : form) {
        text += concat(term.weight * sign < 0 ? " " : " +", term.weight * sign, " u");
        for (const int axis : term.axes) text += concat("_", axis);
      }
    }
    for (const auto& [axis, interval] : subdomain) {
      text += concat(" on x[", axis, "] in [", interval.lower, ", ", interval.upper, "]");
    }
    for (const Face& face : takes_other_faces ? std::vector<Face>{} : faces) text += " on " + name_of(face);
    return field_moves ? text + " in time" : text;
  }

  static std::string name_of(const Face& face) {
    return concat(face.side == Side::lower ? "the lower" : "the upper", " face of x[", face.axis, "]");
  }
};

}  // namespace detail
}  // namespace heap
