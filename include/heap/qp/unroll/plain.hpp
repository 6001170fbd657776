#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/unroll/controls.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

#include <vector>

namespace heap::detail {

/// `Unroll` as the algorithm is printed: one tensor operation a line, every product taken afresh, no short cuts. It is
/// the yardstick of the fused version. `pulling` is J P or J, and `norms` holds each member's ‖Q‖ and ‖A‖².
template <Real T, Backend B>
class PlainUnroll {
 public:
  using Array = Tensor<T, B>;

  PlainUnroll(const SampledQp<T, B>& qp, const Factored<T, B>& pulling, const ControlLayout& layout,
              ConstView<T, B> norms, ConstView<T, B> controls)
      : qp_(qp), pulling_(pulling), layout_(layout), controls_(controls) {
    const Array neutral = to_tensor<T, B>({layout.start()}, neutral_schedule(layout, qp.constraints() > 0));
    schedule_ = neutral + controls.slice(1, 0, layout.start());
    const auto set_sizes = [&](Index first, const auto& unit) {
      const auto part = [&](const auto& all) { return all.slice(-1, first, layout.steps); };
      part(schedule_.view()).assign(part(neutral.view()) * exp(part(controls)) * unit);
    };
    set_sizes(ControlLayout::tau(0), 1 / norms.slice(1, 0, 1));
    set_sizes(layout.sigma(0), norms.slice(1, 0, 1) / norms.slice(1, 1, 1));
  }

  /// [batch, parameters]
  Array velocity() const {
    const Index n = qp_.parameters();
    const auto start = controls_.slice(1, layout_.start(), n).split(1, 1, n);
    const auto spread = block(layout_.spread_x(), layout_.columns, 1);
    Array x = start * spread;
    Array average = x;
    std::vector<Array> y = first_duals(start);
    for (Index k = 0; k < layout_.steps; ++k) {
      const auto beta = block(layout_.beta(k));
      const Array pulled = gradient(k, Array((1 - beta) * average + beta * x), y);
      const Array next = clamp(x - block(ControlLayout::tau(k)) * pulled, -qp_.box, qp_.box);
      const Array extrapolated = mixed(k, Mix::primal, Array(next + block(layout_.gamma(k)) * (next - x)));
      for (Index c = 0; c < qp_.constraints(); ++c) {
        const Array shortfall = gap(c, extrapolated);
        y[c] = relu(y[c] + block(layout_.sigma(k)) * shortfall);
      }
      average = (1 - beta) * average + beta * next;
      x = next;
    }
    const Array mean = sum((x - start * (spread - 1)) / layout_.columns, 1);
    return mean.view().pick(1, 0);
  }

 private:
  View<const T, B> block(Index first, Index rows = 1, Index columns = 1) const {
    return schedule_.view().slice(1, first, rows * columns).split(1, rows, columns);
  }

  /// X W, for columns that are stored as rows.
  Array mixed(Index step, Mix which, const Array& x) const {
    return matmul(block(layout_.mix(step, which), layout_.columns, layout_.columns).transposed(), x);
  }

  Array image_of(const Array& x) const {
    Array image(x.shape().with(2, qp_.jacobian.points()));
    multiply(qp_.jacobian, x, image.view());
    return image;
  }

  View<T, B> slab(Array& image, Index s) const { return image.view().slice(2, s * qp_.slab_size(), qp_.slab_size()); }
  double stencil(Index c, Index s) const { return qp_.host_stencil[c * qp_.slabs() + s]; }

  /// b − A X on the rows of one constraint.
  Array gap(Index c, const Array& x) const {
    Array image = image_of(x);
    Array result(slab(image, 0).shape());
    result += qp_.bounds.view().slice(1, c, 1);
    for (Index s = 0; s < qp_.slabs(); ++s) result -= stencil(c, s) * slab(image, s);
    return result;
  }

  std::vector<Array> first_duals(const Array& start) const {
    std::vector<Array> y;
    Array target = qp_.target;
    for (Index c = 0; c < qp_.constraints(); ++c) {
      const Array shortfall = gap(c, start);
      Array first = block(layout_.violation_weight()) * relu(shortfall);
      Index involved = 0;
      for (Index s = 0; s < qp_.slabs(); ++s) involved += stencil(c, s) != 0 ? 1 : 0;
      if (const double own = stencil(c, 0); involved == 1 && own != 0) {
        const Array multiplier = relu(qp_.bounds.view().slice(1, c, 1) - own * target) / (own * own);
        target += own * multiplier;
        first += block(layout_.clip_weight()) * multiplier;
      }
      y.emplace_back(first * block(layout_.spread_y(), layout_.columns, 1));
    }
    return y;
  }

  /// P (Q X_md W_md + c − Aᵀ Y W_y)
  Array gradient(Index step, const Array& middle, const std::vector<Array>& y) const {
    Array image = image_of(mixed(step, Mix::middle, middle));
    Array pull(image.shape());
    slab(pull, 0).assign(slab(image, 0) - qp_.target);
    for (Index c = 0; c < qp_.constraints(); ++c) {
      const Array force = mixed(step, Mix::dual, y[c]);
      for (Index s = 0; s < qp_.slabs(); ++s) slab(pull, s) -= stencil(c, s) * force;
    }
    Array result(middle.shape());
    multiply_transposed(pulling_, pull, result.view());
    return result / qp_.count;
  }

  const SampledQp<T, B>& qp_;
  const Factored<T, B>& pulling_;
  ControlLayout layout_;
  View<const T, B> controls_;
  Array schedule_;
};

}  // namespace heap::detail
