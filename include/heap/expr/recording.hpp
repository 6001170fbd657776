#pragma once

#include <heap/expr/simplify.hpp>
#include <heap/expr/symbol.hpp>

#include <limits>
#include <span>
#include <vector>

namespace heap::detail {

/// For what the library derives from a program that has passed the limit.
inline constexpr Index any_operands = std::numeric_limits<int>::max();

/// Runs a user's function on symbols, and makes a program of it:
///
///     Recording recording({{"t"}, {"x", dim}});
///     const Symbols x = recording.input(1);
///     const Program program = recording.finish({exp(-recording.input(0)[0]) * sum(x)});
class Recording {
 public:
  HEAP_SHARED explicit Recording(std::vector<Input> inputs, Index most_operands = max_operands)
      : graph_(std::move(inputs), most_operands) {
    for (int entry = 0; entry < graph_.program().entries; ++entry) entries_.emplace_back(graph_, entry);
  }
  Recording(const Recording&) = delete;  // its symbols point at it
  Recording& operator=(const Recording&) = delete;

  /// Of all inputs, in their order.
  std::span<const Symbol> entries() const { return entries_; }

  Symbols input(int index) const {
    const std::vector<Input>& inputs = graph_.program().inputs;
    int first = 0;
    for (int k = 0; k < index; ++k) first += inputs[k].size;
    return {entries_.data() + first, inputs[index].size, inputs[index].name};
  }

  HEAP_SHARED Program finish(const std::vector<Symbol>& outputs) {
    std::vector<int> values;
    values.reserve(outputs.size());
    for (const Symbol& output : outputs) values.push_back(output.value_in(graph_));
    return Simplifier(graph_.program(), std::move(values))();
  }

 private:
  Graph graph_;
  std::vector<Symbol> entries_;
};

/// One node of a program, with symbols for the values before it.
inline Symbol record_again(Operation operation, std::span<const Term> terms, double number,
                           const std::vector<Symbol>& values) {
  if (operation == Operation::constant) return number;
  if (operation == Operation::linear) {
    LinearSum sum;
    sum.add(1, number);
    for (const Term& term : terms) sum.add(term.weight, values[term.node]);
    return std::move(sum).total();
  }
  const auto at = [&](std::size_t k) { return k < terms.size() ? values[terms[k].node] : Symbol(); };
  if (operation == Operation::multiply || operation == Operation::chain) return record_product(operation, at(0), at(1));
  if (!is_reduction(operation)) return record(operation, at(0), at(1), at(2));
  Symbol extreme = at(0);
  for (std::size_t k = 1; k < terms.size(); ++k) extreme = record(operation, extreme, at(k), 0);
  return extreme;
}

/// The outputs of a program, with `entries` for those of its inputs. This is how one program becomes part of another.
HEAP_SHARED inline std::vector<Symbol> call(const Program& program, std::span<const Symbol> entries) {
  std::vector<Symbol> values(entries.begin(), entries.begin() + program.entries);
  for (const ProgramNode& node : program.nodes) {
    values.push_back(record_again(node.operation, program.terms_of(node), node.number, values));
  }
  std::vector<Symbol> outputs;
  for (const int output : program.outputs) outputs.push_back(values[output]);
  return outputs;
}

}  // namespace heap::detail
