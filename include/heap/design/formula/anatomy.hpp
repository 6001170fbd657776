#pragma once

#include <heap/expr/program.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace heap::detail {

/// offset + Σ weights[k] · (value or coordinate k)
struct Combination {
  std::map<int, double> weights{};
  double offset = 0;

  static Combination of(int k) { return {{std::pair(k, 1.0)}}; }

  void add(double factor, const Combination& other) {
    for (const auto& [k, weight] : other.weights) weights[k] += factor * weight;
    offset += factor * other.offset;
  }
};

enum class Sign { any, never_negative, positive };

/// What can be read off a program's operations about each of its values, without running it.
class Anatomy {
 public:
  struct Value {
    std::optional<Combination> affine{};  // in the coordinates y, at t = 0
    Sign sign = Sign::any;
    bool is_indicator = false;  // 1 or 0
    bool is_argument = false;   // of something other than a sum
    bool is_curved = false;     // more than a square is applied to it, or to a function of it alone
    int kind = 0;               // the same for values that a permutation of the coordinates exchanges, if that is asked
  };

  /// The program's entries from `first_x` on are the `dim` coordinates x, and its first entry is the time.
  Anatomy(const Program& program, int first_x, int dim, bool logarithmic, bool exchangeable)
      : program_(program), values_(program.size()) {
    values_[0].affine.emplace();
    for (int i = 0; i < dim; ++i) {
      if (logarithmic) values_[first_x + i].sign = Sign::positive;
      if (!logarithmic) values_[first_x + i].affine = Combination::of(i);
    }
    for (int v = program.entries; v < program.size(); ++v) {
      values_[v].affine = affine_of(program.node(v));
      const int axis = program.node(v).operation == Operation::log ? operand(v, 0) - first_x : -1;
      if (logarithmic && axis >= 0 && axis < dim) values_[v].affine = Combination::of(axis);
      values_[v].sign = sign_of(v);
      values_[v].is_indicator = is_indicator(v);
    }
    for (const int output : program.outputs) values_[output].is_argument = true;
    for (int v = program.size() - 1; v >= program.entries; --v) mark_operands(v);
    sort_into_kinds(exchangeable, dim);
  }

  const Program& program() const { return program_; }
  const Value& operator[](int value) const { return values_[value]; }
  int size() const { return program_.size(); }

  /// An entry counts as a constant that has no number.
  Operation operation(int value) const {
    return value < program_.entries ? Operation::constant : program_.node(value).operation;
  }
  std::span<const Term> terms(int value) const {
    return value < program_.entries ? std::span<const Term>() : program_.terms_of(program_.node(value));
  }
  int operand(int value, std::size_t k) const { return terms(value)[k].node; }
  bool is_number(int value) const { return value >= program_.entries && operation(value) == Operation::constant; }

  bool is_square(int value) const {
    return operation(value) == Operation::multiply && operand(value, 0) == operand(value, 1);
  }

  /// A linear form: an affine function of y, to which something is applied.
  bool is_form(int value) const {
    return values_[value].is_argument && values_[value].affine && !values_[value].affine->weights.empty();
  }

  bool is_unique(int value) const { return members_[values_[value].kind] == 1; }

  /// a − b as a combination of values that are not sums. A negative `b` stands for zero.
  Combination difference(int a, int b) const {
    Combination open = Combination::of(a);
    if (b >= 0) open.weights[b] -= 1;
    Combination closed;
    while (!open.weights.empty()) {
      const auto [value, weight] = *open.weights.rbegin();
      open.weights.erase(value);
      if (operation(value) != Operation::linear && !is_number(value)) {
        if (weight != 0) closed.weights[value] = weight;
        continue;
      }
      closed.offset += weight * program_.node(value).number;
      for (const Term& term : terms(value)) open.weights[term.node] += weight * term.weight;
    }
    return closed;
  }

 private:
  std::optional<Combination> affine_of(const ProgramNode& node) const {
    if (node.operation > Operation::linear) return std::nullopt;
    Combination sum{.offset = node.number};
    for (const Term& term : program_.terms_of(node)) {
      if (!values_[term.node].affine) return std::nullopt;
      sum.add(term.weight, *values_[term.node].affine);
    }
    return sum;
  }

  Sign sign_of(int value) const {
    Sign least = Sign::positive;
    Sign most = Sign::any;
    for (const Term& term : terms(value).subspan(operation(value) == Operation::select ? 1 : 0)) {
      const Sign own = term.weight > 0 ? values_[term.node].sign : Sign::any;
      least = std::min(least, own);
      most = std::max(most, own);
    }
    const double number = program_.node(value).number;
    switch (operation(value)) {
      case Operation::constant:
      case Operation::linear:
        return number < 0 || least == Sign::any ? Sign::any
               : number > 0                     ? Sign::positive
                                                : std::max(most, Sign::never_negative);
      case Operation::maximum:
        return most;
      case Operation::multiply:
        return is_square(value) ? std::max(least, Sign::never_negative) : least;
      case Operation::minimum:
      case Operation::select:
      case Operation::divide:
      case Operation::tanh:
      case Operation::erf:
        return least;
      case Operation::power:
        return values_[operand(value, 0)].sign;
      case Operation::exp:
        return Sign::positive;
      case Operation::abs:
      case Operation::sqrt:
        return std::max(least, Sign::never_negative);
      case Operation::less:
      case Operation::less_or_equal:
        return Sign::never_negative;
      default:
        return Sign::any;
    }
  }

  bool is_indicator(int value) const {
    const Operation own = operation(value);
    if (own == Operation::constant) return program_.node(value).number == 0 || program_.node(value).number == 1;
    if (own != Operation::multiply && own != Operation::select)
      return own == Operation::less || own == Operation::less_or_equal;
    return std::ranges::all_of(terms(value), [&](const Term& term) { return values_[term.node].is_indicator; });
  }

  void mark_operands(int value) {
    const Operation own = operation(value);
    const std::span<const Term> all = terms(value);
    const bool of_one = std::ranges::all_of(all, [&](const Term& term) { return term.node == all[0].node; });
    const bool is_cubic =
        own == Operation::multiply && is_square(all[0].node) && (of_one || operand(all[0].node, 0) == all[1].node);
    const bool is_quadratic = own == Operation::linear || (own == Operation::multiply && !is_cubic);
    for (const Term& term : all) {
      values_[term.node].is_argument |=
          !values_[value].affine && (own != Operation::linear || values_[term.node].affine);
      values_[term.node].is_curved |= !is_quadratic || (of_one && values_[value].is_curved);
    }
  }

  void sort_into_kinds(bool exchangeable, int dim) {
    std::map<std::tuple<Operation, double, std::vector<std::pair<int, double>>>, int> known;
    members_.assign(size(), 0);
    for (int v = 0; v < size(); ++v) {
      std::vector<std::pair<int, double>> operands;
      for (const Term& term : terms(v)) operands.emplace_back(values_[term.node].kind, term.weight);
      if (is_reduction(operation(v))) std::sort(operands.begin(), operands.end());
      values_[v].kind = !exchangeable ? v
                        : v < program_.entries
                            ? (v > dim ? v : std::min(v, 1))
                            : known.try_emplace({operation(v), program_.node(v).number, operands}, v).first->second;
      ++members_[values_[v].kind];
    }
  }

  const Program& program_;
  std::vector<Value> values_;
  std::vector<int> members_;  // of each kind
};

}  // namespace heap::detail
