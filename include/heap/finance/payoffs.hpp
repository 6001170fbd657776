#pragma once

#include <heap/pde/function.hpp>

#include <utility>
#include <vector>

namespace heap {
namespace detail {

/// log Π x_i, where the product itself may be out of range.
inline Symbol log_product(const Symbols& x) {
  Symbol total = 0;
  for (const Symbol& price : x) total += log(price);
  return total;
}

inline Symbol arithmetic_mean(const Symbols& x) { return sum(x) / x.size(); }
inline Symbol geometric_mean(const Symbols& x) { return exp(log_product(x) / x.size()); }
inline Symbol greatest_of(const Symbols& x) { return max(x); }
inline Symbol smallest_of(const Symbols& x) { return min(x); }

/// (sign (underlying − strike))⁺
template <SymbolFunction Underlying>
Function payoff(Underlying underlying, double sign, double strike) {
  require_finite(strike, "strike");
  return [=](const Symbols& x) { return max(sign * (underlying(x) - strike), 0); };
}

/// The same on `combine` of the weighted prices.
inline Function weighted_payoff(Symbol (*combine)(const Symbols&), std::vector<double> weights, double sign,
                                double strike) {
  for (const double weight : weights) require_finite(weight, "each of weights");
  const auto basket = [combine, weights = std::move(weights)](const Symbols& x) {
    require(std::ssize(weights) == x.size(), "weights has ", weights.size(), " entries, but there are ", x.size(),
            " assets");
    std::vector<Symbol> weighted(x.begin(), x.end());
    for (int i = 0; i < x.size(); ++i) weighted[i] *= weights[i];
    return combine({weighted.data(), x.size(), "x"});
  };
  return payoff(basket, sign, strike);
}

}  // namespace detail

/// A call and a put on the mean: (mean x_i − strike)⁺ and (strike − mean x_i)⁺.
inline Function basket_call(double strike) { return detail::payoff(detail::arithmetic_mean, 1, strike); }
inline Function basket_put(double strike) { return detail::payoff(detail::arithmetic_mean, -1, strike); }

/// On Σ weights_i x_i. Weights may be negative.
inline Function basket_call(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(sum, std::move(weights), 1, strike);
}
inline Function basket_put(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(sum, std::move(weights), -1, strike);
}

/// On the geometric mean.
inline Function geometric_call(double strike) { return detail::payoff(detail::geometric_mean, 1, strike); }
inline Function geometric_put(double strike) { return detail::payoff(detail::geometric_mean, -1, strike); }

/// On max x_i.
inline Function max_call(double strike) { return detail::payoff(detail::greatest_of, 1, strike); }
inline Function max_put(double strike) { return detail::payoff(detail::greatest_of, -1, strike); }

/// On min x_i.
inline Function min_call(double strike) { return detail::payoff(detail::smallest_of, 1, strike); }
inline Function min_put(double strike) { return detail::payoff(detail::smallest_of, -1, strike); }

/// On max weights_i x_i and on min weights_i x_i. With 1 / spot for each, that is the best or the worst performance.
inline Function max_call(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(detail::greatest_of, std::move(weights), 1, strike);
}
inline Function max_put(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(detail::greatest_of, std::move(weights), -1, strike);
}
inline Function min_call(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(detail::smallest_of, std::move(weights), 1, strike);
}
inline Function min_put(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(detail::smallest_of, std::move(weights), -1, strike);
}

/// Pays the cash where the condition holds, as in `digital("min(x) > 80", 10)`.
inline Function digital(const Function& when, double cash = 1) {
  detail::require(detail::Access::data(when).is_recorded(), "when must be a formula or a function of heap::Symbols");
  detail::require_finite(cash, "cash");
  return detail::Access::make<Function>(detail::FunctionData::recorded(
      [when, cash](const Symbols& x, const Symbol& t) { return select(detail::Access::data(when)(x, t), cash, 0); }));
}

/// (strike − Π x_i)⁺
inline Function product_put(double strike) {
  return detail::payoff([](const Symbols& x) { return exp(detail::log_product(x)); }, -1, strike);
}

/// (x_0 − x_1 − strike)⁺ on two assets. A strike of 0 is the option to exchange them.
inline Function spread_call(double strike) {
  const auto spread = [](const Symbols& x) {
    detail::require(x.size() == 2, "spread_call is for 2 assets, not ", x.size());
    return x[0] - x[1];
  };
  return detail::payoff(spread, 1, strike);
}

}  // namespace heap
