#pragma once

#include <heap/expr/formula/scope.hpp>
#include <heap/pde/function_data.hpp>

#include <memory>

namespace heap::detail {

inline FunctionData function_of_formula(Source source, std::shared_ptr<const Vocabulary> vocabulary) {
  return FunctionData::recorded(
      [formula = std::make_shared<const ParsedFormula>(std::move(source)), vocabulary = std::move(vocabulary)](
          const Symbols& x, const Symbol& t) { return FormulaScope(*vocabulary, x, t)(*formula); });
}

}  // namespace heap::detail
