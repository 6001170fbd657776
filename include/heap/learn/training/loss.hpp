#pragma once

#include <heap/ad/operations.hpp>
#include <heap/qp/jacobian/qp_gradient.hpp>

#include <algorithm>
#include <cmath>

namespace heap {

/// The weights of the training loss's three parts:
///
///     pde · ‖J v − f‖² / ‖f‖²  +  constraint · ‖min(A v − b, 0)‖² / ‖A v‖²  +  box · ‖max(|v| − box, 0)‖² / ‖v‖²
struct LossOptions {
  double pde = 1;
  double constraint = 10;
  double box = 10;
  /// Where a constraint binds, J v − f is rightly not zero, so the first two parts pull apart and their weights bias
  /// the answer. A bound on the rate at the residual points has an exact answer, f clipped to it. With this option that
  /// answer takes the place of f, and such a bound's violation is weighted like the residual.
  bool clip_target = true;
};

namespace detail {

inline void validate(const LossOptions& options) {
  require_positive(options.pde, "loss.pde");
  require_between(options.constraint, 0, 1e12, "loss.constraint");
  require_between(options.box, 0, 1e12, "loss.box");
}

/// J v, [batch, slabs, slab size], as a node of v's tape.
template <Real T, Backend B>
Var<T, B> image_of(const SampledQp<T, B>& qp, const Var<T, B>& velocity, QpGradient<T, B>* of_qp) {
  Tape<T, B>& tape = velocity.tape();
  const Var<T, B> column = velocity.split(1, 1, qp.parameters());
  const View<T, B> pulled = tape.scratch(column.shape());
  const Var<T, B> image = tape.node(
      {qp.batch(), 1, qp.jacobian.points()}, {column},
      [&](const View<T, B>& out) { multiply(qp.jacobian, column.value(), out); },
      [&qp, column, pulled, of_qp](const auto& /*out*/, const auto& seed) {
        multiply_transposed(qp.jacobian, seed, pulled);
        column.accumulate(pulled);
        if (of_qp != nullptr) of_qp->jacobian.add(qp.jacobian, seed, column.value());
      });
  return image.reshaped({qp.batch(), qp.slabs(), qp.slab_size()});
}

/// The batch's mean loss. `least_rate` guards the denominators: it is a rate, in the target's units, that is too small
/// to matter. If there is an `of_qp`, `backward` adds to it; the velocity must then not be a constant.
template <Real T, Backend B>
Var<T, B> operator_loss(const SampledQp<T, B>& qp, const Var<T, B>& velocity, const LossOptions& options,
                        double least_rate, QpGradient<T, B>* of_qp = nullptr) {
  Tape<T, B>& tape = velocity.tape();
  const auto squares = [](const Var<T, B>& x) { return sum(square(x), -1); };

  const auto is_clipped = [&](Index c) {
    const auto row = qp.host_stencil.begin() + c * qp.slabs();
    return options.clip_target && *row != 0 && std::count(row, row + qp.slabs(), 0.0) == qp.slabs() - 1;
  };

  Var<T, B> target = of_qp != nullptr ? tape.parameter(qp.target, of_qp->target) : tape.constant(qp.target);
  const Var<T, B> bounds = of_qp != nullptr ? tape.parameter(qp.bounds, of_qp->bounds) : tape.constant(qp.bounds);
  for (Index c = 0; c < qp.constraints(); ++c) {
    const double own = qp.host_stencil[c * qp.slabs()];
    if (is_clipped(c)) target = target + relu(bounds.slice(1, c, 1) - own * target) / own;
  }
  const Var<T, B> image = image_of(qp, velocity, of_qp);
  const Var<T, B> size = squares(target) + square(least_rate) * static_cast<double>(qp.count);
  Var<T, B> loss = options.pde * squares(image.slice(1, 0, 1) - target) / size;

  if (qp.constraints() > 0) {
    const Var<T, B> rows = matmul(tape.constant(qp.stencil), image);
    const Var<T, B> violations = squares(min(rows - bounds, 0));
    // A v is rightly zero where a bound of zero binds everywhere.
    const Var<T, B> shares = violations / (sum(squares(rows), 1) + 1e-2 * size);
    for (Index c = 0; c < qp.constraints(); ++c) {
      loss = loss + (is_clipped(c) ? options.pde : options.constraint) * shares.slice(1, c, 1);
    }
  }
  if (std::isinf(qp.box)) return mean(loss);
  const Var<T, B> excess = squares(relu(abs(velocity) - qp.box)) / (squares(velocity) + 1e-6 * square(qp.box));
  return mean(loss) + options.box * mean(excess);
}

}  // namespace detail
}  // namespace heap
