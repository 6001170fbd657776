#pragma once

#include <heap/solution/boundary_error.hpp>
#include <heap/solution/local_rate.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>

namespace heap::HEAP_SIMD::detail {

/// Estimates ‖u_θ − u‖ / ‖u‖ over the region at the horizon.
///
/// The error obeys the linearised equation, driven by the residual ∂t u_θ − rate and started from the error of the fit.
/// By Feynman-Kac it is the mean of those along the linearised equation's paths, run back from the horizon. A norm of
/// the residual would ignore that most of it cancels; this keeps the signs, and costs a few thousand paths.
class ErrorEstimate {
 public:
  HEAP_DIRECTS explicit ErrorEstimate(const Run& run)
      : run_(run),
        setting_(*run.setting),
        rate_(run, run.relaxation / 2),  // stiffer than the run, so that the run's own relaxation counts as error

        random_{split_key(run.seed, 4)},
        copies_(std::clamp<Index>(4000 / std::max<Index>(run.trajectory.steps(), 1), 64, 192)),
        paths_(setting_.dim, starts * copies_),
        error_(Shape{starts * copies_}),
        weight_(error_ + 1),
        lost_(error_) {
    const PointSet origins = sample(setting_.region_sampler(), random_.next_key(), starts);
    paths_.coordinates.view().split(1, copies_, starts).assign(origins.coordinates.view().split(1, 1, starts));
  }

  HEAP_DIRECTS double operator()() {
    const Trajectory& trajectory = run_.trajectory;
    const Tensor<double> answer = rate_.values(trajectory.states.back(), paths_);
    const BoundaryError boundary(run_);
    for (Index step = trajectory.steps() - 1; step >= 0; --step) {
      step_back(step);
      boundary(trajectory.times[step], trajectory.states[step], paths_, weight_.data(), error_.data());
    }
    const Tensor<double> fitted = rate_.values(trajectory.states[0], paths_);
    const Tensor<double> exact(error_.shape(), setting_.initial(paths_));
    error_ += select(weight_, weight_ * (fitted - exact), 0);
    if (mean(lost_) > 0.5) return 1;

    const double size = std::max(maximum(abs(answer)), 1e-300);
    error_ *= 1 / size;
    const View<double> by_start = error_.view().split(0, copies_, starts);
    Tensor<double> means = sum(by_start, 0);
    means *= 1.0 / static_cast<double>(copies_);
    const double noise = mean(square(by_start - means)) / static_cast<double>(copies_ - 1);
    // The noise of the means is taken out, down to what this many starts can resolve.
    const double squared = std::max(mean(square(means)) - noise, noise * std::sqrt(2.0 / starts));
    const double estimate = std::sqrt(squared / std::max(mean(square(answer / size)), 1e-30));
    return std::isfinite(estimate) ? estimate : 1;
  }

 private:
  static constexpr Index starts = 32;
  static constexpr Index few_steps = 25;

  struct Node {
    double offset;  // from the middle of a step, as a share of it
    double weight;
  };

  /// Gauss's rule. A run of few steps is accurate enough to need the finer one.
  std::vector<Node> quadrature() const {
    if (run_.trajectory.steps() > few_steps) return {{-std::sqrt(1.0 / 12), 0.5}, {std::sqrt(1.0 / 12), 0.5}};
    return {{-std::sqrt(0.15), 5.0 / 18}, {0, 8.0 / 18}, {std::sqrt(0.15), 5.0 / 18}};
  }

  HEAP_DIRECTS void step_back(Index step) {
    const Trajectory& trajectory = run_.trajectory;
    const double begin = trajectory.times[step];
    const double length = trajectory.times[step + 1] - begin;
    Tensor<double> defect = rate_.values(trajectory.states[step + 1], paths_);
    const Tensor<double> before = rate_.values(trajectory.states[step], paths_);
    defect -= before;
    for (const Node& node : quadrature()) {
      const double t = begin + length * (0.5 + node.offset);
      defect -= rate_(t, trajectory.at(t), paths_, node.offset < 0) * (length * node.weight);
    }
    const Tensor<double> growth = rate_.by_value * length;
    const auto known = abs(defect * growth) < HUGE_VAL;
    error_ += select(known, weight_ * defect * select(abs(growth) > 1e-6, (exp(growth) - 1) / growth, 1), 0);
    weight_ = select(known, weight_ * exp(growth), 0);
    lost_ = max(lost_, 1 - known);
    move_paths(begin + length / 2, length);
  }

  /// By the linearised equation's drift and diffusion at time `t`.
  void move_paths(double t, double length) {
    using V = Packet<double>;
    Tensor<double>& x = paths_.coordinates;
    const int dim = setting_.dim;
    const std::uint64_t key = random_.next_key();
    const auto kernel = [&](Index /*member*/, Index point, Rows<V> move) {
      const Rows<V> here{x.data() + point, paths_.pitch()};
      const ConstRows<V> drift{rate_.by_gradient.data() + point, paths_.pitch()};
      for (int i = 0; i < dim; ++i) move.set(i, (setting_.logarithmic ? drift[i] / here[i] : drift[i]) * length);
      const V time = max(V::load(rate_.by_diffusion.data() + point), 0) * length;
      setting_.dynamics->diffuse({dim, t, read_only(here)}, time, key, point, move, move.from(dim));
      // An own sampler may keep to where σ is defined. A path that has left that place stands still.
      V size = 0;
      for (int i = 0; i < dim; ++i) size += abs(move[i]);
      const V sound = size < HUGE_VAL;
      for (int i = 0; i < dim; ++i) {
        const V step = select(sound, move[i], 0);
        here.set(i, setting_.logarithmic ? here[i] * exp(step) : here[i] + step);
      }
    };
    Cpu::for_each_point<double>(1, paths_.pitch(), dim + setting_.dynamics->work_rows(), kernel);
    if (setting_.period == 0) return;
    for (double& coordinate : std::span(x.data(), x.size())) coordinate = std::remainder(coordinate, setting_.period);
  }

  const Run& run_;
  const Setting& setting_;
  LocalRate rate_;
  Random random_;
  Index copies_;  // paths from each start
  PointSet paths_;
  Tensor<double> error_;
  Tensor<double> weight_;
  Tensor<double> lost_;  // 1 for a path that has reached a place where the equation is not defined
};

}  // namespace heap::HEAP_SIMD::detail
