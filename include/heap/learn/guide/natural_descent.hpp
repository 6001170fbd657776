#pragma once

#include <heap/learn/guide/dense.hpp>
#include <heap/learn/guide/lessons.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace heap::detail {

/// Fits a guide's weights to lessons, by the error in u. The gradient is preconditioned on both sides, as by K-FAC: by
/// the second moments of the features and the time's polynomials, and by the mean of JᵀJ. It refers to its arguments.
class NaturalDescent {
 public:
  HEAP_DIRECTS NaturalDescent(const Learned& learned, Tensor<double>& weights, Index batch)
      : learned_(learned),
        all_weights_(weights),
        weights_(weights[0]),
        terms_(learned.guide->terms()),
        size_(learned.ansatz.parameters()),
        linear_(1 + std::ssize(learned.guide->reads)),
        evaluate_(learned.ansatz),
        features_(Shape{batch, weights_.shape()[0]}),
        gradients_(Shape{batch, size_}) {
    for (Index b = 0; b < batch; ++b) examples_.push_back({{learned.ansatz.blocks(), 1, Lesson::points}});
  }

  /// Chooses the period that the next steps work on, and measures the metric and the size of the errors there.
  HEAP_DIRECTS void measure(std::span<const Lesson> lessons, Random& random, double share) {
    const Periods periods = lessons[0].periods();
    period_ = random.uniform() < last_share ? periods.last() : static_cast<int>(random.below(periods.count()));
    weights_ = all_weights_[period_];
    const Index batch = std::ssize(examples_);
    const Index rounds = ceil_div(std::max<Index>(2048, 4 * size_), batch * Lesson::points);
    Tensor<double> fisher(Shape{size_, size_});
    Tensor<double> columns(Shape{size_, batch * Lesson::points});
    Vector sizes;
    for (Index round = 0; round < rounds; ++round) {
      draw(lessons, random);
      for (Index b = 0; b < batch; ++b) {
        for (Index k = 0; k < size_; ++k)
          expand_column(examples_[b].jacobian, k, columns[k].slice(0, b * Lesson::points, Lesson::points));
        for (const double miss : examples_[b].misses.to_vector()) sizes.push_back(std::abs(miss));
      }
      matmul_into(fisher.view(), columns, columns.view().transposed(), 1.0 / (rounds * batch * Lesson::points), 1);
    }
    const auto large = sizes.begin() + 4 * std::ssize(sizes) / 5;
    std::nth_element(sizes.begin(), large, sizes.end());
    error_ = *large + 1e-9;
    // Directions that hardly change u would wander with the noise, until their second order does change it.
    const double damping = std::max({softness * square(error_), first_damping * std::pow(1e-8, share), least_damping});
    fine_ = damped_inverse(fisher, damping);
    if (has_products()) coarse_ = damped_inverse(fisher, std::max(damping, product_damping));
    whiten(lessons);
  }

  /// With a `rate` of 1, a step is about as long as its noise allows. The products join once the rest is near.
  HEAP_DIRECTS void step(std::span<const Lesson> lessons, Random& random, double rate, bool with_products) {
    draw(lessons, random);
    const Index batch = std::ssize(examples_);
    parallel_for(batch, parallel_work, [&](Index b) {
      Example& example = examples_[b];
      example.misses = clamp(example.misses, -outlier * error_, outlier * error_) * (1.0 / Lesson::points);
      multiply_transposed(example.jacobian, example.misses, gradients_[b].reshaped({1, 1, size_}));
    });
    gradients_ = select(abs(gradients_) < HUGE_VAL, gradients_, 0);
    const double length = rate / static_cast<double>(batch + terms_ * linear_);
    descend(0, linear_, fine_, linear_moments_, length);
    weights_.slice(0, 1, linear_ - 1) *= 1 - length * static_cast<double>(batch) * decay * error_;
    if (!with_products || !has_products()) return;
    const Index products = weights_.shape()[0] - linear_;
    const double shorter = 0.5 * rate / static_cast<double>(batch + terms_ * products);
    descend(linear_, products, coarse_, product_moments_, shorter);
    weights_.slice(0, linear_, products) *= 1 - shorter * static_cast<double>(batch) * product_decay;
  }

 private:
  static constexpr double outlier = 3;           // in typical errors, for a point; in typical steps, for an example
  static constexpr double softness = 0.4;        // as in `FitSettings`
  static constexpr double first_damping = 0.03;  // over the metric's trace, like the next two
  static constexpr double least_damping = 1e-7;
  static constexpr double product_damping = 3e-4;
  static constexpr double decay = 0.3;  // of the weights on the numbers, over the typical error
  static constexpr double product_decay = 0.05;
  static constexpr double last_share = 0.4;  // of the steps, that the period at the horizon has beyond its own

  /// One view of one lesson, under the present weights.
  struct Example {
    Factored<double, Cpu> jacobian;
    Tensor<double> misses{Shape{1, 1, Lesson::points}};
    Tensor<double> jets{};
    const Lesson* lesson = nullptr;
    int view = 0;
  };

  bool has_products() const { return weights_.shape()[0] > linear_; }

  void draw(std::span<const Lesson> lessons, Random& random) {
    for (Index b = 0; b < std::ssize(examples_); ++b) {
      const Lesson& lesson = lessons[random.below(std::ssize(lessons))];
      examples_[b].lesson = &lesson;
      examples_[b].view = lesson.first_view(period_) + static_cast<int>(random.below(lesson.views_of(period_)));
      features_[b].upload(examples_[b].lesson->start.features);
    }
    const Tensor<double> emitted = matmul(features_, weights_);
    parallel_for(std::ssize(examples_), parallel_work, [&](Index b) {
      Example& example = examples_[b];
      const Lesson& lesson = *example.lesson;
      Vector theta = lesson.start.theta;
      add_emitted(theta, emitted[b], time_basis(lesson.moment(example.view)));
      lesson.periods().hold(*learned_.guide, lesson.moment(example.view), theta);
      const PointSet places = lesson.places(example.view);
      evaluate_(View<const double>(theta.data(), {size_}), places.coordinates, Lesson::points, Order::factors,
                example.jets, &example.jacobian);
      const float* wanted = lesson.values_of(example.view).data();
      for (Index p = 0; p < Lesson::points; ++p) {
        const double miss = (wanted[p] - example.jets(Index{value_row}, p)) * example.jets(Index{weight_row}, p);
        example.misses.data()[p] = std::isfinite(miss) ? miss : 0;
      }
    });
  }

  HEAP_DIRECTS void whiten(std::span<const Lesson> lessons) {
    const auto inverse_moments = [](const View<const double>& rows, double damping) {
      const auto [count, size] = std::pair(rows.shape()[0], rows.shape()[1]);
      Tensor<double> moments(Shape{size, size});
      matmul_into(moments.view(), rows.transposed(), rows, 1.0 / count);
      // Few rows leave some directions nearly unseen, which must not be magnified.
      for (Index k = 0; k < size; ++k) moments(k, k) *= 1 + damping * (1 + 30.0 * size / count);
      return damped_inverse(std::move(moments), 1e-9);
    };
    Tensor<double> features(Shape{std::min<Index>(std::ssize(lessons), 1024), weights_.shape()[0]});
    for (Index m = 0; m < features.shape()[0]; ++m) features[m].upload(lessons[m].start.features);
    linear_moments_ = inverse_moments(features.view().slice(1, 0, linear_), 0.01);
    if (has_products())
      product_moments_ = inverse_moments(features.view().slice(1, linear_, weights_.shape()[0] - linear_), 0.1);
    const int views = lessons[0].views_of(period_);
    Tensor<double> times(Shape{8 * views, terms_});
    for (int k = 0; k < times.shape()[0]; ++k) {
      const TimeBasis basis = time_basis(lessons[k / views].moment(lessons[0].first_view(period_) + k % views));
      std::copy_n(basis.begin(), terms_, times[k].data());
    }
    time_moments_ = inverse_moments(times, 1e-3);
  }

  /// Moves the weights of some features.
  void descend(Index first, Index count, const Tensor<double>& metric, const Tensor<double>& moments, double length) {
    const Index batch = std::ssize(examples_);
    const Tensor<double> directions = matmul(gradients_, metric);
    Vector sizes(batch);
    for (Index b = 0; b < batch; ++b) sizes[b] = std::sqrt(std::abs(sum(directions[b] * gradients_[b])));
    Vector ordered = sizes;
    std::nth_element(ordered.begin(), ordered.begin() + 2 * batch / 3, ordered.end());
    Tensor<double> moves(Shape{batch, terms_ * size_});
    for (Index b = 0; b < batch; ++b) {
      const double kept = std::min(1.0, outlier * ordered[2 * batch / 3] / (sizes[b] + 1e-300));
      const TimeBasis basis = time_basis(examples_[b].lesson->moment(examples_[b].view));
      for (Index j = 0; j < terms_; ++j) {
        const double share = std::inner_product(basis.begin(), basis.begin() + terms_, time_moments_[j].data(), 0.0);
        add_scaled(moves[b].data() + j * size_, kept * share, directions[b].data(), size_);
      }
    }
    const Tensor<double> whitened = matmul(features_.view().slice(1, first, count), moments);
    matmul_into(weights_.slice(0, first, count), whitened.view().transposed(), moves, length, 1);
  }

  const Learned& learned_;
  Tensor<double>& all_weights_;
  int period_ = 0;
  View<double> weights_;  // of that
  Index terms_;
  Index size_;
  Index linear_;  // the features before the products
  Evaluator<double, Cpu> evaluate_;
  std::vector<Example> examples_;
  Tensor<double> features_;  // this and the next with a row for each example
  Tensor<double> gradients_;
  double error_ = 1;  // typical, in the units of the rows of J
  // Inverses, all of them:
  Tensor<double> fine_;
  Tensor<double> coarse_;
  Tensor<double> linear_moments_;
  Tensor<double> product_moments_;
  Tensor<double> time_moments_;
};

}  // namespace heap::detail
