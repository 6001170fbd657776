#pragma once

#include <heap/evolve/assembly/adjoint.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/training/loss.hpp>
#include <heap/learn/training/train_options.hpp>

#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

/// The loss of an operator along its own solutions, and its gradient with θ(t) depending on the weights. The loss is
/// that of `LocalGradient`, averaged over the horizon by the RK4 steps of the solutions themselves.
///
/// A forward pass keeps only states. The backward pass computes each stage again, on a tape that holds one stage at a
/// time. `Gradient::through_time` reverses the very stages of the forward pass, so it is exact. `Gradient::continuous`
/// integrates θ and its adjoint backwards together, taking θ from the forward pass anew at every step, since diffusion
/// cannot be undone over more than a short time.
template <Real T, Backend B>
class PathGradient {
 public:
  using Members = std::span<const Problem>;
  using Starts = std::span<const std::vector<double>>;

  /// Serves batches of the size and form of `like`, made by `differentiable_instance_of`. It refers to `network`.
  PathGradient(const Model& model, const Hypernetwork<T, B>& network, Members like, const LossOptions& options,
               Gradient scheme, Index first_member = 0)
      : options_(options),
        least_rate_(negligible_rate(model)),
        exact_(scheme == Gradient::through_time),
        steps_(model.options.time_steps),
        dropout_{.first_row = first_member},
        solved_(model.learned.ansatz, like, assembly_settings(model.options, steps_, false, first_member)),
        judged_(model.learned.ansatz, like, assembly_settings(model.options, steps_, false, first_member)),
        heap_(model, network, solved_),
        of_judged_(model.learned.ansatz, judged_),
        theta_(Shape{std::ssize(like), solved_.qp().parameters()}),
        lengths_(Shape{std::ssize(like), 1}),
        checkpoints_(Shape{steps_, exact_ ? 4 : 1, std::ssize(like), solved_.qp().parameters()}),
        pair_(Shape{2, std::ssize(like), solved_.qp().parameters()}),
        of_velocity_(theta_),
        of_stage_(theta_),
        forwards_(theta_.shape()),
        backwards_(pair_.shape()) {
    require(scheme != Gradient::local, "gradient: the local gradient does not run through time");
    if (heap_.reads_qp()) of_solved_.emplace(model.learned.ansatz, solved_);
  }

  PathGradient(const PathGradient&) = delete;  // its members refer to each other
  PathGradient& operator=(const PathGradient&) = delete;
  ~PathGradient() = default;

  /// The batch's mean. It waits for the device.
  double loss(Members members, Starts thetas, std::uint64_t key, double dropout = 0) {
    start(members, thetas, key, dropout);
    double total = 0;
    for (Index step = 0; step < steps_; ++step) {
      enter(step, true);
      forwards_.step(theta_.view(), lengths_, [&](ConstView<T, B> theta, double stage, const View<T, B>& out) {
        evaluate(theta, stage, out);
        tape_.clear();
        const SampledQp<T, B>& qp = judged_.assemble(theta, stage / steps_);
        total +=
            rk4_weight(stage) / steps_ * operator_loss(qp, tape_.constant(out), options_, least_rate_).value().item();
      });
    }
    return total;
  }

  /// Adds the gradient of `loss` to `gradient`, which is laid out like the network's weights. It is not finite if a
  /// solution diverged. It does not wait for the device.
  void accumulate(Members members, Starts thetas, std::uint64_t key, double dropout, const View<T, B>& gradient) {
    start(members, thetas, key, dropout);
    for (Index step = 0; step < steps_; ++step) {
      enter(step, false);
      Index kept = 0;
      forwards_.step(theta_.view(), lengths_, [&](ConstView<T, B> theta, double stage, const View<T, B>& out) {
        if (exact_) checkpoints_[step][kept++].assign(theta);
        evaluate(theta, stage, out);
      });
      if (!exact_) checkpoints_[step][0].assign(theta_);
    }
    pair_[1].assign(0);
    for (Index step = steps_ - 1; step >= 0; --step) {
      enter(step, true);
      exact_ ? reverse_stages(step, gradient) : integrate_back(step, gradient);
    }
  }

  /// θ at the horizons, as of the last call.
  const Tensor<T, B>& final_states() const { return theta_; }

 private:
  static double rk4_weight(double stage) { return stage == 0.5 ? 1.0 / 3 : 1.0 / 6; }

  void start(Members members, Starts thetas, std::uint64_t key, double dropout) {
    solved_.set_members(members);
    judged_.set_members(members);
    heap_.set_members(members);
    std::vector<T> flat;
    for (const std::vector<double>& theta : thetas) flat.insert(flat.end(), theta.begin(), theta.end());
    theta_.view().upload(flat);
    flat.clear();
    for (const Problem& member : members) flat.push_back(static_cast<T>(setting_of(member).horizon / steps_));
    lengths_.view().upload(flat);
    key_ = key;
    dropout_.rate = dropout;
  }

  /// A step's points and dropout are the same whenever it is entered.
  void enter(Index step, bool judging) {
    const double now = static_cast<double>(step) / steps_;
    if (heap_.reads_qp()) solved_.draw(split_key(split_key(key_, 0), step), now, 1.0 / steps_);
    if (judging) judged_.draw(split_key(split_key(key_, 1), step), now, 1.0 / steps_);
    dropout_.key = split_key(split_key(key_, 2), step);
    heap_.set_progress({&now, 1});
  }

  void evaluate(ConstView<T, B> theta, double stage, const View<T, B>& velocity) {
    heap_(solved_, theta, stage / steps_, velocity, dropout_);
  }

  /// Differentiates one stage's share of the loss plus `of_velocity_` · v, into `of_stage_` and `gradient`. Returns v.
  View<const T, B> pull_back(ConstView<T, B> stage_theta, double stage, const View<T, B>& gradient) {
    tape_.clear();
    of_stage_.view().assign(0);
    const double elapsed = stage / steps_;
    const Var<T, B> theta = tape_.parameter(stage_theta, of_stage_);
    QpGradient<T, B>* of_qp = of_solved_ ? &of_solved_->record(theta, elapsed) : nullptr;
    const Var<T, B> velocity =
        heap_.record_velocity(solved_.qp(), heap_.record_controls(theta, elapsed, gradient, dropout_), of_qp);
    const Var<T, B> loss =
        operator_loss(judged_.qp(), velocity, options_, least_rate_, &of_judged_.record(theta, elapsed));
    tape_.backward(loss * (rk4_weight(stage) / steps_) + sum(velocity * tape_.constant(of_velocity_)));
    return velocity.value();
  }

  /// A stage's velocity moves the step's end by its weight, and the next stage by that one's share of the step.
  void reverse_stages(Index step, const View<T, B>& gradient) {
    constexpr double stages[] = {0, 0.5, 0.5, 1, 0};
    const View<T, B> of_end = pair_[0];
    of_end.assign(pair_[1]);
    of_stage_.view().assign(0);
    for (int i = 3; i >= 0; --i) {
      of_velocity_ = (of_end * rk4_weight(stages[i]) + of_stage_ * stages[i + 1]) * lengths_;
      pull_back(checkpoints_[step][i], stages[i], gradient);
      pair_[1] += of_stage_;
    }
  }

  /// One RK4 step of (θ, λ) against the time, with λ′ = −λᵀ ∂v/∂θ − ∂loss/∂θ. The weights' gradient is the integral of
  /// the same terms by the weights, so each stage is differentiated with its weight in that integral.
  void integrate_back(Index step, const View<T, B>& gradient) {
    pair_[0].assign(checkpoints_[step][0]);
    backwards_.step(pair_.view(), lengths_, [&](ConstView<T, B> pair, double stage, const View<T, B>& out) {
      of_velocity_ = pair[1] * rk4_weight(stage) * lengths_;
      out[0].assign(-pull_back(pair[0], 1 - stage, gradient));
      out[1].assign(of_stage_ / (lengths_ * rk4_weight(stage)));
    });
  }

  LossOptions options_;
  double least_rate_;
  bool exact_;
  int steps_;
  std::uint64_t key_ = 0;
  Dropout dropout_;
  Assembler<T, B> solved_;
  Assembler<T, B> judged_;
  HeapOperator<T, B> heap_;
  std::optional<AssemblyAdjoint<T, B>> of_solved_;
  AssemblyAdjoint<T, B> of_judged_;
  Tensor<T, B> theta_;
  Tensor<T, B> lengths_;
  Tensor<T, B> checkpoints_;  // each stage's θ, or each step's last
  Tensor<T, B> pair_;         // a state or scratch, then the adjoint λ
  Tensor<T, B> of_velocity_;
  Tensor<T, B> of_stage_;
  Rk4<T, B> forwards_;
  Rk4<T, B> backwards_;
  Tape<T, B> tape_;
};

}  // namespace heap::detail
