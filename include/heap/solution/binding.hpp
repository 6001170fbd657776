#pragma once

#include <heap/core/linkage.hpp>
#include <heap/pde/absent_callback.hpp>
#include <heap/solution/solved_run.hpp>

#include <functional>
#include <vector>

namespace heap::detail {

/// Where an inequality on u, its derivatives or its rate binds in a run.
struct Binding {
  std::function<std::vector<double>(double t, const PointSet&)> at;  // 1 or 0 for each point
  std::function<double(double t, const Sampler<double>&)> share;     // of the points that the sampler draws
};

/// Others hold everywhere or at no one place, or have lost their callback.
inline bool can_bind(const ConstraintData& constraint) {
  return !constraint.is_equality && !constraint.is_integral() && !is_absent(constraint.field);
}

/// It refers to both arguments.
HEAP_API Binding binding_of(const Run& run, const ConstraintData& constraint);

}  // namespace heap::detail

#if !defined(HEAP_COMPILED)
#include <heap/solution/binding_impl.hpp>
#endif
