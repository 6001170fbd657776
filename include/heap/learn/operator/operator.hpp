#pragma once

#include <heap/evolve/assembly/assembler.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/qp/unroll/qp_adjoint.hpp>

#include <cmath>
#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

template <Real T, Backend B>
Hypernetwork<T, B> network_of(const Model& model) {
  const std::vector<float>& weights = model.learned.weights;
  return {hypernetwork_sizes(model), to_tensor<T, B>({std::ssize(weights)}, weights)};
}

/// A network whose outputs are zero but, for HEAP, for two biases: y⁰ starts as the multiplier that clips the target,
/// and the columns start slightly apart, or they would stay equal for ever.
template <Backend B>
Hypernetwork<float, B> fresh_network(const Model& model, std::uint64_t seed) {
  Hypernetwork<float, B> network(hypernetwork_sizes(model), seed);
  if (model.options.kind == OperatorKind::cso) return network;
  const ControlLayout layout{model.options.iterations, model.options.columns};
  const View<float, B> bias = network.layer(network.weights(), model.options.blocks + 1)[model.options.width];
  bias.slice(0, layout.clip_weight(), 1).assign(1);
  if (layout.columns > 1) {
    const auto noise = random_normal<float, B>({layout.start() - layout.spread_x()}, split_key(seed, 1U << 20));
    bias.slice(0, layout.spread_x(), noise.size()).assign(0.02 / static_cast<double>(layout.columns) * noise);
  }
  return network;
}

/// A learned operator for a batch: a hypernetwork reads θ, the time and the problem's coefficients, and steers the
/// unroll that turns the QP into dθ/dt. For CSO it emits dθ/dt itself.
/// It refers to `network`, whose weights may change between calls.
template <Real T, Backend B>
class HeapOperator {
 public:
  /// The unroll takes the members in the groups that `like` assembles.
  HeapOperator(const Model& model, const Hypernetwork<T, B>& network, const Assembler<T, B>& like)
      : network_(network),
        ranges_(model.coefficients),
        constrained_(like.qp().constraints() > 0),
        base_(to_tensor<T, B>({like.qp().parameters()}, model.learned.base)),
        state_gain_(1 / model.learned.state_scale),
        context_gain_(state_size / 2 * std::sqrt(base_.size())),
        context_(Shape{std::ssize(like.members()), 1 + std::ssize(ranges_)}),
        host_context_(context_.size()),
        input_(context_.shape().with(1, network.sizes().inputs)),
        controls_(context_.shape().with(1, network.sizes().outputs)),
        units_(Shape{network.sizes().outputs}),
        hidden_(Shape{2, context_.shape()[0], network.sizes().width}) {
    units_.view().assign(1);
    units_.view().slice(0, units_.size() - base_.size(), base_.size()).assign(model.learned.velocity_scale);
    if (model.options.kind != OperatorKind::heap) return;
    for (Index worker = 0; worker < like.workers(); ++worker) {
      workers_.push_back({{like.qp(), unroll_settings(model.options)}});
    }
  }

  /// If not, the QP need not be assembled.
  bool reads_qp() const { return !workers_.empty(); }

  Shortcuts shortcuts() const {
    Shortcuts all;
    for (const Worker& worker : workers_) {
      const Shortcuts& own = worker.unroll.shortcuts();
      all = {all.members + own.members, all.first + own.first, all.last + own.last};
    }
    return all;
  }

  /// Takes effect at the next `set_progress`.
  void set_members(std::span<const Problem> members) {
    auto entry = host_context_.begin();
    for (const Problem& member : members) {
      const std::vector<Coefficient> coefficients = setting_of(member).coefficients();
      ++entry;
      for (std::size_t i = 0; i < ranges_.size(); ++i) {
        const double width = ranges_[i].upper - ranges_[i].lower;
        // The network has never seen a value outside the range; the QP still has the true one.
        const double share = width > 0 ? std::clamp((coefficients[i].value - ranges_[i].lower) / width, 0.0, 1.0) : 0.5;
        *entry++ = context_input(share);
      }
    }
  }

  /// Each member's time as a share of its horizon, or one for all. It uploads, so call it outside a replayed step.
  void set_progress(std::span<const double> progress) {
    for (Index m = 0; m < context_.shape()[0]; ++m) {
      host_context_[m * context_.shape()[1]] = context_input(progress[progress.size() == 1 ? 0 : m]);
    }
    context_.view().upload(host_context_);
  }

  /// dθ/dt at `elapsed` shares of the horizon after the set time. It neither allocates nor waits for the device.
  void operator()(Assembler<T, B>& assembler, ConstView<T, B> theta, double elapsed, const View<T, B>& velocity,
                  const Dropout& dropout = {}) {
    steer(theta, elapsed, dropout);
    if (!reads_qp()) return velocity.assign(controls_);
    assembler.for_each_group([&](const MemberGroup& group) {
      workers_[group.worker].unroll.run(assembler.assemble_group(group, theta, elapsed), group.of(controls_.view()),
                                        group.of(velocity));
    });
  }

  /// The same for the QPs of the whole batch, already assembled.
  void operator()(const SampledQp<T, B>& qp, ConstView<T, B> theta, double elapsed, const View<T, B>& velocity) {
    steer(theta, elapsed, {});
    reads_qp() ? workers_[0].unroll.run(qp, controls_, velocity) : velocity.assign(controls_);
  }

  /// The batch's mean τ of each step, then σ, as of the last call of the above, in units where both norms are 1.
  std::vector<double> step_sizes() const {
    if (!reads_qp()) return {};
    const ControlLayout& layout = workers_[0].unroll.layout();
    std::vector<double> sizes = neutral_schedule(layout, constrained_);
    sizes.resize(layout.beta(0));
    const std::vector<T> corrections = controls_.view().slice(1, 0, std::ssize(sizes)).to_vector();
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      double factor = 0;
      for (std::size_t i = k; i < corrections.size(); i += sizes.size()) factor += std::exp(corrections[i]);
      sizes[k] *= factor / static_cast<double>(controls_.shape()[0]);
    }
    return sizes;
  }

  /// The controls on θ's tape, whose `backward` adds to `gradient`, laid out like the network's weights.
  Var<T, B> record_controls(const Var<T, B>& theta, double elapsed, const View<T, B>& gradient,
                            const Dropout& dropout) {
    Tape<T, B>& tape = theta.tape();
    read(theta.value(), elapsed);
    const Var<T, B> input = tape.node(
        input_.shape(), {theta}, [&](const View<T, B>& out) { out.assign(input_); },
        [theta, gain = state_gain_ * state_size](const auto& out, const auto& seed) {
          const Index n = theta.shape()[1];
          theta.accumulate(seed.slice(1, 0, n) * (1 - square(out.slice(1, 0, n) * (1 / state_size))) * gain);
        });
    return network_.forward(input, gradient, dropout) * tape.constant(units_);
  }

  /// dθ/dt of the members of `qp`, as one node on the tape of their controls, whose `backward` also adds to `of_qp` if
  /// there is one. That worker of the operator, and `qp`, must be left alone until then.
  Var<T, B> record_velocity(const SampledQp<T, B>& qp, const Var<T, B>& controls, QpGradient<T, B>* of_qp = nullptr,
                            Index worker = 0) {
    if (!reads_qp()) return controls;
    Worker& own = workers_[worker];
    if (!own.adjoint) own.adjoint.emplace(qp, own.unroll.layout());
    if (of_qp != nullptr && !own.qp_adjoint) own.qp_adjoint.emplace(own.unroll, of_qp->jacobian.fixed_blocks);
    const View<T, B> of_controls = controls.tape().scratch(controls.shape());
    return controls.tape().node(
        {qp.batch(), qp.parameters()}, {controls},
        [&](const View<T, B>& out) { own.unroll.run(qp, controls.value(), out); },
        [&own, &qp, controls, of_controls, of_qp](const auto& /*out*/, const auto& seed) {
          if (of_qp != nullptr) {
            own.qp_adjoint->run(own.unroll, *own.adjoint, qp, controls.value(), seed, of_controls, *of_qp);
          } else {
            own.adjoint->run(own.unroll, qp, controls.value(), seed, of_controls);
          }
          controls.accumulate(of_controls);
        });
  }

 private:
  struct Worker {
    Unroll<T, B> unroll;
    std::optional<UnrollAdjoint<T, B>> adjoint{};
    std::optional<UnrollQpAdjoint<T, B>> qp_adjoint{};
  };

  /// Adam moves every weight by about its rate, so thousands of inputs of order 1 would jolt the first layer.
  static constexpr double state_size = 0.1;

  /// One of these inputs competes with all of θ's, so it is given a size like that of their norm.
  T context_input(double share) const { return static_cast<T>((2 * share - 1) * context_gain_); }

  void steer(ConstView<T, B> theta, double elapsed, const Dropout& dropout) {
    read(theta, elapsed);
    network_.forward(input_, controls_.view(), hidden_, dropout);
    controls_ *= units_;
  }

  void read(ConstView<T, B> theta, double elapsed) {
    const Index n = base_.size();
    // Bounded, so that a state far from all those seen in training cannot draw ever larger controls.
    input_.view().slice(1, 0, n).assign(tanh((theta - base_) * state_gain_) * double{state_size});
    input_.view().slice(1, n, context_.shape()[1]).assign(context_);
    input_.view().slice(1, n, 1) += 2 * elapsed * context_gain_;
  }

  const Hypernetwork<T, B>& network_;
  std::vector<Range> ranges_;
  bool constrained_;
  std::vector<Worker> workers_;  // none for CSO
  Tensor<T, B> base_;
  double state_gain_;
  double context_gain_;
  Tensor<T, B> context_;
  std::vector<T> host_context_;
  Tensor<T, B> input_;
  Tensor<T, B> controls_;
  Tensor<T, B> units_;
  Tensor<T, B> hidden_;
};

}  // namespace heap::detail
