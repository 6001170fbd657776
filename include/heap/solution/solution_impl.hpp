#pragma once

#include <heap/design/effort.hpp>
#include <heap/solution/assessment_impl.hpp>
#include <heap/solution/diagnostics.hpp>
#include <heap/solution/known_values.hpp>
#include <heap/solution/solution.hpp>
#include <heap/solution/solved_run.hpp>
#include <heap/solution/surface_impl.hpp>

namespace heap {

namespace detail {

HEAP_API bool is_european(const Problem& problem) { return is_european(setting_of(problem)); }

HEAP_API bool float_suffices(const Problem& problem, const SolveOptions& options) {
  const Setting& setting = setting_of(problem);
  return is_moderate(options) && options.method == Method::gram && setting.constraints.empty() &&
         setting.timetable.empty() && setting.period == 0;
}

}  // namespace detail

HEAP_API int Solution::dim() const { return data_->coverage().dim(); }
HEAP_API double Solution::horizon() const { return data_->horizon(); }
HEAP_API bool Solution::has_field() const { return data_->has_field(); }
HEAP_API void Solution::solve_field(const std::function<void(double)>& progress) const { data_->solve_field(progress); }

HEAP_API Interval Solution::region(int axis) const {
  detail::require_between(axis, 0, dim() - 1, "axis");
  return {data_->coverage().lower[axis], data_->coverage().upper[axis]};
}

HEAP_API std::optional<Problem> Solution::problem() const {
  if (data_->request().setting == nullptr) return std::nullopt;
  return detail::Access::make<Problem>(data_->request().setting);
}

HEAP_API Violation Solution::violation(const Constraint& constraint) const {
  detail::require(
      data_->run().setting != nullptr,
      "violation needs the problem, which a file of format 1 lacks; report().violations has those measured");
  detail::Setting checked = *data_->run().setting;
  checked.constraints.clear();
  checked.add(detail::Access::data(constraint));
  return data_->inspect([&](const detail::Run& run) { return measure_violation(run, checked.constraints[0]); });
}

HEAP_API double Solution::share_to_go(Time t) const {
  const double time = t.value_or(horizon());
  detail::require_between(time, 0, horizon(), "t");
  return time < horizon() ? 1 - time / horizon() : 0;
}

HEAP_API std::optional<std::string> Solution::warning_at(Point x, Time t) const {
  return data_->coverage().warning_at(one_point(x), share_to_go(t), data_->request().setting.get());
}

HEAP_API std::vector<Index> Solution::far_points(Points points, Time t) const {
  data_->coverage().require_points(points);
  return data_->coverage().far_points(points, share_to_go(t), data_->request().setting.get());
}

HEAP_API bool Solution::is_defined_at(Point x) const { return !data_->coverage().beyond_walls(one_point(x)); }

HEAP_API std::vector<double> Solution::evaluate(Quantity quantity, Points points, Time t) const {
  const auto lock = data_->guard_callbacks();
  return detail::KnownValues(*data_, t.value_or(horizon()))(quantity, points);
}

HEAP_API std::optional<Report> Solution::report_so_far() const {
  if (has_field()) return report();
  return data_->sketch() != nullptr ? Solution(data_->sketch()).report_so_far() : std::nullopt;
}

HEAP_API const Report& Solution::measured_report() const { return data_->report(detail::make_report); }

}  // namespace heap
