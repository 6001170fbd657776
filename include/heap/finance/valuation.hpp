#pragma once

#include <heap/solution/solution.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace heap {

/// An option's price and Greeks, as functions of the assets' prices `x` and of calendar time `t`, which runs from 0
/// today to the maturity. Without arguments, each is at today's spots. The plural forms take many points, one after
/// another, and return their answers in the same order.
class Valuation {
 public:
  /// From a solution whose time is the time to maturity, such as that of a `pricing_problem`.
  Valuation(Solution solution, std::vector<double> spots) : solution_(std::move(solution)), spots_(std::move(spots)) {
    detail::require(std::ssize(spots_) == assets(), "spots has ", spots_.size(), " entries, but the solution has ",
                    assets(), " dimensions");
  }

  int assets() const { return solution_.dim(); }
  double maturity() const { return solution_.horizon(); }
  std::vector<double> spots() const { return spots_; }
  /// For its report, and to save it.
  Solution solution() const { return solution_; }

  double price() const { return price(spots_); }
  double price(Point x, double t = 0) const { return solution_.value(x, to_go(t)); }
  std::vector<double> prices(std::span<const double> points, double t = 0) const {
    return solution_.values(points, to_go(t));
  }

  /// ∂V/∂x_i
  std::vector<double> delta() const { return delta(spots_); }
  std::vector<double> delta(Point x, double t = 0) const { return solution_.gradient(x, to_go(t)); }
  std::vector<double> deltas(std::span<const double> points, double t = 0) const {
    return solution_.gradients(points, to_go(t));
  }

  /// ∂²V/∂x_i∂x_j, at i · assets() + j
  std::vector<double> gamma() const { return gamma(spots_); }
  std::vector<double> gamma(Point x, double t = 0) const { return solution_.hessian(x, to_go(t)); }
  std::vector<double> gammas(std::span<const double> points, double t = 0) const {
    return solution_.hessians(points, to_go(t));
  }

  /// ∂V/∂t per unit of calendar time, with the prices held: negative for an option that loses value as time passes.
  double theta() const { return theta(spots_); }
  double theta(Point x, double t = 0) const { return -solution_.rate(x, to_go(t)); }
  std::vector<double> thetas(std::span<const double> points, double t = 0) const {
    std::vector<double> all = solution_.rates(points, to_go(t));
    for (double& rate : all) rate = -rate;
    return all;
  }

 private:
  double to_go(double t) const {
    detail::require_between(t, 0, maturity(), "t");
    return maturity() - t;
  }

  Solution solution_;
  std::vector<double> spots_;
};

}  // namespace heap
