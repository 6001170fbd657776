#pragma once

#include <heap/pde/equation/recorded_equation.hpp>
#include <heap/pde/models/percentages.hpp>

#include <string>
#include <utility>
#include <vector>

namespace heap {

/// values[k] holds up to the date until[k], and from the date before. An empty curve is none.
template <class Value>
requires std::same_as<Value, double> || std::same_as<Value, PerAxis>
struct SteppedCurve {
  std::vector<double> until{};
  std::vector<Value> values{};

  bool empty() const { return until.empty() && values.empty(); }
};

/// Assets that follow dS_i = S_i ((rate − dividend_i) dt + volatility_i dW_i) under the pricing measure. Rates, yields
/// and volatilities are per unit of time, usually a year, and compounding is continuous.
struct Market {
  std::vector<double> spots{};
  PerAxis volatilities = std::vector<double>{};
  PerAxis dividends = 0;
  Correlation correlation = 0;
  double rate = 0;

  // Each takes the place of one of the above, which must then be left unset. Its values are forward ones.
  SteppedCurve<PerAxis> volatility_curve{};
  SteppedCurve<PerAxis> dividend_curve{};
  SteppedCurve<double> rate_curve{};

  bool has_curves() const { return !volatility_curve.empty() || !dividend_curve.empty() || !rate_curve.empty(); }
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
    detail::require(!market.has_curves(), "a market with curves needs a maturity, so state it by pricing_problem");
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

}  // namespace heap
