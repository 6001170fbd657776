#pragma once

#include <heap/design/probes.hpp>
#include <heap/solution/answers.hpp>
#include <heap/solution/quantity.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

/// What the estimators behind `Solution::at` share.
namespace heap::detail {

/// The order of the numbers that are wanted at a point: the value, the gradient, second derivatives and ∂t u.
/// After those come the sensitivities, of which the field knows nothing.
struct Wanted {
  Index dim = 0;
  Index slopes = 0;        // 0 or dim
  Index curvatures = 0;    // 0, dim for the diagonal, or dim²
  Index rates = 0;         // 0 or 1
  Index vegas = 0;         // 0 or dim
  Index rhos = 0;          // 0 or 1
  Index correlations = 0;  // 0 or dim²

  Index first_curvature() const { return 1 + slopes; }
  Index first_rate() const { return first_curvature() + curvatures; }
  Index size() const { return first_rate() + rates; }
  Index first_vega() const { return size(); }
  Index first_rho() const { return first_vega() + vegas; }
  Index first_correlation() const { return first_rho() + rhos; }
  Index with_sensitivities() const { return first_correlation() + correlations; }

  std::vector<Quantity> quantities() const {
    std::vector<Quantity> all{Quantity::value};
    if (slopes > 0) all.push_back(Quantity::gradient);
    if (curvatures > 0) all.push_back(curvatures > dim ? Quantity::hessian : Quantity::hessian_diagonal);
    if (rates > 0) all.push_back(Quantity::rate);
    return all;
  }

  Index width(Quantity quantity) const {
    return quantity == Quantity::value || quantity == Quantity::rate ? 1
           : quantity == Quantity::gradient                          ? slopes
                                                                     : curvatures;
  }

  /// The two axes of a second derivative.
  std::array<Index, 2> axes(Index k) const { return {curvatures > dim ? k / dim : k, k % dim}; }
};

inline Wanted wanted_by(const AnswerOptions& options, Index dim) {
  return {dim,
          options.gradient ? dim : 0,
          options.hessian            ? dim * dim
          : options.hessian_diagonal ? dim
                                     : 0,
          options.rate ? 1 : 0,
          options.vega ? dim : 0,
          options.rho ? 1 : 0,
          options.correlation ? dim * dim : 0};
}

/// Those numbers and their bars, which are infinite where nothing is known.
struct Finding {
  Vector values;
  Vector bars;
  std::optional<Interval> bracket{};

  explicit Finding(const Wanted& wanted) : values(wanted.with_sensitivities()), bars(values.size(), HUGE_VAL) {}
};

/// Estimates come in this many independent replicates, whose spread gives the noise.
inline constexpr Index replicates = 32;

/// An estimate without each replicate in turn, and then from all.
using Jackknife = std::array<double, replicates + 1>;

inline double standard_error(const Jackknife& estimates) {
  return std::sqrt(replicates - 1.0) * moments_of(std::span(estimates).first(replicates)).deviation;
}

/// Student's factor for 95% is 2.04. The rest allows for skew, and for stopping when the bar happens to be small.
inline double noise_bar(const Jackknife& estimates) { return 2.4 * standard_error(estimates); }

/// From each replicate's sum of `count` samples.
inline Jackknife jackknife_means(const double* sums, double count) {
  const double whole = total({sums, replicates});
  Jackknife means{};
  for (Index r = 0; r < replicates; ++r) means[r] = (whole - sums[r]) / (count * (replicates - 1));
  means.back() = whole / (count * replicates);
  return means;
}

/// Counted work, in the multiply-adds of `tuning::Level`, so that a seed gives the same answer on every run. The clock
/// only cuts it short.
class Budget {
 public:
  std::function<void(double)> progress;  // told the share that is gone

  Budget(double work, double seconds) : work_(work), end_(now() + seconds) {}

  void spend(double work) {
    work_ -= work;
    spent_ += work;
    if (progress && spent_ > 0) progress(spent_ / (spent_ + this->work()));
  }

  /// What is left, or what the time left allows at the pace so far.
  double work() const {
    const double pace = spent_ > 1e9 ? spent_ / (now() - begun_) : 2e10;
    return std::max(std::min(work_, seconds() * pace), 0.0);
  }

  double spent() const { return spent_; }
  double seconds() const { return std::max(end_ - now(), 0.0); }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double work_;
  double end_;
  double begun_ = now();
  double spent_ = 0;
};

}  // namespace heap::detail
