#pragma once

#include <heap/learn/family.hpp>
#include <heap/learn/training/train_options.hpp>

namespace heap {

/// Trains an operator for a family of problems; `solve(problem, model)` then serves any member. Throws `InputError`
/// for bad input, and `RunError` if no operator was found whose solutions stay finite.
template <Backend B = Cpu>
Model train(const Family& family, const TrainOptions& options = {});

/// Throws `InputError`, which names the difference, unless this is the family that the model was trained for. `train`
/// asks that of a model to resume.
HEAP_API void require_trained_for(const Model& model, const Family& family);

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/learn/train_impl.hpp>
#include <heap/learn/training/recipe_impl.hpp>
#endif
