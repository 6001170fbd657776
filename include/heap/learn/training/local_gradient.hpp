#pragma once

#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/training/loss.hpp>

#include <span>
#include <vector>

namespace heap::detail {

/// A batch of problems, each at one instant.
struct States {
  std::vector<Problem> members;
  std::vector<double> progress;  // as shares of the horizons
  std::vector<double> thetas;    // [batch, parameters]

  void add(const Problem& member, const Trajectory& path, double share) {
    // At 0 there is nothing to interpolate, and the first step may have diverged.
    add(member, share == 0 ? path.states[0] : path.at(share * path.times.back()), share);
  }

  void add(const Problem& member, const std::vector<double>& theta, double share) {
    members.push_back(member);
    progress.push_back(share);
    thetas.insert(thetas.end(), theta.begin(), theta.end());
  }
};

/// The loss of the operator at given states, and its gradient with θ held fixed. The velocity is judged on other points
/// than those it was computed from, so matching the sample at the expense of the rest earns nothing.
template <Real T, Backend B>
class LocalGradient {
 public:
  LocalGradient(const Model& model, const Hypernetwork<T, B>& network, std::span<const Problem> like,
                const LossOptions& options, Index first_member = 0)
      : options_(options),
        least_rate_(negligible_rate(model)),
        first_member_(first_member),
        solved_(model.learned.ansatz, like,
                grouped_settings<B>(model, like, model.options.time_steps, false, first_member)),
        judged_(model.learned.ansatz, like,
                grouped_settings<B>(model, like, model.options.time_steps, false, first_member)),
        heap_(model, network, solved_),
        theta_(Shape{std::ssize(like), solved_.qp().parameters()}),
        velocity_(theta_),
        group_tapes_(solved_.workers()) {}

  /// Waits for the device.
  double loss(const States& states, std::uint64_t key) {
    load(states, key);
    heap_(solved_, theta_, 0, velocity_.view());
    std::vector<double> shares(states.members.size());  // summed in one order, whichever worker has which
    solved_.for_each_group([&](const MemberGroup& group) {
      shares[group.first] = share_of_loss(group, fresh_tape(group).constant(group.of(velocity_.view()))).value().item();
    });
    return total(shares);
  }

  /// Those of the last call.
  std::vector<double> step_sizes() const { return heap_.step_sizes(); }

  /// Adds to `gradient`, which is laid out like the network's weights.
  void accumulate(const States& states, std::uint64_t key, double dropout, const View<T, B>& gradient) {
    load(states, key);
    const Dropout dropped{dropout, split_key(key, 2), first_member_};
    network_tape_.clear();
    const Var<T, B> controls = heap_.record_controls(network_tape_.constant(theta_), 0, gradient, dropped);
    const View<T, B> of_controls = network_tape_.scratch(controls.shape());
    of_controls.assign(0);
    solved_.for_each_group([&](const MemberGroup& group) {
      Tape<T, B>& tape = fresh_tape(group);
      if (heap_.reads_qp()) solved_.assemble_group(group, theta_);
      const Var<T, B> own = tape.parameter(group.of(controls.value()), group.of(of_controls));
      tape.backward(share_of_loss(group, heap_.record_velocity(solved_.qp(group.worker), own, nullptr, group.worker)));
    });
    network_tape_.backward(controls, of_controls);
  }

 private:
  void load(const States& states, std::uint64_t key) {
    theta_.view().upload(std::vector<T>(states.thetas.begin(), states.thetas.end()));
    heap_.set_members(states.members);
    heap_.set_progress(states.progress);
    for (Assembler<T, B>* assembler : {&solved_, &judged_}) {
      if (assembler == &solved_ && !heap_.reads_qp()) continue;
      assembler->set_members(states.members);
      assembler->draw(split_key(key, assembler == &solved_ ? 0 : 1), states.progress);
    }
  }

  Tape<T, B>& fresh_tape(const MemberGroup& group) {
    group_tapes_[group.worker].clear();
    return group_tapes_[group.worker];
  }

  /// One group's part of the batch's mean loss.
  Var<T, B> share_of_loss(const MemberGroup& group, const Var<T, B>& velocity) {
    return operator_loss(judged_.assemble_group(group, theta_), velocity, options_, least_rate_) *
           (static_cast<double>(group.count) / static_cast<double>(theta_.shape()[0]));
  }

  LossOptions options_;
  double least_rate_;
  Index first_member_;
  Assembler<T, B> solved_;
  Assembler<T, B> judged_;
  HeapOperator<T, B> heap_;
  Tensor<T, B> theta_;
  Tensor<T, B> velocity_;
  Tape<T, B> network_tape_;
  std::vector<Tape<T, B>> group_tapes_;  // one for each worker
};

}  // namespace heap::detail
