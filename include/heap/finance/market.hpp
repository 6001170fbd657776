#pragma once

#include <heap/finance/payoffs.hpp>
#include <heap/pde/models/percentages.hpp>
#include <heap/pde/problem.hpp>

#include <string>
#include <utility>
#include <vector>

namespace heap {

/// Assets that follow dS_i = S_i ((rate − dividend_i) dt + volatility_i dW_i) under the pricing measure. Rates, yields
/// and volatilities are per unit of time, usually a year, and compounding is continuous.
struct Market {
  std::vector<double> spots{};
  PerAxis volatilities = std::vector<double>{};
  PerAxis dividends = 0;
  Correlation correlation = 0;
  double rate = 0;
};

enum class Exercise { european, american };

struct Option {
  Function payoff{};  // of the assets' prices; in a formula, t is calendar time
  double maturity = 0;
  Exercise exercise = Exercise::european;
  double range = 0.2;  // today's answers are wanted for prices within this share of the spots
};

/// The Black–Scholes equation of a market, with t the time to maturity.
class RiskNeutral {
 public:
  static constexpr const char* name = "risk_neutral";

  int dim;
  double rate;

  explicit RiskNeutral(const Market& market)
      : dim(static_cast<int>(market.spots.size())), rate(market.rate), correlation_(market.correlation) {
    detail::require_between(static_cast<double>(market.spots.size()), 1, detail::max_dimension, "the number of spots");
    for (const double spot : market.spots) detail::require_positive(spot, "each of spots");
    detail::require_finite(rate, "rate");
    detail::require_spreads(market.volatilities, "each of volatilities");
    volatilities_ = detail::on_each_axis(market.volatilities, dim, "volatilities");
    dividends_ = detail::on_each_axis(market.dividends, dim, "dividends");
    detail::require_plausible_rate(rate, "rate");
    for (const double dividend : dividends_) detail::require_plausible_rate(dividend, "one of dividends");
    for (const double volatility : volatilities_)
      detail::require_plausible_volatility(volatility, "one of volatilities");
    const int rows = detail::Access::data(correlation_).dim;
    detail::require(rows == 0 || rows == dim, "correlation has ", rows, " rows, but there are ", dim, " spots");
  }

  auto rhs(const auto& at) const { return at.diffusion + at.drift - rate * at.u; }

  Diffusion diffusion() const { return lognormal(volatilities_, correlation_); }

  std::vector<double> drift() const {
    std::vector<double> growth = dividends_;
    for (double& entry : growth) entry = rate - entry;
    return growth;
  }

  std::vector<Coefficient> coefficients() const {
    std::vector<Coefficient> all{{"rate", rate}};
    const bool is_matrix = detail::Access::data(correlation_).dim > 0;
    if (!is_matrix) all.push_back({"correlation", correlation_(0, 1)});
    for (int i = 0; i < dim; ++i) {
      const std::string index = detail::concat("[", i, "]");
      all.insert(all.end(), {{"volatilities" + index, volatilities_[i]}, {"dividends" + index, dividends_[i]}});
      for (int j = 0; is_matrix && j < i; ++j) {
        all.push_back({detail::concat("correlation", index, "[", j, "]"), correlation_(i, j)});
      }
    }
    return all;
  }

 private:
  std::vector<double> volatilities_;
  std::vector<double> dividends_;
  Correlation correlation_;
};

/// The problem whose solution, at the time to maturity t, is the option's price.
inline Problem pricing_problem(const Market& market, const Option& option) {
  const RiskNeutral dynamics(market);
  detail::require(static_cast<bool>(option.payoff), "payoff is an empty function");
  detail::require(std::isfinite(option.maturity) && option.maturity >= 0,
                  "maturity must be finite and not negative, got ", option.maturity);
  detail::require(option.range >= 0 && option.range < 1, "range must be at least 0 and below 1, got ", option.range);
  detail::require_between(static_cast<int>(option.exercise), 0, 1, "exercise");
  const detail::FunctionData payoff = detail::Access::data(option.payoff).retimed(option.maturity, -1);
  detail::require_finite(payoff(market.spots), "the payoff at the spots");
  std::vector<Interval> region;
  for (const double spot : market.spots) region.push_back({spot * (1 - option.range), spot * (1 + option.range)});
  const Problem european{dynamics, detail::Access::make<Function>(payoff), {option.maturity, std::move(region)}};
  if (option.exercise == Exercise::european) return european;
  return european.subject_to(payoff.moves(dynamics.dim) ? at_least(detail::Access::make<Level>(payoff)) : obstacle());
}

}  // namespace heap
