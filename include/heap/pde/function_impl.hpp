#pragma once

#include <heap/pde/formula_function.hpp>
#include <heap/pde/function.hpp>

#include <memory>

namespace heap {

HEAP_API Function::Function(const std::string& formula, const Definitions& definitions)
    : data_(
          detail::function_of_formula({"formula", formula}, std::make_shared<const detail::Vocabulary>(definitions))) {}

}  // namespace heap
