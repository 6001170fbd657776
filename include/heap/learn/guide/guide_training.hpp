#pragma once

#include <heap/learn/training/train_options.hpp>

#include <functional>

/// A guide is trained on the CPU, whichever backend then uses it.
namespace heap::detail {

/// Gives a model that has only its scope an ansatz and an untrained guide, if that suits the family.
HEAP_API bool add_guide(const Family& family, const TrainOptions& options, Model& model);

/// `clock` started with the call of `train`.
HEAP_API Model train_guide(const Family& family, Model model, const TrainOptions& options,
                           const std::function<double()>& clock);

}  // namespace heap::detail

#if !defined(HEAP_COMPILED)
#include <heap/learn/guide/guide_training_impl.hpp>
#endif
