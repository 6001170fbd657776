#pragma once

#include <heap/expr/formula/definitions.hpp>
#include <heap/expr/symbol.hpp>

#include <memory>
#include <vector>

namespace heap::detail {

/// What a part of a formula stands for: a number, or a vector of values.
struct FormulaValue {
  using Entries = std::vector<FormulaValue>;

  Symbol number{};
  std::shared_ptr<const Entries> entries{};
};

inline FormulaValue vector_of(FormulaValue::Entries entries) {
  return {0, std::make_shared<const FormulaValue::Entries>(std::move(entries))};
}

inline FormulaValue value_of(const Symbol& number) { return {number}; }

template <class Range>
requires requires(const Range& range) { range.begin(); }
FormulaValue value_of(const Range& range) {
  FormulaValue::Entries entries;
  for (const auto& entry : range) entries.push_back(value_of(entry));
  return vector_of(std::move(entries));
}

inline FormulaValue value_of_constant(const FormulaConstant& constant) {
  return std::visit([](const auto& numbers) { return value_of(numbers); }, constant.value);
}

}  // namespace heap::detail
