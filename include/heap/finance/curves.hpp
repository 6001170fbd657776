#pragma once

#include <heap/finance/market.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace heap::detail {

/// A market's number for each asset, or for all, as steps in calendar time.
class SteppedNumbers {
 public:
  static constexpr int most_steps = 256;

  /// `check` refuses a number that no market has. A flat one is checked by `RiskNeutral`.
  template <class Value, class Check>
  SteppedNumbers(const SteppedCurve<Value>& curve, const PerAxis& flat, int dim, double maturity,
                 const std::string& name, const Check& check)
      : name_(name), until_(curve.until) {
    if (curve.empty()) {
      values_.push_back(on_each_axis(flat, dim, name));
      return;
    }
    require(std::ranges::count(Access::data(flat), 0) == std::ssize(Access::data(flat)), name,
            " is given both as a number and as a curve");
    require(until_.size() == curve.values.size() && std::ssize(until_) <= most_steps, name, " has ", until_.size(),
            " dates and ", curve.values.size(), " values; they must be as many, and at most ", most_steps);
    for (std::size_t k = 0; k < until_.size(); ++k) {
      require(std::isfinite(until_[k]) && until_[k] > (k > 0 ? until_[k - 1] : 0), name, ".until[", k, "] is ",
              until_[k], ", which is not after ", k > 0 ? concat("the ", until_[k - 1], " before it") : "today");
      const std::string key = concat(name, ".values[", k, ']');
      for (const double number : values_.emplace_back(on_each_axis(curve.values[k], dim, key))) check(number, key);
    }
    require(until_.back() >= maturity * (1 - 1e-8), name, " ends at ", until_.back(), ", before the maturity of ",
            maturity);
    while (values_.size() > 1 && until_[values_.size() - 2] >= maturity * (1 - 1e-8)) values_.pop_back();
  }

  const std::vector<double>& today() const { return values_[0]; }
  bool is_flat() const { return values_.size() == 1; }

  Symbol at(const Symbol& date, int asset) const {
    LinearSum total;
    total.add(1, values_[0][asset]);
    for (std::size_t k = 1; k < values_.size(); ++k)
      total.add(values_[k][asset] - values_[k - 1][asset], until_[k - 1] < date);
    return std::move(total).total();
  }

  void list_later_steps(std::vector<Coefficient>& all) const {
    for (std::size_t k = 1; k < values_.size(); ++k) {
      all.push_back({concat(name_, ".until[", k - 1, ']'), until_[k - 1]});
      for (std::size_t i = 0; i < values_[k].size(); ++i)
        all.push_back({concat(name_, ".values[", k, "][", i, ']'), values_[k][i]});
    }
  }

 private:
  std::string name_;
  std::vector<double> until_;
  std::vector<std::vector<double>> values_;  // up to the maturity
};

/// `RiskNeutral` for a market that may have curves.
HEAP_DIRECTS inline RecordedEquation pricing_equation(const Market& market, double maturity) {
  if (!market.has_curves()) return RiskNeutral(market);
  require_between(static_cast<double>(market.spots.size()), 1, max_dimension, "the number of spots");
  const auto dim = static_cast<int>(market.spots.size());
  const SteppedNumbers volatilities(market.volatility_curve, market.volatilities, dim, maturity, "volatilities",
                                    [](double number, const std::string& key) {
                                      require_spreads(number, key);
                                      require_plausible_volatility(number, key);
                                    });
  const SteppedNumbers dividends(market.dividend_curve, market.dividends, dim, maturity, "dividends",
                                 require_plausible_rate);
  const SteppedNumbers rate(market.rate_curve, market.rate, 1, maturity, "rate", require_plausible_rate);
  EquationData equation = record_equation(
      RiskNeutral({market.spots, volatilities.today(), dividends.today(), market.correlation, rate.today()[0]}));
  for (const SteppedNumbers* steps : {&volatilities, &dividends, &rate}) steps->list_later_steps(equation.coefficients);
  const auto for_each_asset = [&](const auto& number) {
    return record_local(dim, [&](const SymbolicPlace& at) {
      std::vector<Symbol> rows;
      rows.reserve(dim);
      for (int i = 0; i < dim; ++i) rows.push_back(number(maturity - at.t, i));
      return rows;
    });
  };
  if (!volatilities.is_flat()) {
    equation.diffusion.scales = 1;
    equation.varying = Varying::rows;
    equation.local_sigma = for_each_asset([&](const Symbol& date, int i) { return volatilities.at(date, i); });
  }
  if (!dividends.is_flat() || !rate.is_flat()) {
    equation.drift = 0;
    equation.local_drift =
        for_each_asset([&](const Symbol& date, int i) { return rate.at(date, 0) - dividends.at(date, i); });
  }
  equation.rhs = record_rhs(
      equation, [&](const SymbolicState& at) { return at.diffusion + at.drift - rate.at(maturity - at.t, 0) * at.u; });
  return Access::make<RecordedEquation>(std::move(equation));
}

}  // namespace heap::detail
