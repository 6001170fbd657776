#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/unroll/kernels.hpp>
#include <heap/qp/unroll/norms.hpp>
#include <heap/qp/unroll/precondition.hpp>
#include <heap/qp/unroll/step_bound.hpp>

#include <cmath>
#include <optional>
#include <utility>

namespace heap::detail {

template <Real T, Backend B>
class UnrollAdjoint;
template <Real T, Backend B>
class UnrollQpAdjoint;

/// Of all the members that an `Unroll` has run, those whose first iterate had rank 4 and whose last step took only the
/// mean of the columns.
struct Shortcuts {
  Index members = 0;
  Index first = 0;
  Index last = 0;
};

/// K steps of A-PDHG on E columns, steered by a row of controls for each member of a batch (see `ControlLayout`):
///
///     X⁰ = x⁰ (1 + e_x)ᵀ,   Y⁰ = y⁰ (1 + e_y)ᵀ,   K steps,   v = the mean over columns of X^K − x⁰ e_xᵀ.
///
/// A step is two products, with all other work fused into them. Zero controls give A-PDHG's K-th iterate. When
/// preconditioned, it is A-PDHG in the metric of P; the clamp then keeps v in the box, but is not the projection on it.
///
/// Where the box does not bind, the first iterate has rank 4 and the last step commutes with the mean, so two of the
/// products need few columns. A CPU checks for that; a GPU would have to wait, so it does so only without a box.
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
        mean_gradient_(Shape{like.batch(), 1, like.parameters()}) {
    if (is_wide()) {
      basis_ = Tensor<T, B>(Shape{like.batch(), first_rank, like.parameters()});
      basis_images_ = Tensor<T, B>(Shape{like.batch(), first_rank, like.jacobian.points()});
      first_weights_ = Tensor<T, B>(Shape{like.batch(), first_rank, layout_.columns});
      if constexpr (can_look) bound_.emplace(like.jacobian, layout_.columns);
    }
    if (settings.preconditioned) preconditioner_.emplace(like.jacobian, settings.damping, settings.narrow_damping);
  }

  const ControlLayout& layout() const { return layout_; }

  /// ‖Q‖ and ‖A‖² as the last run estimated them, [batch, 2].
  const Tensor<T, B>& norms() const { return estimator_.norms(); }

  const Shortcuts& shortcuts() const { return shortcuts_; }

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
    const bool wide = is_wide();
    const Index last = layout_.steps - 1;
    shortcuts_.members += qp.batch();
    for (Index k = 0; k <= last; ++k) {
      const bool tries_mean = k == last && (std::isinf(qp.box) || (bound_ && k > 0));
      const PullFinish<T> pull{t, k, tries_mean};
      if (k == 1 && wide && is_inside_box(qp, iterates_[0])) {
        multiply(qp.jacobian, basis_, basis_images_.view());
        matmul_into(images_[1], first_weights_.view().transposed(), basis_images_);
        B::template for_each_point<T>(qp.batch(), qp.slab_size(), 2 * layout_.columns, pull);
        shortcuts_.first += qp.batch();
      } else {
        multiply(qp.jacobian, k == 0 ? start : iterates_[k - 1], k == 0 ? seed_[0] : images_[k], qp.slabs(),
                 2 * layout_.columns, pull);
      }
      took_mean_ = tries_mean && mean_suffices(qp);
      if (took_mean_) break;
      if (k == 0 && wide) {
        first_step_from_factors(qp, start);
      } else {
        multiply_transposed_then(pulling(qp), pulls_[k], StepFinish<T>{t, k});
      }
    }
    if (took_mean_) shortcuts_.last += qp.batch();
    const Columns<const T> pending = took_mean_ ? columns_of(std::as_const(mean_gradient_).view()) : Columns<const T>{};
    B::template for_each_element<T>(out.shape().extents(),
                                    DecodeKernel<T>{t, took_mean_ ? last : layout_.steps, pending, columns_of(out)});
  }

 private:
  friend class UnrollAdjoint<T, B>;
  friend class UnrollQpAdjoint<T, B>;

  static constexpr Index first_rank = first_pull_rank + 1;
  static constexpr bool can_look = std::same_as<B, Cpu>;

  bool is_wide() const { return layout_.columns > first_rank; }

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

  /// In the last run.
  bool took_mean_only(Index step) const { return step == layout_.steps - 1 && took_mean_; }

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

  View<T, B> tau_of(Index step) { return schedule_.view().slice(1, ControlLayout::tau(step), 1).split(1, 1, 1); }

  /// The first pull has rank 3, so three columns go through Jᵀ. With x⁰ they are a basis of X¹ before the clamp.
  void first_step_from_factors(const SampledQp<T, B>& qp, ConstView<T, B> start) {
    multiply_transposed(pulling(qp), narrow_[0], basis_.view().slice(1, 0, first_pull_rank));
    basis_.view().slice(1, first_pull_rank, 1).assign(start);
    const auto weights = [&](Index row) { return first_weights_.view().slice(1, row, 1); };
    matmul_into(weights(0), spread_of(layout_.spread_x()), matrices_of(schedule_.view(), 0, Mix::middle), -1);
    weights(1).assign(1);
    matmul_into(weights(2), spread_of(layout_.spread_y()), matrices_of(schedule_.view(), 0, Mix::dual));
    first_weights_.view().slice(1, 0, first_pull_rank) *= tau_of(0);
    weights(3).assign(spread_of(layout_.spread_x()));
    const View<T, B> first = iterates_[0];
    matmul_into(first, first_weights_.view().transposed(), basis_);
    if (!std::isinf(qp.box)) first.assign(clamp(first, -qp.box, qp.box));
  }

  /// False where that is not known.
  static bool is_inside_box(const SampledQp<T, B>& qp, [[maybe_unused]] ConstView<T, B> iterate) {
    if constexpr (can_look) {
      if (!std::isinf(qp.box)) return maximum(abs(iterate)) < qp.box;
    }
    return std::isinf(qp.box);
  }

  /// Pulls the mean of the last step's columns through Jᵀ. That is enough unless the box might bind.
  bool mean_suffices(const SampledQp<T, B>& qp) {
    const View<T, B> mean_pull = narrow_[0].slice(1, 0, 1);
    multiply_transposed(pulling(qp), mean_pull, mean_gradient_.view());
    if constexpr (can_look) {
      const Index last = layout_.steps - 1;
      if (!std::isinf(qp.box))
        return (*bound_)(pulling(qp), iterates_[last - 1], tau_of(last), pulls_[last], mean_pull, mean_gradient_) <
               qp.box;
    }
    return true;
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
  Tensor<T, B> mean_gradient_;
  Tensor<T, B> basis_;  // this and the next two only when wide
  Tensor<T, B> basis_images_;
  Tensor<T, B> first_weights_;  // [batch, basis, columns]
  std::optional<StepBound<T, B>> bound_;
  bool took_mean_ = false;
  Shortcuts shortcuts_;
};

}  // namespace heap::detail
