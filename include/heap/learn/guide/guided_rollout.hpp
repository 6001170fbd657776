#pragma once

#include <heap/learn/guide/start_fit.hpp>
#include <heap/learn/operator/rollout.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::detail {

/// Carries a batch of problems along the guide's paths. The unroll goes from the guide's velocity towards the QP's, and
/// the model's `gain` times their difference is integrated into a correction of the path. The steps are RK4's, and
/// equal in s = √(t / horizon), which suits a kinked start. It refers to the model.
template <Backend B>
class GuidedRollout {
 public:
  /// Serves batches of the size and form of `like`.
  HEAP_DIRECTS GuidedRollout(const Model& model, std::span<const Problem> like, int steps)
      : learned_(model.learned),
        steps_(steps),
        size_(learned_.ansatz.parameters()),
        weights_(to_tensor<double, Cpu>({learned_.guide->features(), Guide::terms * size_}, learned_.weights)),
        assembler_(learned_.ansatz, like, settings_for(model, like, steps)),
        theta_(Shape{std::ssize(like), size_}),
        velocity_(theta_),
        rk4_(theta_.shape()) {
    UnrollSettings settings = unroll_settings(model.options);
    settings.narrow_damping = learned_.guide->damping;
    for (Index worker = 0; worker < assembler_.workers(); ++worker) unrolls_.emplace_back(assembler_.qp(), settings);
    controls_ = Tensor<float, B>(Shape{std::ssize(like), unrolls_[0].layout().start() + size_});
    controls_.view().slice(1, unrolls_[0].layout().clip_weight(), 1).assign(1);
  }

  HEAP_DIRECTS std::vector<Trajectory> operator()(std::span<const Problem> members, std::span<const GuidedStart> starts,
                                                  std::uint64_t seed) {
    starts_ = starts;
    Tensor<double> features(Shape{std::ssize(members), weights_.shape()[0]});
    for (Index m = 0; m < std::ssize(members); ++m) features[m].upload(starts[m].features);
    emitted_ = matmul(features, weights_);
    assembler_.set_members(members);
    Tensor<double> correction(theta_.shape());
    corrections_ = {correction};
    for (int step = 0; step < steps_; ++step) {
      const double begun = square(1.0 * step / steps_);
      assembler_.draw(split_key(seed, step), begun, square((step + 1.0) / steps_) - begun);
      rk4_.step(correction.view(), 1.0 / steps_, [&](View<const double> so_far, double share, const View<double>& out) {
        correct((step + share) / steps_, begun, so_far, out);
      });
      corrections_.push_back(correction);
    }
    std::vector<Trajectory> paths(members.size());
    parallel_for(std::ssize(members), parallel_work, [&](Index m) { paths[m] = trajectory(m); });
    return paths;
  }

 private:
  static constexpr int knots = 16;

  static AssemblySettings settings_for(const Model& model, std::span<const Problem> like, int steps) {
    AssemblySettings settings = grouped_settings<B>(model, like, steps, true, 0);
    settings.reach = guided_reach;
    return settings;
  }

  double horizon(Index m) const { return setting_of(assembler_.members()[m]).horizon; }

  Vector guided_state(Index m, double s) const {
    Vector theta = starts_[m].theta;
    add_emitted(theta, emitted_[m].data(), time_basis(s));
    theta[0] = s * s * horizon(m);
    return theta;
  }

  /// The guide's own dθ/dt, but for the clock.
  Vector guided_slope(Index m, double s) const {
    Vector slope(size_);
    add_emitted(slope, emitted_[m].data(), time_basis(s, true), 1 / (2 * s * horizon(m)));
    slope[0] = 0;
    return slope;
  }

  /// The slope of the corrections by s, in the step that began at this share of the horizon.
  void correct(double s, double begun, View<const double> so_far, const View<double>& out) {
    out.assign(0);
    if (s == 0) return;
    const Index count = theta_.shape()[0];
    std::vector<float> states;
    std::vector<float> slopes;
    for (Index m = 0; m < count; ++m) {
      Vector theta = guided_state(m, s);
      add_scaled(theta.data(), 1.0, so_far[m].data(), size_);
      const Vector slope = guided_slope(m, s);
      states.insert(states.end(), theta.begin(), theta.end());
      slopes.insert(slopes.end(), slope.begin(), slope.end());
    }
    theta_.view().upload(states);
    velocity_.view().upload(slopes);
    controls_.view().slice(1, controls_.shape()[1] - size_, size_).assign(velocity_);
    assembler_.for_each_group([&](const MemberGroup& group) {
      unrolls_[group.worker].run(assembler_.assemble_group(group, theta_, s * s - begun), group.of(controls_.view()),
                                 group.of(velocity_.view()));
    });
    const std::vector<float> found = velocity_.to_vector();
    for (Index m = 0; m < count; ++m) {
      const double factor = learned_.guide->gain * 2 * s * horizon(m);
      for (Index k = 1; k < size_; ++k) out(m, k) = factor * (found[m * size_ + k] - slopes[m * size_ + k]);
      if (!std::isfinite(total({out[m].data(), out[m].data() + size_}))) out[m].assign(0);  // beyond the range of float
    }
  }

  /// Within a step, the correction grows evenly with t.
  Trajectory trajectory(Index m) const {
    Trajectory path;
    for (int k = 0; k <= knots; ++k) {
      const double s = static_cast<double>(k) / knots;
      const int step = std::min(k * steps_ / knots, steps_ - 1);
      const double begun = square(1.0 * step / steps_);
      const double length = square((step + 1.0) / steps_) - begun;
      Vector& theta = path.states.emplace_back(guided_state(m, s));
      Vector& slope = path.slopes.emplace_back(guided_slope(m, std::max(s, 0.5 / knots)));
      for (const int end : {0, 1}) {
        const double* correction = corrections_[step + end][m].data();
        const double done = (s * s - begun) / length;
        add_scaled(theta.data(), end == 1 ? done : 1 - done, correction, size_);
        add_scaled(slope.data(), (2 * end - 1) / (length * horizon(m)), correction, size_);
      }
      slope[0] = 1;
      path.times.push_back(theta[0]);
    }
    return path;
  }

  const Learned& learned_;
  int steps_;
  Index size_;
  Tensor<double> weights_;
  Assembler<float, B> assembler_;
  std::vector<Unroll<float, B>> unrolls_;  // one for each worker
  Tensor<float, B> theta_;
  Tensor<float, B> velocity_;
  Rk4<double, Cpu> rk4_;
  Tensor<float, B> controls_;
  std::span<const GuidedStart> starts_;
  Tensor<double> emitted_;                   // a row for each member
  std::vector<Tensor<double>> corrections_;  // likewise, at the ends of the steps
};

}  // namespace heap::detail
