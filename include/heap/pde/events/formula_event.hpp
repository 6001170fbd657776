#pragma once

#include <heap/expr/formula/scope.hpp>
#include <heap/expr/symbol.hpp>

#include <memory>
#include <utility>

namespace heap::detail {

inline auto event_value_of(Source source, std::shared_ptr<const Vocabulary> vocabulary) {
  return [formula = std::make_shared<const ParsedFormula>(std::move(source)), vocabulary = std::move(vocabulary)](
             const Symbol& u, const Symbols& x, const Symbol& t) {
    FormulaScope scope(*vocabulary, x, t);
    scope.bind("u", {u});
    return scope(*formula);
  };
}

inline auto event_move_of(Source source, std::shared_ptr<const Vocabulary> vocabulary) {
  return [formula = std::make_shared<const ParsedFormula>(std::move(source)), vocabulary = std::move(vocabulary)](
             const Symbols& x, const Symbol& t) {
    return FormulaScope(*vocabulary, x, t).on_each_axis(*formula, x.size());
  };
}

}  // namespace heap::detail
