#pragma once

#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>

namespace heap {

HEAP_API Problem::Problem(const RecordedEquation& equation, const Function& initial, const Domain& domain)
    : data_(std::make_shared<const detail::Setting>(equation, detail::Access::data(initial), domain)) {}

HEAP_API Problem Problem::subject_to(const Constraint& constraint) const {
  detail::Setting constrained = *data_;
  constrained.add(detail::Access::data(constraint));
  return Problem(std::make_shared<const detail::Setting>(std::move(constrained)));
}

HEAP_API Problem Problem::with_event(const Event& event) const {
  detail::Setting changed = *data_;
  changed.add({detail::EventData::of(detail::Access::data(event), dim())});
  return Problem(std::make_shared<const detail::Setting>(std::move(changed)));
}

HEAP_API Problem Problem::sampled_by(PointSampler sampler) const {
  detail::require(static_cast<bool>(sampler), "the sampler is an empty function");
  detail::Setting sampled = *data_;
  sampled.own_sampler = std::move(sampler);
  measure(sampled);
  return Problem(std::make_shared<const detail::Setting>(std::move(sampled)));
}

HEAP_API RecordedEquation Problem::equation() const { return data_->equation; }
HEAP_API Function Problem::initial() const { return detail::Access::make<Function>(data_->stated_initial); }
HEAP_API std::vector<double> Problem::spots() const { return data_->spots; }
HEAP_API int Problem::dim() const { return data_->dim; }
HEAP_API double Problem::horizon() const { return data_->horizon; }

HEAP_API Interval Problem::region(int axis) const {
  detail::require_between(axis, 0, dim() - 1, "axis");
  return data_->region[axis];
}

}  // namespace heap
