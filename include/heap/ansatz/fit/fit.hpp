#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/pde/function_data.hpp>
#include <heap/qp/gram/gram_factor.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

struct FitSettings {
  int iterations = 60;
  double tolerance = 1e-5;       // stop at this error, relative to the ansatz's scale
  double regularisation = 1e-3;  // of the first step; start lower when θ is already close
  double least_regularisation = 1e-10;
  /// The damping also stays above this times the error. A kink is then rounded off rather than chased: what the fit
  /// misses diffuses away at once, while a sharp fit would keep the evolution stiff to the end.
  double softness = 2e-3;
  std::uint64_t seed = 0;
};

struct FitResult {
  std::vector<double> theta;
  double error = 0;  // relative L2 with the rows' weights, on points that the fit has not seen
  double worst = 0;  // the largest weighted error there, in units of the ansatz's scale
};

/// From the norms of the weighted error and values at `count` points. A function that is zero counts as of unit size.
inline double fit_error(double miss, double size, Index count) {
  return miss / (size > 0 ? std::max(size, miss) : std::sqrt(static_cast<double>(count)));
}

/// Fits an ansatz to a function by damped Gauss-Newton steps with a line search. Each step draws fresh points, so its
/// starting loss is an honest error, and the damping falls for as long as full steps succeed. Reusable.
template <Real T, Backend B>
class Fitter {
 public:
  HEAP_DIRECTS Fitter(const Ansatz& ansatz, Index points)
      : evaluate_(ansatz),
        count_(points),
        blocks_(ansatz.blocks()),
        points_(PointSet::unset(ansatz.dim, points)),
        x_(Shape{ansatz.dim, padded(points)}),
        values_(Shape{1, 1, padded(points)}),
        weights_(values_),
        residual_(values_),
        theta_(Shape{1, 1, ansatz.parameters()}),
        step_(theta_),
        trial_(theta_) {}

  HEAP_DIRECTS Fitter(const Fitter&) = delete;  // the factor points at the Jacobian
  Fitter& operator=(const Fitter&) = delete;

  HEAP_DIRECTS FitResult operator()(const PointValues& g, const PointSource& source, std::span<const double> start,
                                    const FitSettings& settings) {
    if (settings.iterations > 0 && !factor_) {
      jacobian_ = Factored<T, B>(blocks_, 1, count_);
      factor_.emplace(jacobian_, 1, std::vector<double>{1});
    }
    upload_rounded(theta_.view(), start);
    Random random{settings.seed};
    double regularisation = settings.regularisation;
    double previous = 0;
    for (int iteration = 0; iteration < settings.iterations; ++iteration) {
      load(g, source, random.next_key());
      evaluate_(theta_, x_, count_, Order::factors, jets_, &jacobian_);
      weights_.view().assign(jets_[weight_row]);
      residual_ = (values_ - jets_[value_row]) * weights_;
      const double loss = norm(residual_) / std::sqrt(static_cast<double>(count_));
      if (!std::isfinite(loss)) throw RunError("the fit of the initial condition diverged");
      if (loss <= settings.tolerance) break;
      // A loss on fresh points far above the one just reached means that the last step overfitted.
      const bool overfitted = iteration > 0 && loss > 2 * previous;
      factor_->factorise(regularisation);
      factor_->solve(residual_, step_.view());
      // The last steps are short, which averages over several draws.
      const double longest = std::min(1.0, (settings.iterations - iteration) / (0.2 * settings.iterations + 1) + 0.1);
      const auto [length, reached] = search_line(longest, loss);
      previous = reached;
      regularisation *= length < longest ? 3 : overfitted ? 1 : 0.4;
      regularisation =
          std::min(std::max({regularisation, settings.least_regularisation, settings.softness * loss}), 1.0);
    }
    return judge(g, source, random);
  }

 private:
  void load(const PointValues& g, const PointSource& source, std::uint64_t key) {
    source(points_, key);
    upload_rounded(x_.view(), {points_.row(0), points_.row(points_.dim())});
    upload_rounded(values_.view(), initial_values(g, points_));
  }

  /// Moves θ by the longest of a few halved steps that lowers the loss, and returns that length and loss.
  std::pair<double, double> search_line(double length, double loss) {
    for (int halving = 0; halving < 6; ++halving, length /= 2) {
      trial_ = theta_ + step_ * length;
      evaluate_(trial_, x_, count_, Order::value, jets_);
      const double reached = norm((values_ - jets_[value_row]) * weights_) / std::sqrt(static_cast<double>(count_));
      if (reached < loss) {
        theta_ = trial_;
        return {length, reached};
      }
    }
    return {0, loss};
  }

  HEAP_DIRECTS FitResult judge(const PointValues& g, const PointSource& source, Random& random) {
    load(g, source, random.next_key());
    evaluate_(theta_, x_, count_, Order::factors, jets_);
    residual_ = (values_ - jets_[value_row]) * jets_[weight_row];
    return {to_doubles(theta_), fit_error(norm(residual_), norm(values_ * jets_[weight_row]), count_),
            maximum(abs(residual_))};
  }

  Evaluator<T, B> evaluate_;
  Index count_;
  std::vector<FactorBlock> blocks_;
  Factored<T, B> jacobian_;
  std::optional<GramFactor<T, B>> factor_;  // made for the first step, as judging alone needs none
  PointSet points_;
  Tensor<T, B> x_;
  Tensor<T, B> values_;
  Tensor<T, B> weights_;
  Tensor<T, B> residual_;
  Tensor<T, B> theta_;
  Tensor<T, B> step_;
  Tensor<T, B> trial_;
  Tensor<T, B> jets_;
};

}  // namespace heap::detail
