#pragma once

#include <heap/expr/program.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// Keeps of a program what the outputs need, and joins each run of sums, maxima or minima into one node.
class Simplifier {
 public:
  Simplifier(const Program& program, std::vector<int> outputs)
      : in_(program), outputs_(std::move(outputs)), uses_(program.size()) {}

  HEAP_SHARED Program operator()() && {
    for (const int output : outputs_) uses_[output] += 2;
    for (int value = in_.size() - 1; value >= in_.entries; --value) {
      for (const Term& term : in_.terms_of(in_.node(value))) uses_[term.node] += uses_[value] > 0 ? 1 : 0;
    }
    std::vector<char> needed(in_.size());
    for (const int output : outputs_) needed[output] = 1;
    std::vector<Term> terms;
    for (int value = in_.size() - 1; value >= in_.entries; --value) {
      if (needed[value] == 0) continue;
      gather(value, terms);
      for (const Term& term : terms) needed[term.node] = 1;
    }

    Program out = program_with(in_.inputs);
    std::vector<int> renamed(in_.size());
    for (int value = 0; value < in_.size(); ++value) {
      renamed[value] = value;
      if (value < in_.entries || needed[value] == 0) continue;
      const double number = gather(value, terms);
      for (Term& term : terms) term.node = renamed[term.node];
      renamed[value] = out.append(in_.node(value).operation, terms, number);
    }
    for (const int output : outputs_) out.outputs.push_back(renamed[output]);
    return out;
  }

 private:
  /// Whether the terms of an operand can stand in its place. A factor is never spread over a sum, which would lose the
  /// digits of c (x − m). A long sum joins only at the head of another, as `total += …` builds it: sums of sums would
  /// otherwise need all their terms at once.
  bool absorbs(const ProgramNode& parent, const Term& term, bool at_head) const {
    if (term.node < in_.entries || !is_reduction(parent.operation)) return false;
    const ProgramNode& child = in_.node(term.node);
    if (child.operation != parent.operation) return false;
    if (child.count == 1 && child.number == 0) return std::isnormal(term.weight * in_.terms[child.first].weight);
    return uses_[term.node] == 1 && std::abs(term.weight) == 1 && (at_head || child.count <= 2) &&
           std::abs(child.number) < 1e290;
  }

  /// The terms of a value, with those that it absorbs. Returns its number.
  double gather(int value, std::vector<Term>& terms) {
    const ProgramNode& root = in_.node(value);
    double number = 0;
    terms.clear();
    // Depth first from the right, without recursion, as a run may be millions long.
    for (stack_ = {{{value, 1}, true}}; !stack_.empty();) {
      const auto [term, opens] = stack_.back();
      stack_.pop_back();
      if (!opens) {
        terms.push_back(term);
        continue;
      }
      const ProgramNode& node = in_.node(term.node);
      number += term.weight * node.number;
      const bool is_own = term.node == value || uses_[term.node] == 1;  // or copies of copies would multiply
      for (int k = 0; k < node.count; ++k) {
        const Term operand{in_.terms[node.first + k].node, in_.terms[node.first + k].weight * term.weight};
        stack_.push_back({operand, is_own && absorbs(root, operand, k == 0)});
      }
    }
    std::reverse(terms.begin(), terms.end());
    return number;
  }

  struct Pending {
    Term term;
    bool opens;
  };

  const Program& in_;
  std::vector<int> outputs_;
  std::vector<int> uses_;
  std::vector<Pending> stack_;
};

}  // namespace heap::detail
