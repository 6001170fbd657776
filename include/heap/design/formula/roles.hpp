#pragma once

#include <heap/design/formula/anatomy.hpp>
#include <heap/design/tuning.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace heap::detail {

/// What becomes of each value of the initial condition's program in the ansatz.
///
/// A *kink* is made soft. A value is *guarded* if its sign must not change, as under a logarithm, a root or a division.
/// The last kinks, if they are few, are the *sites* that the network modulates, and what depends on one is *late*: it
/// is recorded after the network, which reads the others.
class Roles {
 public:
  /// With `stays_positive`, the result itself is guarded.
  HEAP_DIRECTS Roles(const Anatomy& g, bool logarithmic, bool stays_positive, bool has_network)
      : g_(g), logarithmic_(logarithmic), guarded_(g.size()), late_(g.size()) {
    for (int v = 0; v < g.size(); ++v) {
      if (g.operation(v) == Operation::less_or_equal) ordered_.emplace(g.operand(v, 0), g.operand(v, 1));
    }
    guarded_[g.program().outputs[0]] = stays_positive ? 1 : 0;
    std::vector<char> before_a_kink(g.size());
    for (int v = g.size() - 1; v >= g.program().entries; --v) {
      guard_operands(v);
      kinks_ += is_kink(v) ? 1 : 0;
      is_smooth_ = is_smooth_ && !stays_hard(v);
      if (is_kink(v) && before_a_kink[v] == 0) sites_.push_back(v);
      for (const Term& term : g.terms(v)) {
        if (before_a_kink[v] != 0 || is_kink(v)) before_a_kink[term.node] = 1;
      }
    }
    const bool are_unique = std::ranges::all_of(sites_, [&](int site) { return g.is_unique(site); });
    if (sites_.size() > tuning::most_sites || !are_unique || !has_network) sites_.clear();
    for (const int site : sites_) late_[site] = 1;
    late_ = g.program().dependents(std::move(late_));
  }

  bool is_guarded(int value) const { return guarded_[value] != 0; }
  bool is_late(int value) const { return late_[value] != 0; }
  const std::vector<int>& sites() const { return sites_; }
  int kinks() const { return kinks_; }
  /// Whether no kink or jump is left. One would never diffuse, and no sample would show that.
  bool is_smooth() const { return is_smooth_; }

  bool is_comparison(int value) const {
    return g_.operation(value) == Operation::less || g_.operation(value) == Operation::less_or_equal;
  }
  bool is_pool(int value) const { return is_extreme(value) && g_.terms(value).size() > 2; }

  /// A soft minimum lies below the hard one, so only in logarithms does a guarded one keep its sign.
  bool is_kink(int value) const {
    if (g_.operation(value) == Operation::minimum && is_guarded(value)) return compares_prices(value);
    return is_extreme(value) || is_comparison(value) || g_.operation(value) == Operation::abs;
  }

  /// Whether a kink is taken in logarithms: its operands are all positive, and diffuse so or must stay so.
  bool compares_prices(int kink) const {
    const auto is_price = [&](const Term& term) { return g_[term.node].sign == Sign::positive; };
    const bool wants = logarithmic_ || (g_.operation(kink) == Operation::minimum && is_guarded(kink));
    return wants && g_.terms(kink).size() > 1 && std::ranges::all_of(g_.terms(kink), is_price);
  }

  /// The two values that a kink lies between, the one that makes a comparison true first. −1 stands for zero.
  std::pair<int, int> sides(int kink) const {
    if (g_.terms(kink).size() == 1) return {g_.operand(kink, 0), -1};
    const std::size_t upper = is_comparison(kink) ? 1 : 0;
    return {g_.operand(kink, upper), g_.operand(kink, 1 - upper)};
  }

  /// The difference of the sides, if they are not prices but it is a price less another, as a basket less its strike.
  HEAP_DIRECTS std::optional<Combination> price_difference(int kink) const {
    if (!logarithmic_ || is_pool(kink) || compares_prices(kink)) return std::nullopt;
    const Combination gap = g_.difference(sides(kink).first, sides(kink).second);
    bool above = gap.offset > 0;
    bool below = gap.offset < 0;
    for (const auto& [term, weight] : gap.weights) {
      if (g_[term].sign != Sign::positive) return std::nullopt;
      (weight > 0 ? above : below) = true;
    }
    return above && below ? std::optional(gap) : std::nullopt;
  }

 private:
  bool is_extreme(int value) const {
    return g_.operation(value) == Operation::maximum || g_.operation(value) == Operation::minimum;
  }

  /// A test for equality, which is two comparisons, holds where soft ones would only give it a quarter.
  bool stays_hard(int value) const {
    switch (g_.operation(value)) {
      case Operation::minimum:
        return !is_kink(value);
      case Operation::select:
        return !g_[g_.operand(value, 0)].is_indicator;
      case Operation::less_or_equal:
        return ordered_.contains({g_.operand(value, 1), g_.operand(value, 0)});
      case Operation::sqrt:
      case Operation::power:
        return g_.is_square(g_.operand(value, 0));
      default:
        return false;
    }
  }

  void guard_operands(int value) {
    const Operation operation = g_.operation(value);
    const std::span<const Term> terms = g_.terms(value);
    const bool passes_sign = operation <= Operation::divide && !g_.is_square(value) && is_guarded(value);
    const bool takes_logarithms = is_kink(value) && compares_prices(value);
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const bool needs_sign = operation == Operation::log || operation == Operation::sqrt ||
                              (operation == Operation::power && k == 0) || (operation == Operation::divide && k == 1);
      if (needs_sign || takes_logarithms || passes_sign) guarded_[terms[k].node] = 1;
    }
    if (const auto gap = is_kink(value) ? price_difference(value) : std::nullopt) {
      for (const auto& [term, weight] : gap->weights) guarded_[term] = 1;
    }
  }

  const Anatomy& g_;
  bool logarithmic_;
  std::set<std::pair<int, int>> ordered_;  // the operands of each ≤
  std::vector<char> guarded_;
  std::vector<char> late_;
  std::vector<int> sites_;
  int kinks_ = 0;
  bool is_smooth_ = true;
};

}  // namespace heap::detail
