#pragma once

#include <heap/pde/models/initial.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

/// log Π x_i, where the product itself may be out of range.
inline double log_product(Point x) {
  double logarithm = 0;
  double product = 1;
  for (const double factor : x) {
    product *= factor;
    if (product > 1e100 || product < 1e-100) {
      logarithm += std::log(product);
      product = 1;
    }
  }
  return logarithm + std::log(product);
}

inline double geometric_mean(Point x) { return std::exp(log_product(x) / static_cast<double>(x.size())); }

/// (sign (underlying − strike))⁺
inline Function payoff(double (*underlying)(Point), double sign, double strike) {
  require_finite(strike, "strike");
  return [=](Point x) { return std::max(sign * (underlying(x) - strike), 0.0); };
}

inline double greatest_of(Point x) { return *std::max_element(x.begin(), x.end()); }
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

/// (max x_i − strike)⁺
inline Function max_call(double strike) { return detail::payoff(detail::greatest_of, 1, strike); }

/// (mean x_i − strike)⁺
inline Function basket_call(double strike) { return detail::payoff(detail::average, 1, strike); }

/// A call and a put on the geometric mean.
inline Function geometric_call(double strike) { return detail::payoff(detail::geometric_mean, 1, strike); }
inline Function geometric_put(double strike) { return detail::payoff(detail::geometric_mean, -1, strike); }

/// (strike − Π x_i)⁺
inline Function product_put(double strike) {
  return detail::payoff([](Point x) { return std::exp(detail::log_product(x)); }, -1, strike);
}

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
inline Function spread_call(double strike) {
  return [call = basket_call(strike, {1, -1})](Point x) {
    detail::require(x.size() == 2, "spread_call is for 2 assets, not ", x.size());
    return call(x);
  };
}

}  // namespace heap
