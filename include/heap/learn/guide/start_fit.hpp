#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/learn/guide/dense.hpp>
#include <heap/learn/guide/guide.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::detail {

/// Gives the formula's own numbers their values for a member. A linear map of its features comes close, and a
/// few Gauss-Newton steps remove the rest. One object serves one thread, and refers to the model.
class StartFit {
 public:
  HEAP_DIRECTS explicit StartFit(const Model& model)
      : model_(model),
        free_(model.learned.guide->free),
        count_(padded(std::max<Index>(128, 2 * std::ssize(free_)))),
        evaluate_(model.learned.ansatz),
        jacobian_(model.learned.ansatz.blocks(), 1, count_),
        columns_(Shape{padded(std::ssize(free_) + 1), count_}),
        factor_(columns_.shape().with(1, columns_.shape()[0])),
        step_(columns_.shape().with(1, 1)),
        misses_(Shape{count_, 1}) {}

  /// The default `tolerance` is well below a guide's other errors.
  HEAP_DIRECTS GuidedStart operator()(const Setting& setting, const StatedNumbers& stated, double tolerance = 4e-4) {
    const Learned& learned = model_.learned;
    GuidedStart start{guide_features(model_, setting, stated), learned.base};
    const Index free = std::ssize(free_);
    Vector moves(free);
    for (Index row = 0; row * free < std::ssize(learned.start_slopes); ++row)
      add_scaled(moves.data(), start.features[row], &learned.start_slopes[row * free], free);
    for (Index k = 0; k < free; ++k) start.theta[free_[k]] += moves[k];
    const PointSet points = sample(setting.sampler(0), 0x6D20, count_);
    const Vector g = setting.initial(points);
    start.error = miss_of(start.theta, points, g, Order::value);
    for (double damping = 1e-7; start.error > tolerance && damping < 1;) {
      // One factor serves for as long as it pays.
      const double before = miss_of(start.theta, points, g, Order::factors);
      factorise(damping);
      for (double last = HUGE_VAL; start.error > tolerance && start.error < last / 3;) {
        last = start.error;
        descend(start, points, g);
      }
      if (!(start.error < before / 1.5)) damping *= 100;
    }
    return start;
  }

 private:
  double miss_of(const Vector& theta, const PointSet& points, const Vector& g, Order order) {
    evaluate_(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, count_, order, jets_,
              order == Order::factors ? &jacobian_ : nullptr);
    double size = 0;
    for (Index p = 0; p < count_; ++p) {
      const double weight = jets_(Index{weight_row}, p);
      misses_.data()[p] = (g[p] - jets_(Index{value_row}, p)) * weight;
      size += square(g[p] * weight);
    }
    const double error = fit_error(norm(misses_), std::sqrt(size), count_);
    return std::isfinite(error) ? error : 1;
  }

  void factorise(double damping) {
    constexpr Index strip = 10;
    const Index free = std::ssize(free_);
    for (Index k = 0; k < free; ++k) expand_column(jacobian_, free_[k], columns_[k]);
    factor_.view().assign(0);
    for (Index top = 0; top < free; top += strip) {  // of the upper triangle
      const View<const double> below = columns_.view().slice(0, top, free - top);
      const Index rows = std::min(strip, free - top);
      matmul_into(factor_.view().slice(0, top, rows).slice(1, top, free - top), below.slice(0, 0, rows),
                  below.transposed());
    }
    add_damping(factor_, damping);
    Cpu::cholesky(factor_.data(), factor_.shape()[0], factor_.shape()[0]);
  }

  /// A step that does not help is left out.
  void descend(GuidedStart& start, const PointSet& points, const Vector& g) {
    matmul_into(step_.view(), columns_, misses_);
    Cpu::cholesky_solve(factor_.data(), factor_.shape()[0], factor_.shape()[0], step_.data());
    Vector trial = start.theta;
    for (std::size_t k = 0; k < free_.size(); ++k) trial[free_[k]] += step_.data()[k];
    const double error = miss_of(trial, points, g, Order::value);
    if (error < start.error) start.theta = std::move(trial), start.error = error;
  }

  const Model& model_;
  const std::vector<int>& free_;
  Index count_;
  Evaluator<double, Cpu> evaluate_;
  Factored<double, Cpu> jacobian_;
  Tensor<double> columns_;
  Tensor<double> factor_;
  Tensor<double> step_;
  Tensor<double> misses_;
  Tensor<double> jets_;
};

}  // namespace heap::detail
