#pragma once

#include <heap/pde/constraints/constraint.hpp>
#include <heap/pde/equation/recorded_equation.hpp>
#include <heap/pde/events/event.hpp>
#include <heap/pde/sampling/draws.hpp>

#include <memory>

namespace heap {

namespace detail {
struct Setting;
}

/// ∂t u = F[u] from u(·, 0) = initial, under any number of constraints. It is plain data, and cheap to copy.
class Problem {
 public:
  /// The equation is a struct or a lambda that is an `Equation`, or a `FormulaEquation`.
  HEAP_API Problem(const RecordedEquation& equation, const Function& initial, const Domain& domain);

  /// A copy of the problem with one more constraint.
  [[nodiscard]] HEAP_API Problem subject_to(const Constraint& constraint) const;

  /// A copy of the problem with one more event. Events at the same time act on u in the order in which they were added.
  [[nodiscard]] HEAP_API Problem with_event(const Event& event) const;

  /// A copy of the problem that holds the equation at these points, rather than along its drift and diffusion.
  [[nodiscard]] HEAP_API Problem sampled_by(PointSampler sampler) const;

  HEAP_API RecordedEquation equation() const;
  HEAP_API Function initial() const;
  HEAP_API int dim() const;
  HEAP_API double horizon() const;
  HEAP_API Interval region(int axis) const;

  /// Of a `pricing_problem`; otherwise empty.
  HEAP_API std::vector<double> spots() const;

 private:
  friend detail::Access;

  explicit Problem(std::shared_ptr<const detail::Setting> setting) : data_(std::move(setting)) {}

  std::shared_ptr<const detail::Setting> data_;
};

namespace detail {

inline const Setting& setting_of(const Problem& problem) { return *Access::data(problem); }

}  // namespace detail
}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/pde/problem_impl.hpp>
#endif
