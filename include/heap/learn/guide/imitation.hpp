#pragma once

#include <heap/learn/guide/dense.hpp>
#include <heap/learn/guide/guided_rollout.hpp>
#include <heap/learn/guide/start_fit.hpp>

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

namespace heap::detail {

/// Fits a guide to the paths of θ that an accurate unroll takes on its own. Those are smooth in the members' numbers,
/// so least squares finds the weights, and the few products of two numbers that matter.
class Imitation {
 public:
  static constexpr Index most_read = 128;  // the search among their products grows as the cube

  /// It refers to the family.
  HEAP_DIRECTS Imitation(const Family& family, Model teacher, std::uint64_t key)
      : family_(family),
        model_(std::move(teacher)),
        random_{key},
        reads_(std::ssize(model_.learned.guide->reads)),
        powers_(std::max(model_.learned.guide->powers, 3)),
        pairs_(std::min(reads_ * (reads_ - 1) / 2, 3 * reads_)),
        size_(model_.learned.ansatz.parameters()),
        numbers_(Shape{round_up(3 * (reads_ * powers_ + pairs_) + cohort, cohort), 1 + reads_}),
        targets_(numbers_.shape().with(1, (Guide::degree + 1) * size_)) {}

  bool needs_more() const { return watched_ < numbers_.shape()[0]; }

  /// Follows some more members. The ends of the steps give the coefficients in time, and θ(0) comes after those.
  HEAP_DIRECTS void watch() {
    StartFit fit(model_);
    std::vector<Problem> members;
    std::vector<GuidedStart> starts;
    for (Index m = 0; m < cohort; ++m) {
      const Setting& setting = setting_of(members.emplace_back(member_to_learn(family_, random_)));
      starts.push_back(fit(setting, StatedNumbers::of(setting), 2e-5));
    }
    const std::vector<Trajectory> paths = GuidedRollout<Cpu>(model_, members, Guide::degree)(members, starts, 0);
    Tensor<double> basis(Shape{Guide::degree, Guide::degree});
    Tensor<double> changes(Shape{Guide::degree, size_});
    for (Index m = 0; m < cohort; ++m, ++watched_) {
      std::copy_n(starts[m].features.begin(), 1 + reads_, numbers_[watched_].data());
      for (int k = 0; k < Guide::degree; ++k) {
        std::copy_n(time_basis({0, (k + 1.0) / Guide::degree}).begin(), Guide::degree, basis[k].data());
        const Vector& state = paths[m].states[(k + 1) * GuidedRollout<Cpu>::knots / Guide::degree];
        changes[k].upload(difference(state, starts[m].theta));
      }
      const View<double> own = targets_[watched_].reshaped({Guide::degree + 1, size_});
      const Tensor<double> in_time = least_squares(basis, changes, 1e-14);
      own.slice(0, 0, Guide::degree).assign(in_time);
      own[Guide::degree].upload(difference(starts[m].theta, model_.learned.base));
    }
  }

  HEAP_DIRECTS Model fitted() && {
    Learned& learned = model_.learned;
    learned.guide->powers = powers_;
    learned.guide->pairs.clear();
    const Tensor<double> alone = features();
    Tensor<double> misses = targets_;
    const Tensor<double> first = least_squares(alone, targets_, damping);
    matmul_into(misses.view(), alone, first, -1, 1);
    learned.guide->pairs = telling_pairs(misses);
    const Tensor<double> weights = least_squares(features(), targets_, damping);
    const Vector in_time = weights.view().slice(1, 0, Guide::degree * size_).to_vector();
    learned.weights.assign(in_time.begin(), in_time.end());
    learned.start_slopes.clear();
    for (Index row = 0; row < weights.shape()[0]; ++row) {
      for (const int place : learned.guide->free)
        learned.start_slopes.push_back(weights(row, Guide::degree * size_ + place));
    }
    return std::move(model_);
  }

 private:
  static constexpr Index cohort = 16;
  static constexpr double damping = 1e-9;

  Tensor<double> features() const {
    Tensor<double> all(numbers_.shape().with(1, model_.learned.guide->features()));
    for (Index m = 0; m < all.shape()[0]; ++m)
      all[m].upload(guide_features(*model_.learned.guide, std::span(numbers_[m].data() + 1, reads_)));
    return all;
  }

  /// Those whose products go most with what the powers alone miss.
  std::vector<int> telling_pairs(const Tensor<double>& misses) const {
    std::vector<std::tuple<double, int, int>> ranked;
    for (int i = 1; i < reads_; ++i) {
      const Tensor<double> products = numbers_.view().slice(1, 1, i) * numbers_.view().slice(1, 1 + i, 1);
      const Tensor<double> moments = matmul(products.view().transposed(), misses);
      for (int j = 0; j < i; ++j) ranked.emplace_back(-std::fmax(norm(moments[j]), 0), i, j);
    }
    std::ranges::sort(ranked);
    std::vector<int> pairs;
    for (const auto& [size, i, j] : std::span(ranked).first(pairs_)) pairs.insert(pairs.end(), {i, j});
    return pairs;
  }

  const Family& family_;
  Model model_;
  Random random_;
  Index reads_;
  int powers_;
  Index pairs_;
  Index size_;
  Tensor<double> numbers_;  // this and the next with a row for each member
  Tensor<double> targets_;
  Index watched_ = 0;
};

}  // namespace heap::detail
