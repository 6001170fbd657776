#pragma once

#include <heap/solution/local_rate.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>

namespace heap::HEAP_SIMD::detail {

/// Estimates ‖u_θ − u‖ / ‖u‖ over the region at the horizon, for a problem without boundaries.
///
/// The error obeys the linearised equation, driven by the residual ∂t u_θ − rate and started from the error of the fit.
/// By Feynman-Kac it is the mean of those along the linearised equation's paths, run back from the horizon. A norm of
/// the residual would ignore that most of it cancels; this keeps the signs, and costs a few thousand paths.
///
/// The paths come in rounds, until their means stand out from their noise. For a run in logarithms they follow the
/// equation of log u, and so the relative error.
class ErrorEstimate {
 public:
  /// No more paths are spent on an error that is known to be below `negligible`.
  HEAP_DIRECTS ErrorEstimate(const Run& run, double negligible, Index starts = few_starts)
      : run_(run),
        setting_(*run.setting),
        rate_(run, run.relaxation / 2),  // stiffer than the run, so that the run's own relaxation counts as error
        parts_(parts_of(run, negligible)),
        negligible_(negligible),
        starts_(starts),
        copies_(std::max<Index>((parts_ > 1 ? 384 : 1024) / starts, 3)),
        random_{split_key(run.seed, 4)},
        origins_(sample(setting_.region_sampler(), random_.next_key(), starts_)),
        paths_(setting_.dim, starts_ * copies_),
        error_(Shape{starts_ * copies_}),
        weight_(error_),
        highest_(error_),
        lost_(error_) {}

  HEAP_DIRECTS double operator()() {
    const Tensor<double> answer = rate_.values(run_.trajectory.states.back(), origins_);
    const double size = std::max(maximum(abs(answer)), 1e-300);
    const Index most_rounds =
        starts_ == many_starts
            ? 1
            : std::clamp<Index>(most_path_steps / (copies_ * parts_ * run_.trajectory.steps()), 2, 8);
    Tensor<double> sums(Shape{starts_});
    double squares = 0;
    for (Index round = 1;; ++round) {
      run_paths();
      if (mean(lost_) > 0.5) return 1;
      const View<double> by_start = error_.view().split(0, copies_, starts_);
      by_start *= 1 / size;
      if (run_.in_logarithms) by_start *= answer;
      const Tensor<double> more = sum(by_start, 0);
      sums += more.view().reshaped({starts_});
      squares += sum(square(error_)) / static_cast<double>(starts_);
      const auto count = static_cast<double>(round * copies_);
      const double found = mean(square(sums)) / square(count);
      const double noise = (squares / count - found) / (count - 1);
      // The noise of the means is taken out, down to what this many starts can resolve.
      const double squared = std::max(found - noise, noise * std::sqrt(2.0 / static_cast<double>(starts_)));
      const double estimate = std::sqrt(squared / std::max(mean(square(answer / size)), 1e-30));
      if (!std::isfinite(estimate)) return 1;
      // With so little noise, the paths are better spread over more starts, as the error may sit in a few places.
      const bool is_worth_more = parts_ == 1 || estimate > 3 * negligible_;  // paths in parts are dear
      if (starts_ < many_starts && found > 16 * noise && is_worth_more)
        return ErrorEstimate(run_, negligible_, many_starts)();
      if (found > 3 * noise || estimate < negligible_ || round == most_rounds) return std::max(estimate, least_error);
    }
  }

 private:
  static constexpr Index few_starts = 32;
  static constexpr Index many_starts = 256;
  static constexpr Index most_path_steps = 8000;  // from each start
  static constexpr Index few_steps = 25;
  static constexpr double deepest_fall = 8;     // of log u, beside one for each axis
  static constexpr double coarse_error = 5e-4;  // to tell errors above it, longer strides do
  static constexpr double least_error = 1e-9;   // the paths' own rule of quadrature vouches for no less

  /// A path ends where a bound on u binds, and the residual is largest just there. A long stride would pass over that.
  static Index parts_of(const Run& run, double negligible) {
    const auto stops = [](const ConstraintData& c) { return c.is_local() && !c.on_rate(); };
    const bool may_stop = !run.in_logarithms && std::ranges::any_of(run.setting->constraints, stops);
    return may_stop ? std::clamp<Index>((negligible < coarse_error ? 600 : 150) / run.trajectory.steps(), 1, 8) : 1;
  }

  /// u, or its logarithm.
  Tensor<double> levels(std::span<const double> theta) {
    Tensor<double> values = rate_.values(theta, paths_);
    if (run_.in_logarithms) values = log(values);
    return values;
  }

  HEAP_DIRECTS void run_paths() {
    const Trajectory& trajectory = run_.trajectory;
    paths_.coordinates.view().split(1, copies_, starts_).assign(origins_.coordinates.view().split(1, 1, starts_));
    error_.view().assign(0);
    lost_ = error_;
    weight_ = error_ + 1;
    highest_ = error_ - HUGE_VAL;
    for (Index step = trajectory.steps() - 1; step >= 0; --step) {
      const double length = (trajectory.times[step + 1] - trajectory.times[step]) / static_cast<double>(parts_);
      for (Index part = parts_ - 1; part >= 0; --part)
        step_back(trajectory.times[step] + static_cast<double>(part) * length, length);
    }
    Tensor<double> exact(error_.shape(), setting_.initial(paths_));
    if (run_.in_logarithms) exact = log(exact);
    Tensor<double> miss = levels(trajectory.states[0]);
    miss -= exact;
    error_ += select(abs(miss) < HUGE_VAL, weight_ * miss, 0);
  }

  struct Node {
    double offset;  // from the middle of a step, as a share of it
    double weight;
  };

  /// Gauss's rule. A run of few steps is accurate enough to need the finer one.
  std::vector<Node> quadrature() const {
    if (run_.trajectory.steps() > few_steps) return {{-std::sqrt(1.0 / 12), 0.5}, {std::sqrt(1.0 / 12), 0.5}};
    return {{-std::sqrt(0.15), 5.0 / 18}, {0, 8.0 / 18}, {std::sqrt(0.15), 5.0 / 18}};
  }

  /// The integral of the residual over a step. This and the next leave the rate linearised.
  HEAP_DIRECTS Tensor<double> defect_by_levels(double begin, double length) {
    const Trajectory& trajectory = run_.trajectory;
    Tensor<double> defect = levels(trajectory.at(begin + length));
    if (run_.in_logarithms) {
      // True paths climb towards the bulk. One that has fallen far is in tails of the ansatz that nothing has shaped.
      highest_ = max(highest_, defect);
      weight_ *= defect > highest_ - (deepest_fall + setting_.dim);
    }
    defect -= levels(trajectory.at(begin));
    for (const Node& node : quadrature()) {
      const double t = begin + length * (0.5 + node.offset);
      const Tensor<double>& rate = rate_(t, trajectory.at(t), paths_, node.offset <= 0);
      defect -= (run_.in_logarithms ? rate_.of_logarithm(paths_, node.offset <= 0) : rate) * (length * node.weight);
    }
    return defect;
  }

  Tensor<double> defect_at_middle(double begin, double length) {
    const double t = begin + length / 2;
    const Tensor<double>& rate = rate_(t, run_.trajectory.at(t), paths_, true, run_.trajectory.slope_at(t));
    return (rate_.jets()[clock_row] - rate) * length;
  }

  HEAP_DIRECTS void step_back(double begin, double length) {
    const Tensor<double> defect = parts_ > 1 ? defect_at_middle(begin, length) : defect_by_levels(begin, length);
    const Tensor<double> growth = rate_.by_value * length;
    const auto known = abs(defect * growth) < HUGE_VAL;
    error_ += select(known * weight_, weight_ * defect * select(abs(growth) > 1e-6, (exp(growth) - 1) / growth, 1), 0);
    lost_ = max(lost_, select(weight_, 1 - known, 0));
    weight_ = select(known * weight_, weight_ * exp(growth), 0);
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
  Index parts_;  // of a step of the run, which a path takes one by one
  double negligible_;
  Index starts_;
  Index copies_;  // of each start, in one round
  Random random_;
  PointSet origins_;
  PointSet paths_;
  Tensor<double> error_;
  Tensor<double> weight_;
  Tensor<double> highest_;  // log u, so far
  Tensor<double> lost_;     // 1 for a path that has reached a place where the equation is not defined
};

}  // namespace heap::HEAP_SIMD::detail
