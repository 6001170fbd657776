#pragma once

#include <heap/core/random.hpp>
#include <heap/reference/closed_forms.hpp>
#include <heap/reference/estimate.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heap::detail {

/// E min_i exp(centres_i + spread z_i), for independent standard normal z. The trapezoid rule on the minimum's density
/// converges faster than any power of its step.
inline double expected_minimum(const std::vector<double>& centres, double spread) {
  constexpr double step = 0.2;
  constexpr double tail = 7;
  const double least = *std::min_element(centres.begin(), centres.end());
  double mass = 0;
  double moment = 0;
  double survival = 1;
  for (double z = -tail; survival > 1e-13; z += step) {
    double hazard = 0;
    survival = 1;
    for (const double centre : centres) {
      const double own = z + (least - centre) / spread;
      if (own < -tail) continue;
      const double above = normal_cdf(-own);
      survival *= above;
      hazard += std::exp(-own * own / 2) / above;
    }
    mass += survival * hazard;
    moment += survival * hazard * std::exp(least + spread * z);
  }
  return moment / mass;
}

}  // namespace heap::detail

namespace heap::reference {

struct LeastAssetOptions {
  int samples = 2000;
  std::uint64_t seed = 0;
};

/// Black-Scholes from `min_asset(k)` on uncorrelated assets, with or without default risk.
///
/// The undiscounted payoff's expectation m(t, x) is a quadrature. Discounting it by the ordinary equation w' = f(w),
/// with f(u) = −(r + (1 − δ) q(u)) u, is exact without default risk and a first guess with it. One Picard step,
/// u = m + ∫ E f(guess(t − s, X_s)) ds, then corrects the guess by Monte Carlo. The error given is the standard error.
inline Estimate least_asset(const BlackScholes& market, double t, double k, Point x,
                            const LeastAssetOptions& options = {}) {
  detail::require_market(market, x);
  detail::require_positive(t, "t");
  detail::require_positive(k, "k");
  detail::require(market.correlation == 0, "least_asset needs a correlation of 0, got ", market.correlation);
  detail::require_between(options.samples, 2, 1e9, "samples");

  const auto loss = [&](double u) {
    return -(market.rate + (market.default_risk ? std::clamp(0.2 - 0.009 * (u - 50), 0.02, 0.2) / 3 : 0)) * u;
  };
  const auto discounted = [&](double u, double time) {
    constexpr int steps = 64;
    for (int step = 0; step < steps; ++step) u += time / steps * loss(u + time / (2 * steps) * loss(u));
    return u;
  };
  std::vector<double> centres;
  for (const double price : x)
    centres.push_back(std::log(k * price) + (market.drift() - square(market.volatility) / 2) * t);
  const double expected = detail::expected_minimum(centres, market.volatility * std::sqrt(t));
  if (!market.default_risk) return {expected * std::exp(-market.rate * t), 0};

  detail::Random random{options.seed};
  detail::SampleMean correction;
  for (int sample = 0; sample < options.samples; ++sample) {
    const double elapsed = t * random.uniform();
    std::vector<double> moved = centres;
    for (double& centre : moved) centre += market.volatility * std::sqrt(elapsed) * random.normal();
    const double later = detail::expected_minimum(moved, market.volatility * std::sqrt(t - elapsed));
    const auto rate = [&](double payoff) { return loss(discounted(payoff, t - elapsed)); };
    // m is a martingale, so any multiple of its change is a control variate.
    const double slope = (rate(1.05 * expected) - rate(0.95 * expected)) / (0.1 * expected);
    correction.add(t * (rate(later) - rate(expected) - slope * (later - expected)));
  }
  return {discounted(expected, t) + correction.mean(), correction.estimate().error};
}

}  // namespace heap::reference
