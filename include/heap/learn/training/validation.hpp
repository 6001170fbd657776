#pragma once

#include <heap/learn/training/batch_work.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace heap::detail {

/// Fixed members of the family, on which training measures its operator and chooses what it does not learn.
template <Backend B>
class Validation {
 public:
  /// It refers to all but `cohort`, and changes the model's time steps and scales.
  Validation(Cohort cohort, BatchWork<B>& work, Model& model, const TrainOptions& options)
      : cohort_(std::move(cohort)), work_(work), model_(model), options_(options) {}

  /// Has the work use `network`, with the model as it now is.
  void adopt(const Hypernetwork<float, B>& network) { work_.set_operator(model_, network, cohort_); }

  typename BatchWork<B>::Verdict judge() {
    work_.solve(cohort_, seed);
    return work_.judge(cohort_, seed + 1);
  }

  /// As of the last call.
  bool diverged() const { return cohort_.diverged(); }

  /// Unless the options give them: the least power of two whose doubling changes the members' answers by a small share
  /// of their movement, or by much less than the operator's own residual does. It leaves the members solved.
  void choose_time_steps(const Hypernetwork<float, B>& network) {
    const int given = options_.form.time_steps;
    int& steps = model_.options.time_steps;
    const auto movement = [&](int count) {
      steps = count;
      adopt(network);
      work_.solve(cohort_, seed);
      return cohort_.movement(model_.learned.ansatz);
    };
    Tensor<double> coarse = movement(given > 0 ? given : 2);
    while (given == 0 && steps < (diverged() ? most_time_steps : most_accurate_steps)) {
      const bool sound = !diverged();
      Tensor<double> fine = movement(2 * steps);
      const double residual = std::sqrt(work_.judge(cohort_, seed + 1).loss / options_.loss.pde);
      const double allowed = std::clamp(0.25 * residual, 0.003, 0.1);
      const double size = maximum(abs(fine)) + 1e-300;  // squares of the movement itself may underflow
      const double excess = norm((fine - coarse) / size) - allowed * norm(fine / size);
      if (sound && agreed(options_.team, {excess})[0] <= 0) {
        movement(steps / 2);
        return;
      }
      coarse = std::move(fine);
    }
  }

  /// Sets the units of the hypernetwork's inputs and outputs from the last solutions, which must not have used them.
  void measure_scales() {
    Learned& learned = model_.learned;
    double distance = 0;
    double speed = 0;
    for (const Trajectory& path : cohort_.paths) {
      const std::vector<double>& middle = path.states[(sound_states(path) - 1) / 2];
      for (std::size_t i = 0; i < middle.size(); ++i) {
        distance += square(middle[i] - learned.base[i]);
        speed += square(path.slopes[0][i]);
      }
    }
    if (speed > 1e59) throw RunError("training failed: the equation's right-hand side is not finite at t = 0");
    const auto count = static_cast<double>(cohort_.paths.size() * learned.base.size());
    learned.state_scale = 2 * std::sqrt(distance / count) + 1e-6;
    learned.velocity_scale = std::sqrt(speed / count) + 1e-20;
  }

 private:
  static constexpr int most_accurate_steps = 32;
  static constexpr int most_time_steps = 256;  // only stability may ask for this many
  static constexpr std::uint64_t seed = 0;

  Cohort cohort_;
  BatchWork<B>& work_;
  Model& model_;
  const TrainOptions& options_;
};

}  // namespace heap::detail
