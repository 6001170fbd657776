#pragma once

#include <heap/learn/train.hpp>
#include <heap/learn/training/recipe.hpp>

namespace heap {

HEAP_API void require_trained_for(const Model& model, const Family& family) {
  detail::validate(model);
  detail::require_same_family(model, family);
}

}  // namespace heap
