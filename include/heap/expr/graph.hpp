#pragma once

#include <heap/expr/program.hpp>

#include <bit>
#include <cstdint>
#include <vector>

namespace heap::detail {

/// A program that is being recorded. A node that it already has is found again rather than added, so a subexpression
/// that is written twice is computed once.
class Graph {
 public:
  /// One that is `as_written` shares and drops nothing, so that its form does not depend on its numbers.
  enum Style { folded, as_written };

  Graph(std::vector<Input> inputs, Index most_operands, Style style = folded)
      : program_(program_with(std::move(inputs))), most_operands_(most_operands), style_(style), table_(256, -1) {}

  bool folds() const { return style_ == folded; }

  const Program& program() const { return program_; }

  /// The number of the value.
  HEAP_SHARED int add(Operation operation, std::span<const Term> terms, double number = 0) {
    if (!folds()) return program_.append(operation, terms, number);
    int& entry = find(operation, terms, number);
    if (entry >= 0) return entry;
    require(std::ssize(program_.terms) + std::ssize(terms) <= most_operands_,
            "too many operations: together they may have at most ", most_operands_, " operands");
    const int value = entry = program_.append(operation, terms, number);
    if (2 * program_.nodes.size() > table_.size()) grow();
    return value;
  }

  /// What is not finite becomes a division by zero, so that any file can hold the program.
  HEAP_SHARED int constant(double number) {
    if (std::isfinite(number)) return add(Operation::constant, {}, number);
    const Term terms[] = {{add(Operation::constant, {}, std::isnan(number) ? 0 : std::copysign(1.0, number))},
                          {add(Operation::constant, {}, 0)}};
    return add(Operation::divide, terms);
  }

 private:
  int& find(Operation operation, std::span<const Term> terms, double number) {
    auto hash = static_cast<std::uint64_t>(operation);
    const auto mix = [&](std::uint64_t bits) { hash = std::rotl((hash ^ bits) * 0x9E3779B97F4A7C15U, 29); };
    mix(std::bit_cast<std::uint64_t>(number));
    for (const Term& term : terms) {
      mix(term.node);
      mix(std::bit_cast<std::uint64_t>(term.weight));
    }
    mix(hash >> 32);
    for (;; ++hash) {
      int& entry = table_[hash & (table_.size() - 1)];
      if (entry < 0) return entry;
      const ProgramNode& node = program_.node(entry);
      const std::span<const Term> own = program_.terms_of(node);
      if (node.operation == operation && node.number == number &&
          std::equal(own.begin(), own.end(), terms.begin(), terms.end())) {
        return entry;
      }
    }
  }

  void grow() {
    table_.assign(4 * table_.size(), -1);
    for (int value = program_.entries; value < program_.size(); ++value) {
      const ProgramNode& node = program_.node(value);
      find(node.operation, program_.terms_of(node), node.number) = value;
    }
  }

  Program program_;
  Index most_operands_;
  Style style_;
  std::vector<int> table_;  // open addressing, at most half full
};

}  // namespace heap::detail
