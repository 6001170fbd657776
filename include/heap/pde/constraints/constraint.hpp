#pragma once

#include <heap/pde/constraints/terms.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace heap {

/// A linear condition on the solution or its rate of change, made by the functions below.
class Constraint {
 public:
  /// The same constraint, holding only where x[axis] lies in `interval`, whose ends may be infinite. Calls chain.
  [[nodiscard]] Constraint on(int axis, Interval interval) const {
    detail::require(!data_.on_faces(), data_.name, " holds on whole faces: choose them with on_face or on_faces");
    Constraint restricted = *this;
    const bool is_left = restricted.data_.narrow(axis, interval);
    const Interval left = restricted.data_.subdomain.back().interval;
    detail::require(is_left, "the interval on axis ", axis, " is empty: [", left.lower, ", ", left.upper, "]");
    return restricted;
  }

  /// A boundary condition on one face of the region. Chained calls add faces.
  [[nodiscard]] Constraint on_face(int axis, Side side) const {
    detail::require(data_.on_faces(), "on_face applies to dirichlet and neumann, not to ", data_.name);
    Constraint chosen = *this;
    auto& subject = std::get<detail::OnFaces>(chosen.data_.subject);
    subject.takes_other_faces = false;
    const detail::Face face{axis, side};
    if (std::count(subject.faces.begin(), subject.faces.end(), face) == 0) subject.faces.push_back(face);
    return chosen;
  }

  /// Likewise on both faces across `axis`.
  [[nodiscard]] Constraint on_faces(int axis) const { return on_face(axis, Side::lower).on_face(axis, Side::upper); }

 private:
  friend detail::Access;
  explicit Constraint(detail::ConstraintData data) : data_(std::move(data)) {
    detail::require_finite(data_.level, data_.name + ": the limit");
    detail::require_finite(data_.growth(), data_.name + ": the rate");
    detail::require_finite(data_.curvature(), data_.name + ": the curvature");
  }
  detail::ConstraintData data_;
};

namespace detail {

enum class Relation { at_least, at_most, equal };

inline Constraint constraint(ConstraintData data) { return Access::make<Constraint>(std::move(data)); }

HEAP_SHARED inline Constraint constraint(const char* name, Subject subject, Relation relation, const Level& level) {
  return constraint({.name = name,
                     .subject = std::move(subject),
                     .sign = relation == Relation::at_most ? -1.0 : 1.0,
                     .is_equality = relation == Relation::equal,
                     .level = Access::data(level).number,
                     .field = Access::data(level).field});
}

inline OnState on_state(const LinearForm& form) { return {Access::data(form)}; }

}  // namespace detail

/// H[u] ≥ level
inline Constraint at_least(const LinearForm& form, const Level& level) {
  return detail::constraint("at_least", detail::on_state(form), detail::Relation::at_least, level);
}

/// H[u] ≤ level
inline Constraint at_most(const LinearForm& form, const Level& level) {
  return detail::constraint("at_most", detail::on_state(form), detail::Relation::at_most, level);
}

/// H[u] = level
inline Constraint equal_to(const LinearForm& form, const Level& level) {
  return detail::constraint("equal_to", detail::on_state(form), detail::Relation::equal, level);
}

/// The same for u itself. With a function for its level, an obstacle from below or from above.
inline Constraint at_least(const Level& level) { return at_least(identity(), level); }
inline Constraint at_most(const Level& level) { return at_most(identity(), level); }
inline Constraint equal_to(const Level& level) { return equal_to(identity(), level); }

/// u ≥ g, the initial condition: the right to exercise early.
inline Constraint obstacle() { return detail::constraint({.name = "obstacle", .follows_initial = true}); }

/// ∂u/∂x[axis] ≥ 0
inline Constraint increasing(int axis) {
  return detail::constraint("increasing", detail::on_state(derivative(axis)), detail::Relation::at_least, 0);
}

/// ∂u/∂x[axis] ≤ 0
inline Constraint decreasing(int axis) {
  return detail::constraint("decreasing", detail::on_state(derivative(axis)), detail::Relation::at_most, 0);
}

/// ∂t u ≥ limit
inline Constraint rate_at_least(const Level& limit) {
  return detail::constraint("rate_min", detail::OnRate{}, detail::Relation::at_least, limit);
}

/// ∂t u ≤ limit
inline Constraint rate_at_most(const Level& limit) {
  return detail::constraint("rate_max", detail::OnRate{}, detail::Relation::at_most, limit);
}

/// ∂t u = level
inline Constraint rate_equal_to(const Level& level) {
  return detail::constraint("rate_equal", detail::OnRate{}, detail::Relation::equal, level);
}

/// ∂t u ≥ rate · u − curvature Σ ∂ii u: the paper's T1 without curvature, and T2 with it.
inline Constraint theta_floor(double rate, double curvature = 0) {
  return detail::constraint({.name = "theta_floor", .subject = detail::OnTheta{rate, curvature}});
}

/// Bounds on an integral, such as `equal_to(integral(), 1)` for a unit mass.
inline Constraint at_least(const Integral& integral, double level) {
  return detail::constraint("integral_min", detail::Access::data(integral), detail::Relation::at_least, level);
}
inline Constraint at_most(const Integral& integral, double level) {
  return detail::constraint("integral_max", detail::Access::data(integral), detail::Relation::at_most, level);
}
inline Constraint equal_to(const Integral& integral, double level) {
  return detail::constraint("integral_equal", detail::Access::data(integral), detail::Relation::equal, level);
}

/// The integral keeps the value that it has for the initial condition.
inline Constraint conserved(const Integral& integral) {
  return detail::constraint(
      {.name = "conserved", .subject = detail::Access::data(integral), .is_equality = true, .follows_initial = true});
}

/// u = level on the faces of the region: those chosen by `on_face` and `on_faces`, or else all that no other condition
/// chooses. A face with a condition becomes a boundary of the problem.
inline Constraint dirichlet(const Level& level) {
  return detail::constraint("dirichlet", detail::OnFaces{}, detail::Relation::equal, level);
}

/// The outward derivative of u equals `level` on the faces, chosen likewise.
inline Constraint neumann(const Level& level) {
  return detail::constraint("neumann", detail::OnFaces{.is_flux = true}, detail::Relation::equal, level);
}

}  // namespace heap
