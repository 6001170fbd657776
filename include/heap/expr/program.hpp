#pragma once

#include <heap/core/error.hpp>
#include <heap/expr/operation.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace heap::detail {

/// The most operands that the nodes of a user's program may have together.
inline constexpr Index max_operands = 1 << 22;

/// A named scalar or vector that a program reads.
struct Input {
  const char* name;
  int size = 1;
};

/// An operand. Only a linear node has weights other than 1.
struct Term {
  int node;
  double weight = 1;

  bool operator==(const Term&) const = default;
};

struct ProgramNode {
  Operation operation;
  int first;  // of its terms
  int count;
  double number;  // a constant's value, or a linear node's offset
};

/// A user's mathematics as plain data: an equation's right-hand side, drift or σ, a function of x, or an ansatz.
///
/// Its values are numbered, the entries of the inputs first and then one for each node. A node reads only values before
/// it, and many may read the same one. A linear form, a maximum or a minimum is one node however long it is. All
/// numbers are finite.
struct Program {
  std::vector<Input> inputs{};
  int entries = 0;  // of all inputs
  std::vector<ProgramNode> nodes{};
  std::vector<Term> terms{};
  std::vector<int> outputs{};

  int size() const { return entries + static_cast<int>(nodes.size()); }
  const ProgramNode& node(int value) const { return nodes[value - entries]; }
  std::span<const Term> terms_of(const ProgramNode& node) const {
    return std::span(terms).subspan(node.first, node.count);
  }

  /// Returns the new value's number.
  int append(Operation operation, std::span<const Term> operands, double number) {
    nodes.push_back({operation, static_cast<int>(terms.size()), static_cast<int>(operands.size()), number});
    terms.insert(terms.end(), operands.begin(), operands.end());
    return size() - 1;
  }

  /// For each value, whether it depends on one that is marked.
  std::vector<char> dependents(std::vector<char> marked) const {
    marked.resize(size());
    for (int value = entries; value < size(); ++value) {
      for (const Term& term : terms_of(node(value))) marked[value] |= marked[term.node];
    }
    return marked;
  }

  /// For each value, whether it depends on the entries from `first` up to `end`.
  std::vector<char> dependents(int first, int end) const {
    std::vector<char> marked(end, 1);
    std::fill_n(marked.begin(), first, 0);
    return dependents(std::move(marked));
  }

  bool reads(int first, int end) const {
    const std::vector<char> depends = dependents(first, end);
    return std::any_of(outputs.begin(), outputs.end(), [&](int output) { return depends[output] != 0; });
  }
};

/// A program without nodes.
inline Program program_with(std::vector<Input> inputs) {
  Program program{std::move(inputs)};
  for (const Input& input : program.inputs) program.entries += input.size;
  return program;
}

}  // namespace heap::detail
