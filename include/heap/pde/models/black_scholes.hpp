#pragma once

#include <heap/pde/equation/equation.hpp>
#include <heap/pde/models/percentages.hpp>

#include <optional>

namespace heap {

/// ∂t u = μ Σ x_i ∂i u + ½σ² Σ ρ_ij x_i x_j ∂ij u − (r + (1 − δ) q(u)) u, with t the time to maturity.
/// With default risk the issuer defaults at a rate q that falls from 0.2 at u = 50 to 0.02 at u = 70, and δ = 2/3 of
/// the value is recovered (Han, Jentzen and E, PNAS 2018); without it q = 0.
struct BlackScholes {
  static constexpr const char* name = "black_scholes";

  int dim = 0;
  std::optional<double> mu{};  // the drift of each price: the rate less the dividend yield, and the rate if unset
  double rate = 0.02;
  double volatility = 0.2;
  double correlation = 0;
  bool default_risk = false;

  Diffusion diffusion() const {
    detail::require_plausible_rate(rate, "rate");
    detail::require_plausible_rate(drift(), "drift");
    detail::require_plausible_volatility(volatility, "volatility");
    return lognormal(volatility, correlation);
  }

  double drift() const { return mu.value_or(rate); }
  std::vector<Coefficient> coefficients() const {
    return {{"drift", drift()},
            {"rate", rate},
            {"volatility", volatility},
            {"correlation", correlation},
            {"default_risk", default_risk ? 1.0 : 0.0}};
  }

  auto rhs(const auto& at) const {
    const double loss_given_default = default_risk ? 1.0 / 3 : 0.0;
    const auto intensity = clamp(0.2 - 0.009 * (at.u - 50), 0.02, 0.2);
    return at.diffusion + at.drift - (rate + loss_given_default * intensity) * at.u;
  }
};

}  // namespace heap
