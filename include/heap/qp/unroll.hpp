#pragma once

#include <heap/qp/precondition.hpp>
#include <heap/qp/products.hpp>
#include <heap/qp/unroll_kernels.hpp>
#include <heap/qp/unroll_norms.hpp>

#include <cmath>
#include <optional>

namespace heap::detail {

template <Real T, Backend B>
class UnrollAdjoint;
template <Real T, Backend B>
class UnrollQpAdjoint;

/// K steps of A-PDHG on E columns, steered by a row of controls for each member of a batch (see `ControlLayout`):
///
///     X⁰ = x⁰ (1 + e_x)ᵀ,   Y⁰ = y⁰ (1 + e_y)ᵀ,   K steps,   v = the mean over columns of X^K − x⁰ e_xᵀ.
///
/// A step is two products, with all other work fused into them. Zero controls give A-PDHG's K-th iterate. When
/// preconditioned, it is A-PDHG in the metric of P; the clamp then keeps v in the box, but is not the projection on it.
/// After construction nothing allocates or waits for the device.
template <Real T, Backend B>
class Unroll {
 public:
  /// Serves every QP of the same sizes as `like`.
  Unroll(const SampledQp<T, B>& like, const UnrollSettings& settings)
      : layout_((settings.validate(), ControlLayout{settings.steps, settings.columns})),
        sizes_(sizes_of(like)),
        estimator_(like, settings.norm_iterations),
        neutral_(to_tensor<T, B>({layout_.start()}, neutral_schedule(layout_, like.constraints() > 0))),
        schedule_(Shape{like.batch(), layout_.start()}),
        iterates_(history(like.parameters())),
        images_(history(like.jacobian.points())),
        averages_(history(like.slab_size())),
        duals_(history(like.constraints() * like.slab_size())),
        pulls_(history(like.jacobian.points())),
        seed_(1, like.batch(), 1, like.jacobian.points()),
        narrow_(1, like.batch(), first_pull_rank, like.jacobian.points()),
        first_gradients_(Shape{like.batch(), first_pull_rank, like.parameters()}),
        first_weights_(Shape{2, like.batch(), 1, layout_.columns}) {
    if (settings.preconditioned) preconditioner_.emplace(like.jacobian, settings.damping);
  }

  const ControlLayout& layout() const { return layout_; }

  /// ‖Q‖ and ‖A‖² as the last run estimated them, [batch, 2].
  const Tensor<T, B>& norms() const { return estimator_.norms(); }

  /// J P as of the last run, or J without a preconditioner.
  const Factored<T, B>& pulling(const SampledQp<T, B>& qp) const {
    return preconditioner_ ? preconditioner_->product() : qp.jacobian;
  }

  /// `controls` is [batch, layout().start() + parameters], and `velocity` [batch, parameters].
  void run(const SampledQp<T, B>& qp, ConstView<T, B> controls, const View<T, B>& velocity) {
    check(qp, controls, velocity.shape());
    if (preconditioner_) preconditioner_->update(qp.jacobian, qp.count);
    estimator_.update(qp, pulling(qp));
    B::for_each(schedule_.size(), ScheduleKernel<T>{layout_, controls.data(), controls.stride(0), neutral_.data(),
                                                    norms().data(), static_cast<T>(qp.count), schedule_.data()});
    const UnrollTrace<T> t = trace(qp, controls);
    const auto start = start_of(controls);
    const View<T, B> out = velocity.split(1, 1, qp.parameters());
    for (Index k = 0; k < layout_.steps; ++k) {
      const bool mean_only = needs_mean_only(qp, k);
      multiply(qp.jacobian, k == 0 ? start : iterates_[k - 1], k == 0 ? seed_[0] : images_[k], qp.slabs(),
               2 * layout_.columns, PullFinish<T>{t, k, mean_only});
      if (mean_only) {
        return multiply_transposed_then(pulling(qp), narrow_[0].slice(1, 0, 1), MeanStepFinish<T>{t, columns_of(out)});
      }
      if (k == 0 && layout_.columns > first_pull_rank) {
        first_step_from_factors(qp, start);
      } else {
        multiply_transposed_then(pulling(qp), pulls_[k], StepFinish<T>{t, k});
      }
    }
    const auto spread = spread_of(layout_.spread_x()).transposed();
    sum_into(out, (iterates_[layout_.steps - 1] - start * (spread - 1)) * (1 / static_cast<T>(layout_.columns)));
  }

 private:
  friend class UnrollAdjoint<T, B>;
  friend class UnrollQpAdjoint<T, B>;

  static Shape sizes_of(const SampledQp<T, B>& qp) {
    return {qp.batch(), qp.parameters(), qp.jacobian.points(), qp.constraints() * qp.slab_size() + qp.slabs()};
  }

  void check(const SampledQp<T, B>& qp, ConstView<T, B> controls, const Shape& velocity) const {
    require(sizes_of(qp) == sizes_, "unroll: the QP differs in size from the one it was made for");
    const Shape expected{qp.batch(), layout_.start() + qp.parameters()};
    require(controls.shape() == expected && controls.stride(1) == 1, "unroll: the controls have the shape ",
            controls.shape(), ", expected contiguous rows of the shape ", expected);
    require(velocity == expected.with(1, qp.parameters()), "unroll: the velocity has the shape ", velocity);
  }

  HistoryTensor<T, B> history(Index length) const { return {layout_.steps, sizes_[0], layout_.columns, length}; }

  bool needs_mean_only(const SampledQp<T, B>& qp, Index step) const {
    return step == layout_.steps - 1 && std::isinf(qp.box);
  }

  /// x⁰, [batch, 1, parameters]
  template <class U>
  View<U, B> start_of(const View<U, B>& controls) const {
    return controls.slice(1, layout_.start(), sizes_[1]).split(1, 1, sizes_[1]);
  }

  /// 1 + e, [batch, 1, columns]
  View<const T, B> spread_of(Index first) const {
    return schedule_.view().slice(1, first, layout_.columns).split(1, 1, layout_.columns);
  }

  template <class U>
  View<U, B> matrices_of(const View<U, B>& controls, Index step, Mix which) const {
    const Index n = layout_.columns;
    return controls.slice(1, layout_.mix(step, which), n * n).split(1, n, n);
  }

  UnrollTrace<T> trace(const SampledQp<T, B>& qp, ConstView<T, B> controls) {
    return {rows_of(qp),     layout_,         schedule_.data(), columns_of(start_of(controls)),
            qp.box,          iterates_.ref(), seed_.ref(),      images_.ref(),
            averages_.ref(), duals_.ref(),    pulls_.ref(),     narrow_.ref()};
  }

  /// The first pull has rank 3, so three columns go through Jᵀ and are mixed afterwards.
  void first_step_from_factors(const SampledQp<T, B>& qp, ConstView<T, B> start) {
    multiply_transposed(pulling(qp), narrow_[0], first_gradients_.view());
    const View<T, B> schedule = schedule_.view();
    matmul_into(first_weights_[0], spread_of(layout_.spread_x()), matrices_of(schedule, 0, Mix::middle));
    matmul_into(first_weights_[1], spread_of(layout_.spread_y()), matrices_of(schedule, 0, Mix::dual));
    const auto part = [&](Index column) { return first_gradients_.view().slice(1, column, 1); };
    const auto gradient = part(0) * first_weights_[0].transposed() - part(1) - part(2) * first_weights_[1].transposed();
    const auto tau = schedule.slice(1, ControlLayout::tau(0), 1).split(1, 1, 1);
    iterates_[0].assign(clamp(start * spread_of(layout_.spread_x()).transposed() - tau * gradient, -qp.box, qp.box));
  }

  ControlLayout layout_;
  Shape sizes_;
  std::optional<Preconditioner<T, B>> preconditioner_;
  NormEstimator<T, B> estimator_;
  Tensor<T, B> neutral_;
  Tensor<T, B> schedule_;
  HistoryTensor<T, B> iterates_;
  HistoryTensor<T, B> images_;
  HistoryTensor<T, B> averages_;
  HistoryTensor<T, B> duals_;
  HistoryTensor<T, B> pulls_;
  HistoryTensor<T, B> seed_;
  HistoryTensor<T, B> narrow_;
  Tensor<T, B> first_gradients_;
  Tensor<T, B> first_weights_;
};

}  // namespace heap::detail
