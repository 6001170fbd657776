#pragma once

#include <heap/core/random.hpp>
#include <heap/pde/setting.hpp>

#include <cstdint>
#include <vector>

namespace heap::detail {

/// Every number in the initial condition and in the constraints' levels. The functions are recorded as they are
/// written, so two that differ only in their numbers have one form, even if one of those is 0 or 1.
struct StatedNumbers {
  std::uint64_t form = 0;  // 0 if there is a callback
  std::vector<double> values{};

  HEAP_DIRECTS static StatedNumbers of(const Setting& setting) {
    std::vector<const FunctionData*> functions{&setting.stated_initial};
    for (const ConstraintData& constraint : setting.constraints) {
      if (constraint.field && !constraint.follows_initial) functions.push_back(&constraint.field);
    }
    Graph graph(place_inputs(setting.dim), any_operands, Graph::as_written);
    std::vector<Symbol> x;
    for (int i = 1; i <= setting.dim; ++i) x.emplace_back(graph, i);
    for (const FunctionData* function : functions) {
      if (!function->is_recorded()) return {};
      (*function)({x.data(), setting.dim, "x"}, Symbol(graph, 0)).value_in(graph);
    }
    StatedNumbers stated{1};
    for (const ProgramNode& node : graph.program().nodes) {
      stated.form = 31 * stated.form + static_cast<std::uint64_t>(node.operation);
      if (node.operation <= Operation::linear) stated.values.push_back(node.number);
      for (const Term& term : graph.program().terms_of(node)) {
        stated.form = split_key(stated.form, term.node);
        if (node.operation == Operation::linear) stated.values.push_back(term.weight);
      }
    }
    stated.form |= 1U;
    return stated;
  }
};

}  // namespace heap::detail
