#pragma once

#include <heap/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>

namespace heap {

/// The coordinates of one point.
using Point = std::span<const double>;
/// A function of position. It is called on the host, from one thread at a time. A `Solution` keeps a copy
/// for its report, so capture by value what may not live as long.
using Function = std::function<double(Point)>;

namespace detail {

inline double total(Point x) { return std::accumulate(x.begin(), x.end(), 0.0); }
inline double average(Point x) { return total(x) / static_cast<double>(x.size()); }

inline double greatest_of(Point x) { return *std::max_element(x.begin(), x.end()); }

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

}  // namespace detail

/// amplitude Π sin πx_i over the first `axes` coordinates, or over all of them for 0.
inline Function sine_product(double amplitude, int axes = 0) {
  detail::require_finite(amplitude, "amplitude");
  detail::require(axes >= 0, "axes must not be negative, got ", axes);
  return [=](Point x) {
    detail::require(axes <= std::ssize(x), "axes is ", axes, ", but the problem has ", x.size(), " dimensions");
    double product = amplitude;
    for (const double coordinate : axes == 0 ? x : x.first(axes)) product *= std::sin(std::numbers::pi * coordinate);
    return product;
  };
}

/// 1 / (1 + exp(−shift − mean x))
inline Function logistic(double shift) {
  detail::require_finite(shift, "shift");
  return [=](Point x) { return 1 / (1 + std::exp(-shift - detail::average(x))); };
}

/// offset + amplitude sin(Σx / √d)
inline Function sine_wave(double offset, double amplitude = 1) {
  detail::require_finite(offset, "offset");
  detail::require_finite(amplitude, "amplitude");
  return [=](Point x) { return offset + amplitude * std::sin(detail::total(x) / std::sqrt(x.size())); };
}

/// k min x_i
inline Function min_asset(double k = 1) {
  detail::require_finite(k, "k");
  return [=](Point x) { return k * *std::min_element(x.begin(), x.end()); };
}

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

}  // namespace heap
