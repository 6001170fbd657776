#pragma once

#include <heap/pde/initial.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

/// Payoffs beyond those of pde/initial.hpp.
namespace heap {
namespace detail {

inline double smallest_of(Point x) { return *std::min_element(x.begin(), x.end()); }

inline Function weighted_payoff(std::vector<double> weights, double sign, double strike) {
  require_finite(strike, "strike");
  for (const double weight : weights) require_finite(weight, "each of weights");
  return [weights = std::move(weights), sign, strike](Point x) {
    require(weights.size() == x.size(), "weights has ", weights.size(), " entries, but there are ", x.size(),
            " assets");
    return std::max(sign * (std::inner_product(x.begin(), x.end(), weights.begin(), 0.0) - strike), 0.0);
  };
}

}  // namespace detail

/// (strike − mean x_i)⁺
inline Function basket_put(double strike) { return detail::payoff(detail::average, -1, strike); }

/// A call and a put on Σ weights_i x_i. Weights may be negative.
inline Function basket_call(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(std::move(weights), 1, strike);
}
inline Function basket_put(double strike, std::vector<double> weights) {
  return detail::weighted_payoff(std::move(weights), -1, strike);
}

/// (strike − max x_i)⁺
inline Function max_put(double strike) { return detail::payoff(detail::greatest_of, -1, strike); }

/// A call and a put on min x_i.
inline Function min_call(double strike) { return detail::payoff(detail::smallest_of, 1, strike); }
inline Function min_put(double strike) { return detail::payoff(detail::smallest_of, -1, strike); }

/// (x_0 − x_1 − strike)⁺ on two assets. A strike of 0 is the option to exchange them.
inline Function spread_call(double strike) { return basket_call(strike, {1, -1}); }

}  // namespace heap
