#pragma once

#include <heap/expr/recording.hpp>

#include <numbers>
#include <span>
#include <vector>

/// Exact derivatives of recorded values. A derivative is recorded beside what it is taken of, so it can be taken again,
/// shares that work, and needs nothing of the interpreter but values. At a tie, a maximum or a minimum follows its last
/// operand, so sqrt(max(u, 0)) has the derivative 0 at 0.
namespace heap::detail {

inline Symbol chain(const Symbol& a, const Symbol& b) { return record_product(Operation::chain, a, b); }

/// A node's derivative by one of its operands.
struct Partial {
  int operand;
  Symbol slope;
};

/// Of an operation on one operand `a`, whose value is `f`.
inline Symbol slope_of(Operation operation, const Symbol& a, const Symbol& f) {
  switch (operation) {
    case Operation::abs:
      return (a > 0) - (a < 0);
    case Operation::exp:
      return f;
    case Operation::log:
      return 1 / a;
    case Operation::sqrt:
      return 0.5 / f;
    case Operation::sin:
      return cos(a);
    case Operation::cos:
      return -sin(a);
    case Operation::tanh:
      return 1 - f * f;
    default:
      return 2 * std::numbers::inv_sqrtpi * exp(-(a * a));
  }
}

/// The derivatives of a value by its operands, but for those that are zero everywhere.
HEAP_SHARED inline std::vector<Partial> partials_of(Graph& graph, int value) {
  const ProgramNode node = graph.program().node(value);
  std::vector<Partial> all;
  for (const Term& term : graph.program().terms_of(node)) all.push_back({term.node, term.weight});
  const auto operand = [&](std::size_t k) {
    const int index = all[k].operand;
    const Program& program = graph.program();
    const bool is_constant = index >= program.entries && program.node(index).operation == Operation::constant;
    return is_constant ? Symbol(program.node(index).number) : Symbol(graph, index);
  };
  const Symbol f(graph, value);
  const auto set = [&](std::size_t k, const Symbol& slope) { all[k].slope = slope; };
  switch (node.operation) {
    case Operation::constant:
    case Operation::less:
    case Operation::less_or_equal:
      return {};
    case Operation::linear:
      break;
    case Operation::maximum:
    case Operation::minimum: {
      Symbol unclaimed = 1;
      for (std::size_t k = all.size() - 1; k > 0; --k) {
        set(k, unclaimed * (node.operation == Operation::maximum ? f <= operand(k) : operand(k) <= f));
        unclaimed -= all[k].slope;
      }
      set(0, unclaimed);
      break;
    }
    case Operation::select:
      set(1, select(operand(0), 1, 0));
      set(2, select(operand(0), 0, 1));
      all.erase(all.begin());
      break;
    case Operation::multiply:
    case Operation::chain:
      set(0, operand(1));
      set(1, operand(0));
      break;
    case Operation::divide:
      set(0, 1 / operand(1));
      set(1, -(f * all[0].slope));
      break;
    case Operation::power:
      set(0, chain(operand(1), pow(operand(0), operand(1) - 1)));
      set(1, chain(f, log(operand(0))));
      break;
    default:
      set(0, slope_of(node.operation, operand(0), f));
  }
  return all;
}

/// For each value up to `of`, whether it lies on a path from one of `by` to `of`.
HEAP_SHARED inline std::vector<char> values_between(Graph& graph, std::span<const Symbol> by, int of) {
  const Program& program = graph.program();
  std::vector<char> marked(program.entries);
  for (const Symbol& entry : by) marked[entry.value_in(graph)] = 1;
  const std::vector<char> depends = program.dependents(std::move(marked));
  std::vector<char> between(program.size());
  between[of] = depends[of];
  for (int value = of; value >= program.entries; --value) {
    if (between[value] == 0) continue;
    for (const Term& term : program.terms_of(program.node(value))) between[term.node] = depends[term.node];
  }
  return between;
}

/// The derivative of `of` by each of `by`, which are entries of inputs, in one reverse sweep.
HEAP_SHARED inline std::vector<Symbol> gradient(const Symbol& of, std::span<const Symbol> by) {
  std::vector<Symbol> slopes(by.size());
  if (of.is_constant()) return slopes;
  Graph& graph = *of.graph();
  const int last = of.value_in(graph);
  const std::vector<char> between = values_between(graph, by, last);
  std::vector<LinearSum> adjoints(between.size());
  adjoints[last].add(1, 1);
  for (int value = last; value >= graph.program().entries; --value) {
    if (between[value] == 0) continue;
    const Symbol adjoint = std::move(adjoints[value]).total();
    for (const auto& [operand, slope] : partials_of(graph, value)) {
      if (between[operand] != 0) adjoints[operand].add_product(Operation::chain, slope, adjoint);
    }
  }
  for (std::size_t k = 0; k < by.size(); ++k) slopes[k] = std::move(adjoints[by[k].value_in(graph)]).total();
  return slopes;
}

/// The derivative of `of` as the entries `by` move at the rates `along`, in one forward sweep.
HEAP_SHARED inline Symbol directional_derivative(const Symbol& of, std::span<const Symbol> by,
                                                 std::span<const Symbol> along) {
  if (of.is_constant()) return 0;
  Graph& graph = *of.graph();
  const int last = of.value_in(graph);
  const std::vector<char> between = values_between(graph, by, last);
  std::vector<Symbol> tangents(between.size());
  for (std::size_t k = 0; k < by.size(); ++k) tangents[by[k].value_in(graph)] = along[k];
  for (int value = graph.program().entries; value <= last; ++value) {
    if (between[value] == 0) continue;
    LinearSum tangent;
    for (const auto& [operand, slope] : partials_of(graph, value))
      tangent.add_product(Operation::chain, slope, tangents[operand]);
    tangents[value] = std::move(tangent).total();
  }
  return tangents[last];
}

}  // namespace heap::detail
