#pragma once

#include <heap/ansatz/formula/sweep_plan.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace heap::detail {

/// An ansatz that is built from the problem's own formula; `FormulaDesign` says how. It gives u itself.
struct FormulaForm {
  std::shared_ptr<const SweepPlan> sweeps;

  explicit FormulaForm(Program program) : sweeps(std::make_shared<const SweepPlan>(std::move(program))) {}

  void validate(int dim) const {
    require(sweeps->dim() == dim, "the formula ansatz is for ", sweeps->dim(), " dimensions, not ", dim);
  }

  std::string describe(int /*dim*/) const {
    std::string text = concat("the problem's formula, with ", sweeps->blocks[0].inputs - 1, " free numbers");
    for (std::size_t b = 1; b < sweeps->blocks.size(); ++b) {
      text += concat(b == 1 ? " and layers of " : ", ", sweeps->blocks[b].inputs - 1, "x", sweeps->blocks[b].deltas);
    }
    return text;
  }

  AnsatzTraits traits(int /*dim*/) const { return {.has_clock = true}; }

  std::vector<FactorBlock> blocks(int /*dim*/) const { return sweeps->blocks; }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    const SweepPlan& plan = *sweeps;
    std::vector<double> numbers(plan.program.entries);
    std::vector<TermNumbers<T>> term_numbers;
    for (const ProgramNode& node : plan.program.nodes) numbers.push_back(node.number);
    for (const auto& [scale, shift, weight] : plan.term_numbers)
      term_numbers.push_back({static_cast<T>(scale), static_cast<T>(shift), static_cast<T>(weight)});
    const auto size = [](const auto& list) { return static_cast<int>(list.size()); };
    ref.kind = KernelKind::formula;
    ref.formula = {tables.keep(plan.steps),
                   tables.keep(plan.terms),
                   tables.keep(numbers),
                   tables.keep(term_numbers),
                   tables.keep(plan.links),
                   tables.keep(plan.edge_roots),
                   tables.keep(plan.crossings),
                   size(plan.nodes),
                   size(plan.steps),
                   size(plan.links),
                   size(plan.edge_roots),
                   size(plan.crossings),
                   plan.program.outputs[0],
                   plan.program.outputs[1]};
    int most_inputs = 0;
    for (std::size_t b = 1; b < plan.blocks.size(); ++b) most_inputs = std::max(most_inputs, plan.blocks[b].inputs);
    ref.work_rows = 3 * size(plan.nodes) + size(plan.edge_roots) + size(plan.crossings) + most_inputs;
  }
};

}  // namespace heap::detail
