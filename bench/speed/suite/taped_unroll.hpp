#pragma once

#include <heap/ad/operations.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/unroll/controls.hpp>

#include <vector>

namespace heap::bench {

/// `PlainUnroll` with each operation on the tape, for a QP with one cap on the rate, so that A = −J. It is what the
/// gradient would cost without the fused adjoint.
template <Backend B>
class TapedUnroll {
 public:
  using Array = Var<float, B>;

  TapedUnroll(const detail::SampledQp<float, B>& qp, const detail::ControlLayout& layout)
      : qp_(qp),
        layout_(layout),
        host_neutral_(neutral_schedule(layout, true)),
        neutral_(detail::to_tensor<float, B>({layout.start()}, host_neutral_)) {
    detail::require(qp.host_stencil == std::vector<double>{-1}, "the taped unroll takes one cap on the rate");
  }

  /// The velocity, [batch, 1, parameters]. `norms` holds each member's ‖Q‖, which is also its ‖A‖².
  Array operator()(const Array& controls, const Tensor<float, B>& norms) const {
    using detail::Mix;
    Tape<float, B>& tape = controls.tape();
    const Index columns = layout_.columns;
    const Array schedule = controls.slice(1, 0, layout_.start()) + tape.constant(neutral_);
    const auto block = [&](Index first, Index rows = 1, Index width = 1) {
      return schedule.slice(1, first, rows * width).split(1, rows, width);
    };
    const auto step_size = [&](Index i) { return exp(controls.slice(1, i, 1).split(1, 1, 1)) * host_neutral_[i]; };
    const auto mixed = [&](Index step, Mix which, const Array& x) {
      return matmul(block(layout_.mix(step, which), columns, columns).transposed(), x);
    };
    const Array target = tape.constant(qp_.target);
    const Array bounds = tape.constant(qp_.bounds);
    const Array unit = tape.constant(norms.view().slice(1, 0, 1).split(1, 1, 1)) * static_cast<double>(qp_.count);

    const Array start = controls.slice(1, layout_.start(), qp_.parameters()).split(1, 1, qp_.parameters());
    const Array spread = block(layout_.spread_x(), columns);
    Array x = start * spread;
    Array average = x;
    Array y = block(layout_.spread_y(), columns) * (block(layout_.violation_weight()) * relu(bounds + product(start)) +
                                                    block(layout_.clip_weight()) * relu(bounds + target));
    for (Index k = 0; k < layout_.steps; ++k) {
      const Array beta = block(layout_.beta(k));
      const Array middle = mixed(k, Mix::middle, average + beta * (x - average));
      const Array gradient = product(product(middle) - target + mixed(k, Mix::dual, y), true);
      const Array next = clamp(x - step_size(detail::ControlLayout::tau(k)) / unit * gradient, -qp_.box, qp_.box);
      const Array extrapolated = mixed(k, Mix::primal, next + block(layout_.gamma(k)) * (next - x));
      y = relu(y + step_size(layout_.sigma(k)) * (bounds + product(extrapolated)));
      average = average + beta * (next - average);
      x = next;
    }
    return mean(x - start * spread + start, 1);
  }

 private:
  Array product(const Array& x, bool transposed = false) const {
    const auto apply = [&jacobian = qp_.jacobian](bool back, const View<const float, B>& in,
                                                  const View<float, B>& out) {
      back ? multiply_transposed(jacobian, in, out) : multiply(jacobian, in, out);
    };
    const View<float, B> share = x.tape().scratch(x.shape());
    return x.tape().node(
        x.shape().with(2, transposed ? qp_.parameters() : qp_.jacobian.points()), {x},
        [&](const View<float, B>& out) { apply(transposed, x.value(), out); },
        [=](const auto& /*out*/, const auto& seed) {
          apply(!transposed, seed, share);
          x.accumulate(share);
        });
  }

  const detail::SampledQp<float, B>& qp_;
  detail::ControlLayout layout_;
  std::vector<double> host_neutral_;
  Tensor<float, B> neutral_;
};

}  // namespace heap::bench
