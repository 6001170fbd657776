#pragma once

#include <heap/solution/solve.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace heap {

/// An option's price and Greeks, as functions of the assets' prices `x` and of calendar time `t`, which runs from 0
/// today to the maturity.
///
/// Without arguments, each is the best answer at today's spots, as `at` gives it, and is found on the first call. With
/// arguments it is the field's. The plural forms take many points, one after another, and return their answers in the
/// same order.
class Valuation {
 public:
  /// From a solution whose time is the time to maturity, such as that of a `pricing_problem`. Paths run on `B`.
  template <Backend B = Cpu>
  Valuation(Solution solution, std::vector<double> spots, B /*backend*/ = {})
      : solution_(std::move(solution)), spots_(std::move(spots)), at_(&Solution::at<B>) {
    detail::require(std::ssize(spots_) == assets(), "spots has ", spots_.size(), " entries, but the solution has ",
                    assets(), " dimensions");
  }

  int assets() const { return solution_.dim(); }
  double maturity() const { return solution_.horizon(); }
  std::vector<double> spots() const { return spots_; }
  /// For its report, and to save it.
  Solution solution() const { return solution_; }

  /// `Solution::at` in calendar time: the options' `time` is today if unset, and the rates are thetas.
  Answers at(std::span<const double> points, AnswerOptions options = {}) const {
    options.time = to_go(options.time.value_or(0));
    Answers answers = (solution_.*at_)(points, options);
    for (double& rate : answers.rates.values) rate = 0 - rate;
    return answers;
  }

  double price() const { return today(today_->price, {}).values[0]; }
  /// The price's bar.
  double error() const { return today(today_->price, {}).errors[0]; }
  /// Holds the price 19 times in 20. With early exercise its ends are a lower and an upper bound.
  Interval bracket() const {
    const Answers& found = today(today_->price, {});
    return found.lower.empty() ? Interval{price() - error(), price() + error()}
                               : Interval{found.lower[0], found.upper[0]};
  }

  double price(Point x, double t = 0) const { return solution_.value(x, to_go(t)); }
  std::vector<double> prices(std::span<const double> points, double t = 0) const {
    return solution_.values(points, to_go(t));
  }

  /// ∂V/∂x_i
  std::vector<double> delta() const {
    // Paths that correct a field give all the first Greeks at once, but Sobol points give delta far sooner than vega.
    const bool is_alone = solution_.problem() && detail::is_european(*solution_.problem());
    return (is_alone ? today(today_->delta, {.gradient = true}) : greeks()).gradients.values;
  }
  std::vector<double> delta(Point x, double t = 0) const { return solution_.gradient(x, to_go(t)); }
  std::vector<double> deltas(std::span<const double> points, double t = 0) const {
    return solution_.gradients(points, to_go(t));
  }

  /// ∂²V/∂x_i∂x_j, at i · assets() + j
  std::vector<double> gamma() const { return today(today_->gamma, {.hessian = true}).hessians.values; }
  std::vector<double> gamma(Point x, double t = 0) const { return solution_.hessian(x, to_go(t)); }
  std::vector<double> gammas(std::span<const double> points, double t = 0) const {
    return solution_.hessians(points, to_go(t));
  }

  /// ∂V/∂t per unit of calendar time, with the prices held: negative for an option that loses value as time passes.
  double theta() const { return greeks().rates.values[0]; }
  double theta(Point x, double t = 0) const { return -solution_.rate(x, to_go(t)); }
  std::vector<double> thetas(std::span<const double> points, double t = 0) const {
    std::vector<double> all = solution_.rates(points, to_go(t));
    for (double& rate : all) rate = -rate;
    return all;
  }

  /// ∂V/∂σ_i and ∂V/∂rate at the spots, with whole curves moved, and per unit: divide by 100 for one point.
  std::vector<double> vega() const { return found(greeks().vegas); }
  double rho() const { return found(greeks().rhos)[0]; }

  /// ∂V/∂ρ_ij, with ρ_ji moved too, at i · assets() + j. The diagonal is 0.
  std::vector<double> correlation_sensitivity() const {
    return found(today(today_->correlations, {.correlation = true}).correlations);
  }

  /// Delta, theta, vega and rho at the spots, with their bars.
  Answers greeks() const {
    const bool has_market = solution_.problem() && solution_.problem()->equation().has_volatilities();
    return today(today_->first_greeks, {.gradient = true, .rate = true, .vega = has_market, .rho = has_market});
  }

 private:
  struct Today {
    std::mutex mutex;
    std::optional<Answers> price;
    std::optional<Answers> delta;
    std::optional<Answers> first_greeks;
    std::optional<Answers> gamma;
    std::optional<Answers> correlations;
  };

  const Answers& today(std::optional<Answers>& kept, const AnswerOptions& options) const {
    const std::lock_guard lock(today_->mutex);
    if (!kept) kept = at(spots_, options);
    return *kept;
  }

  static std::vector<double> found(const Estimates& estimates) {
    if (estimates.values.empty()) throw RunError("no paths can follow this problem to find its sensitivities");
    return estimates.values;
  }

  double to_go(double t) const {
    detail::require_between(t, 0, maturity(), "t");
    return maturity() - t;
  }

  Solution solution_;
  std::vector<double> spots_;
  Answers (Solution::*at_)(std::span<const double>, const AnswerOptions&) const;
  std::shared_ptr<Today> today_ = std::make_shared<Today>();
};

}  // namespace heap
