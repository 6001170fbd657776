#pragma once

#include <heap/expr/recording.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace heap::detail {

/// Rewrites an event's value for its layer, with t as the last entry.
///
/// The operands of a maximum or a minimum that do not read u are joined first, and kept apart as further outputs, so
/// that the kink is an edge between two values. If u is never negative, max(u, x - K, 0) loses its 0: far from the
/// money u ties with that over a whole region, all of which a soft edge would lift. It refers to the program.
class LayerFormula {
 public:
  LayerFormula(const Program& value, bool is_nonnegative)
      : in_(value),
        u_(value.entries - 1),
        is_nonnegative_(is_nonnegative),
        reads_u_(value.dependents(u_, u_ + 1)),
        recording_({{"unused"}, {"x", u_ - 1}, {"u"}, {"t"}}, any_operands),
        values_(recording_.entries().begin(), recording_.entries().end() - 1) {
    values_[0] = recording_.entries().back();
  }

  HEAP_DIRECTS Program operator()() && {
    for (const ProgramNode& node : in_.nodes) {
      const bool is_extreme = node.operation == Operation::maximum || node.operation == Operation::minimum;
      values_.push_back(is_extreme && reads_u_[values_.size()] != 0
                            ? edge(node)
                            : record_again(node.operation, in_.terms_of(node), node.number, values_));
    }
    outputs_[0] = values_[in_.outputs[0]];
    return recording_.finish(outputs_);
  }

 private:
  static void join(Operation operation, std::optional<Symbol>& extreme, const std::optional<Symbol>& more) {
    if (more) extreme = extreme ? record(operation, *extreme, *more, 0) : *more;
  }

  Symbol edge(const ProgramNode& node) {
    const std::span<const Term> terms = in_.terms_of(node);
    const bool has_floor =
        is_nonnegative_ && node.operation == Operation::maximum && std::ranges::count(terms, u_, &Term::node) > 0;
    std::optional<Symbol> of_u;
    std::optional<Symbol> others;
    for (const Term& term : terms) {
      const bool is_free = reads_u_[term.node] == 0;
      join(node.operation, is_free ? others : of_u,
           is_free && has_floor ? without_floor(term.node) : values_[term.node]);
    }
    if (others) outputs_.push_back(*others);
    join(node.operation, of_u, others);
    return of_u.value_or(0);
  }

  /// A value with the same positive part, or nothing if it has none.
  std::optional<Symbol> without_floor(int value) const {
    const auto is_floor = [&](int v) { return values_[v].is_constant() && values_[v].constant() <= 0; };
    if (is_floor(value)) return std::nullopt;
    double factor = 1;
    for (; value >= in_.entries; value = in_.terms_of(in_.node(value))[0].node) {
      const ProgramNode& node = in_.node(value);
      if (node.operation != Operation::linear || node.count != 1 || node.number != 0) break;
      if (in_.terms_of(node)[0].weight <= 0) break;
      factor *= in_.terms_of(node)[0].weight;
    }
    if (value < in_.entries || in_.node(value).operation != Operation::maximum) return factor * values_[value];
    std::optional<Symbol> greatest;
    for (const Term& term : in_.terms_of(in_.node(value))) {
      if (!is_floor(term.node)) join(Operation::maximum, greatest, factor * values_[term.node]);
    }
    return greatest;
  }

  const Program& in_;
  int u_;  // its entry
  bool is_nonnegative_;
  std::vector<char> reads_u_;
  Recording recording_;
  std::vector<Symbol> values_;
  std::vector<Symbol> outputs_ = std::vector<Symbol>(1);
};

}  // namespace heap::detail
