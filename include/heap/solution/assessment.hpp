#pragma once

#include <heap/core/linkage.hpp>
#include <heap/design/shortage.hpp>
#include <heap/evolve/run.hpp>

/// What the solver asks about a pass, to decide on another. Both are defined in assessment_impl.hpp.
namespace heap::detail {

HEAP_API double estimated_error(const Run& run, double negligible);

/// Of a run with adaptive steps, each of at least `points` points.
HEAP_API Shortage shortage_of(const Run& run, Index points);

}  // namespace heap::detail
