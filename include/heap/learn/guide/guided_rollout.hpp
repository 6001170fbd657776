#pragma once

#include <heap/learn/guide/guide.hpp>
#include <heap/learn/operator/rollout.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::detail {

/// Carries a batch of problems along the guide's paths. The unroll goes from the guide's velocity towards the QP's, and
/// the model's `gain` times their difference is integrated into a correction of the path. The steps are RK4's, and
/// equal in the root of the time since the start or an event, which suits a kink. It refers to the model.
template <Backend B>
class GuidedRollout {
 public:
  /// Serves batches of the size and form of `like`.
  HEAP_DIRECTS GuidedRollout(const Model& model, std::span<const Problem> like, int steps)
      : learned_(model.learned),
        steps_(steps),
        size_(learned_.ansatz.parameters()),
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
    assembler_.set_members(members);
    const View<const float> weights(learned_.weights.data(), learned_.guide->weight_shape(size_));
    Tensor<float> features(Shape{std::ssize(members), weights.shape()[1]});
    for (Index m = 0; m < std::ssize(members); ++m) std::ranges::copy(starts[m].features, features[m].data());
    std::vector<Trajectory> paths(members.size());
    for (period_ = 0; period_ < learned_.guide->periods; ++period_) {
      const Tensor<float> emitted = matmul(features, weights[period_]);
      emitted_ = to_tensor<double, Cpu>(emitted.shape(), emitted.to_vector());
      integrate_corrections(split_key(seed, period_));
      parallel_for(std::ssize(members), parallel_work, [&](Index m) { paths[m].append(trajectory(m)); });
    }
    return paths;
  }

  static constexpr int knots = 16;  // of a trajectory, in each period

 private:
  void integrate_corrections(std::uint64_t key) {
    Tensor<double> correction(theta_.shape());
    corrections_ = {correction};
    for (int step = 0; step < steps_; ++step) {
      rk4_.step(correction.view(), 1.0 / steps_, [&](View<const double> so_far, double share, const View<double>& out) {
        correct((step + share) / steps_, split_key(key, step), so_far, out);
      });
      corrections_.push_back(correction);
    }
  }

  static AssemblySettings settings_for(const Model& model, std::span<const Problem> like, int steps) {
    AssemblySettings settings = grouped_settings<B>(model, like, steps, true, 0);
    settings.reach = guided_reach;
    return settings;
  }

  Periods periods(Index m) const { return Periods(setting_of(assembler_.members()[m])); }
  double length(Index m) const { return periods(m).length(period_); }

  Vector guided_state(Index m, double s) const {
    Vector theta = starts_[m].theta;
    add_emitted(theta, emitted_[m], time_basis({period_, s}));
    periods(m).hold(*learned_.guide, {period_, s}, theta);
    return theta;
  }

  /// The guide's own dθ/dt, but for the clock.
  Vector guided_slope(Index m, double s) const {
    Vector slope(size_);
    if (length(m) > 0) add_emitted(slope, emitted_[m], time_basis({period_, s}, true), 1 / (2 * s * length(m)));
    slope[0] = 0;
    return slope;
  }

  /// The slope of the corrections by s.
  void correct(double s, std::uint64_t key, View<const double> so_far, const View<double>& out) {
    out.assign(0);
    if (s == 0) return;
    const Index count = theta_.shape()[0];
    std::vector<float> states;
    std::vector<float> slopes;
    Vector progress;
    for (Index m = 0; m < count; ++m) {
      Vector theta = guided_state(m, s);
      add_scaled(theta.data(), 1.0, so_far[m].data(), size_);
      const Vector slope = guided_slope(m, s);
      states.insert(states.end(), theta.begin(), theta.end());
      slopes.insert(slopes.end(), slope.begin(), slope.end());
      progress.push_back(theta[0] / assembler_.members()[m].horizon());
    }
    assembler_.draw(key, progress);
    theta_.view().upload(states);
    velocity_.view().upload(slopes);
    controls_.view().slice(1, controls_.shape()[1] - size_, size_).assign(velocity_);
    assembler_.for_each_group([&](const MemberGroup& group) {
      unrolls_[group.worker].run(assembler_.assemble_group(group, theta_), group.of(controls_.view()),
                                 group.of(velocity_.view()));
    });
    const std::vector<float> found = velocity_.to_vector();
    for (Index m = 0; m < count; ++m) {
      const double factor = learned_.guide->gain * 2 * s * length(m);
      for (Index k = 1; k < size_; ++k) out(m, k) = factor * (found[m * size_ + k] - slopes[m * size_ + k]);
      if (!std::isfinite(total({out[m].data(), out[m].data() + size_}))) out[m].assign(0);  // beyond the range of float
    }
  }

  /// Within a step, the correction grows evenly with t.
  Trajectory trajectory(Index m) const {
    if (length(m) == 0) return {{periods(m).end(period_)}, {guided_state(m, 0)}, {Vector(size_)}};
    Trajectory path;
    for (int k = 0; k <= knots; ++k) {
      const double s = static_cast<double>(k) / knots;
      const int step = std::min(k * steps_ / knots, steps_ - 1);
      const double begun = square(1.0 * step / steps_);
      const double share = square((step + 1.0) / steps_) - begun;
      Vector& theta = path.states.emplace_back(guided_state(m, s));
      Vector& slope = path.slopes.emplace_back(guided_slope(m, std::max(s, 0.5 / knots)));
      for (const int end : {0, 1}) {
        const double* correction = corrections_[step + end][m].data();
        const double done = (s * s - begun) / share;
        add_scaled(theta.data(), end == 1 ? done : 1 - done, correction, size_);
        add_scaled(slope.data(), (2 * end - 1) / (share * length(m)), correction, size_);
      }
      slope[0] = 1;
      path.times.push_back(theta[0]);
    }
    return path;
  }

  const Learned& learned_;
  int steps_;
  Index size_;
  int period_ = 0;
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
