#pragma once

#include <heap/ansatz/form.hpp>
#include <heap/ansatz/formula/sweeps.hpp>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace heap::detail {

inline constexpr int max_formula_parameters = 1 << 20;

/// Lays out the parameters of a formula ansatz, and finds its roots.
///
/// Neighbouring units with the same operands are a layer, whose rows of J are outer products: a block of its own,
/// [operands + 1, units] with the offsets last. Block 0 has the clock, and then the weights and the offset of each unit
/// that is not worth a block.
struct SweepPlan {
  Program program;
  std::vector<SweepNode> nodes{};
  std::vector<SweepNode> steps{};
  std::vector<SweepTerm> terms{};
  std::vector<TermNumbers<double>> term_numbers{};
  std::vector<SweepLink> links{};
  std::vector<int> edge_roots{};
  std::vector<Crossing> crossings{};
  std::vector<FactorBlock> blocks{};

  HEAP_DIRECTS explicit SweepPlan(Program given) : program(std::move(given)) {
    for (int i = 0; i <= dim(); ++i) nodes.push_back({i, Operation::constant, 0, 0, i < dim() ? i : no_root, 0, -1});
    for (const ProgramNode& node : program.nodes) {
      nodes.push_back({static_cast<int>(nodes.size()), node.operation, node.first, node.count, root_of(node), 0, -1});
      const bool is_extreme = node.operation == Operation::maximum || node.operation == Operation::minimum;
      require(!is_extreme || node.count > 1, "a maximum or a minimum needs two operands");
    }
    place_parameters();
    const std::vector<char> is_folded = rescalings();
    fold_into_terms(is_folded);
    link(needed_roots());
    for (int value = program.entries; value < program.size(); value += std::max(nodes[value].width, 1)) {
      if (is_folded[value] == 0) steps.push_back(nodes[value]);
    }
  }

  int dim() const { return program.entries - 1; }

  /// Calls visit(id, k, parameter) for each weight of each unit, and last for its offset. The id is the unit's number.
  template <class Visit>
  void for_each_parameter(const Visit& visit) const {
    for (int value = program.entries; value < program.size(); value += std::max(nodes[value].width, 1)) {
      const SweepNode& node = nodes[value];
      const int stride = std::max(node.width, 1);
      for (int j = 0; node.operation == Operation::unit && j < stride; ++j) {
        const int first = node.width > 0 ? blocks[node.place].offset + j : node.place;
        for (int k = 0; k <= node.count; ++k) visit(program.node(value + j).number, k, first + k * stride);
      }
    }
  }

 private:
  std::span<SweepTerm> terms_of(int value) { return std::span(terms).subspan(nodes[value].first, nodes[value].count); }
  static int root_of(const SweepTerm& term) { return term.root; }

  int root_of(const ProgramNode& node) const {
    if (node.operation == Operation::less || node.operation == Operation::less_or_equal) return no_root;
    int root = no_root;
    for (const Term& term : program.terms_of(node)) {
      const int own = nodes[term.node].root;
      if (own != no_root && root != no_root && own != root) return static_cast<int>(nodes.size());
      root = std::max(root, own);
    }
    return root;
  }

  void place_parameters() {
    Index all = 0;
    int lone = 1;
    std::vector<int> layers;
    for (int value = program.entries; value < program.size(); value += std::max(nodes[value].width, 1)) {
      if (nodes[value].operation != Operation::unit) continue;
      const auto joins = [&](int other) {
        return other < program.size() && nodes[other].operation == Operation::unit &&
               std::ranges::equal(program.terms_of(program.node(value)), program.terms_of(program.node(other)));
      };
      int width = 1;
      while (joins(value + width)) ++width;
      const Index inputs = nodes[value].count + 1;
      const bool is_layer = inputs * width > 2 * (inputs + width);
      all += is_layer ? inputs * width : inputs;
      require(all < max_formula_parameters, "the ansatz has more than ", max_formula_parameters, " parameters");
      nodes[value].width = is_layer ? width : 0;
      nodes[value].place = is_layer ? static_cast<int>(layers.size()) + 1 : std::exchange(lone, lone + inputs);
      if (is_layer) layers.push_back(value);
    }
    append_block(blocks, lone, 1);
    for (const int value : layers) append_block(blocks, nodes[value].count + 1, nodes[value].width);
  }

  /// The values that only rescale another. An input is centred in a step of its own, as its distance from zero would
  /// cost digits, and the operands of a maximum are compared with it to the last bit.
  std::vector<char> rescalings() const {
    std::vector<char> found(program.size());
    for (const SweepNode& node : nodes) {
      found[node.value] =
          node.operation == Operation::linear && node.count == 1 && program.terms[node.first].node >= program.entries
              ? 1
              : 0;
      const bool compares = node.operation == Operation::maximum || node.operation == Operation::minimum;
      for (int k = 0; compares && k < node.count; ++k) found[program.terms[node.first + k].node] = 0;
    }
    for (const int output : program.outputs) found[output] = 0;
    return found;
  }

  void fold_into_terms(const std::vector<char>& is_folded) {
    for (const Term& term : program.terms) {
      int operand = term.node;
      TermNumbers<double> numbers{1, 0, term.weight};
      while (is_folded[operand] != 0) {
        const Term& inner = program.terms[nodes[operand].first];
        numbers.shift += numbers.scale * program.node(operand).number;
        numbers.scale *= inner.weight;
        operand = inner.node;
      }
      terms.push_back({operand, nodes[operand].root, -1});
      term_numbers.push_back(numbers);
    }
  }

  static bool is_curved(Operation operation) {
    return operation == Operation::multiply || operation == Operation::chain || operation == Operation::divide ||
           operation == Operation::power || (operation > Operation::abs && operation < Operation::unit);
  }

  /// Those under a curved operation on the way to u, and all that they are made of.
  std::vector<char> needed_roots() {
    std::vector<char> leads_to_u(program.size());
    std::vector<char> needed(program.size());
    leads_to_u[program.outputs[0]] = 1;
    for (int value = program.size() - 1; value >= program.entries; --value) {
      const SweepNode& node = nodes[value];
      if (leads_to_u[value] == 0) continue;
      const auto moves = [&](const SweepTerm& term) { return root_of(term) != no_root; };
      const bool scales = node.operation == Operation::multiply && !std::ranges::all_of(terms_of(value), moves);
      const bool curves = is_curved(node.operation) && !scales && node.root != no_root;
      if (curves && node.operation == Operation::log_sum_exp) needed[node.root] = 1;
      for (const SweepTerm& term : terms_of(value)) {
        leads_to_u[term.operand] = 1;
        if (moves(term) && (curves || needed[value] != 0)) needed[root_of(term)] = 1;
      }
      if (curves && node.root == value && node.operation != Operation::log_sum_exp) {
        nodes[value].place = static_cast<int>(crossings.size());
        crossings.push_back({root_of(terms_of(value)[0]), root_of(terms_of(value)[1])});
      }
    }
    return needed;
  }

  void link(const std::vector<char>& needed) {
    for (int value = program.entries; value < program.size(); value += std::max(nodes[value].width, 1)) {
      const int width = nodes[value].width;
      if (std::count(needed.data() + value, needed.data() + value + std::max(width, 1), 1) == 0) continue;
      const int first = static_cast<int>(edge_roots.size());
      std::map<int, int> edges;  // by root; a layer has one for each operand, as each has its own weights
      for (const SweepTerm& term : terms_of(value)) {
        if (width == 0 && root_of(term) != no_root) edges[root_of(term)] = 0;
      }
      for (auto& [root, edge] : edges) {
        edge = static_cast<int>(edge_roots.size());
        edge_roots.push_back(root);
      }
      for (SweepTerm& term : terms_of(value)) {
        if (root_of(term) != no_root)
          term.edge = width > 0 ? static_cast<int>(edge_roots.size()) : edges[root_of(term)];
        if (width > 0) edge_roots.push_back(std::max(root_of(term), 0));
      }
      const int count = static_cast<int>(edge_roots.size()) - first;
      bool reads_axes = count >= dim();
      for (int i = 0; reads_axes && i < dim(); ++i) reads_axes = edge_roots[first + i] == i;
      links.push_back({value, width, nodes[value].place, first, count, reads_axes});
    }
  }
};

}  // namespace heap::detail
