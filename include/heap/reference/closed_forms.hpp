#pragma once

#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/pde/sampling/scales.hpp>

#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

namespace heap::detail {

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

inline void require_time(double t) {
  require(std::isfinite(t) && t >= 0, "t must be finite and not negative, got ", t);
}

/// `function`, refusing a point of another dimension.
inline Function in_dimension(int dim, Function function) {
  return [dim, inner = std::move(function)](Point x) {
    require(std::ssize(x) == dim, "x has ", x.size(), " coordinates, but the equation has ", dim);
    return inner(x);
  };
}

inline void require_market(const BlackScholes& market, Point x) {
  require(market.dim > 0 && std::ssize(x) == market.dim, "x has ", x.size(), " coordinates, but the equation has ",
          market.dim);
  for (const double price : x) require_positive(price, "each price");
  for (const auto& [name, value] : market.coefficients()) require_finite(value, name);
  require_positive(market.volatility, "volatility");
}

}  // namespace heap::detail

/// Exact solutions at time `t`.
namespace heap::reference {

/// From `sine_product(amplitude, axes)`.
inline Function heat_mode(const Heat& heat, double t, double amplitude, int axes = 0) {
  detail::require_time(t);
  detail::require_positive(heat.diffusivity, "diffusivity");
  const double decay = heat.diffusivity * (axes == 0 ? heat.dim : axes) * square(std::numbers::pi);
  return detail::in_dimension(heat.dim, sine_product(amplitude * std::exp(-decay * t), axes));
}

/// From `logistic(shift)`. The front keeps its shape only if σ² = βd; `cole_hopf` serves the rest.
inline Function burgers_front(const Burgers& burgers, double t, double shift) {
  detail::require_time(t);
  detail::require(std::abs(square(burgers.sigma) - burgers.speed * burgers.dim) <= 1e-12 * square(burgers.sigma),
                  "burgers_front needs sigma² = speed · dim, got sigma ", burgers.sigma, " and speed ", burgers.speed);
  return detail::in_dimension(burgers.dim, logistic(shift - burgers.speed * t / burgers.dim));
}

/// From g(x) = profile(mean x), by the Cole-Hopf transform and quadrature. The profile must stay within `bound` of 0.
inline Function cole_hopf(const Burgers& burgers, double t, std::function<double(double)> profile, double bound = 1) {
  detail::require_positive(t, "t");
  detail::require_positive(burgers.sigma, "sigma");
  detail::require_finite(burgers.speed, "speed");
  detail::require_positive(bound, "bound");
  detail::require(static_cast<bool>(profile), "profile is an empty function");
  // In y = mean x, w = u − centre obeys ∂t w = ν w'' + β w w'. So u is a mean of g, with the weights
  // exp(β ∫ w dy / 2ν) times the heat kernel.
  const double viscosity = square(burgers.sigma) / (2 * burgers.dim);
  const double centre = (2.0 + burgers.dim) / (2.0 * burgers.dim);
  const double reach = 8 * std::sqrt(2 * viscosity * t) + std::abs(burgers.speed) * (bound + centre) * t;
  return detail::in_dimension(burgers.dim, [=, g = std::move(profile)](Point x) {
    constexpr int nodes = 2001;
    const double spacing = 2 * reach / (nodes - 1);
    std::vector<double> values(nodes);
    std::vector<double> exponents(nodes);
    double integral = 0;
    for (int i = 0; i < nodes; ++i) {
      const double offset = i * spacing - reach;
      const double y = detail::average(x) + offset;
      values[i] = g(y);
      detail::require(std::abs(values[i]) <= bound, "profile gives ", values[i], ", beyond the bound ", bound);
      if (i > 0) integral += spacing * ((values[i - 1] + 4 * g(y - spacing / 2) + values[i]) / 6 - centre);
      exponents[i] = (burgers.speed * integral - square(offset) / (2 * t)) / (2 * viscosity);
    }
    const double largest = *std::max_element(exponents.begin(), exponents.end());
    for (double& exponent : exponents) exponent = std::exp(exponent - largest);
    return std::inner_product(values.begin(), values.end(), exponents.begin(), 0.0) / detail::total(exponents);
  });
}

/// From `sine_wave(1 + κ)`, along which the reaction vanishes.
inline Function reaction_wave(const ReactionDiffusion& equation, double t) {
  detail::require_time(t);
  return detail::in_dimension(equation.dim, sine_wave(1 + equation.kappa, std::exp(-t / 2)));
}

enum class Right { call, put };

struct Quote {
  double price = 0;
  std::vector<double> deltas;
};

/// The European option on the geometric mean of the prices `x`, which is itself lognormal. In one dimension this is
/// the Black-Scholes formula.
inline Quote geometric_option(const BlackScholes& market, double t, Right right, double strike, Point x) {
  detail::require_market(market, x);
  detail::require_positive(t, "t");
  detail::require_positive(strike, "strike");
  detail::require(!market.default_risk, "geometric_option has no closed form with default_risk");
  const double share = (1 + (market.dim - 1) * market.correlation) / market.dim;
  detail::require(share > 0 && market.correlation <= 1, "correlation must be above -1 / (dim - 1) and at most 1, got ",
                  market.correlation);
  const double variance = square(market.volatility) * share * t;
  double log_mean = 0;
  for (const double price : x) log_mean += std::log(price) / market.dim;
  const double forward = std::exp(log_mean + (market.drift() - square(market.volatility) / 2) * t + variance / 2);
  const double sign = right == Right::call ? 1 : -1;
  const double upper = (std::log(forward / strike) + variance / 2) / std::sqrt(variance);
  const double discount = sign * std::exp(-market.rate * t);
  const double asset = discount * forward * detail::normal_cdf(sign * upper);
  Quote quote{asset - discount * strike * detail::normal_cdf(sign * (upper - std::sqrt(variance))), {}};
  for (const double price : x) quote.deltas.push_back(asset / (market.dim * price));
  return quote;
}

}  // namespace heap::reference
