#pragma once

#include <heap/qp/unroll/adjoint_kernels.hpp>
#include <heap/qp/unroll/unroll.hpp>

#include <functional>

namespace heap::detail {

/// The gradient of an `Unroll`'s last run with respect to its controls, the QP held fixed. Like the run it takes two
/// products a step; the sums over points that give the small controls' gradients are matrix products and one reduction.
template <Real T, Backend B>
class UnrollAdjoint {
 public:
  /// Sees each step, from the last, while the adjoints of its products are at hand.
  using StepVisitor = std::function<void(Index, const UnrollTrace<T>&, const AdjointTrace<T>&)>;

  UnrollAdjoint(const SampledQp<T, B>& like, const ControlLayout& layout)
      : batch_(like.batch()),
        columns_(layout.columns),
        iterate_(sheet(like.parameters())),
        images_(layout.steps, batch_, columns_, like.jacobian.points()),
        average_(sheet(like.slab_size())),
        dual_(sheet(like.constraints() * like.slab_size())),
        pull_(sheet(like.jacobian.points())),
        seed_(1, batch_, 1, like.jacobian.points()),
        terms_(1, batch_, layout.scalars(), like.slab_size()),
        middle_(average_),
        mixed_dual_(dual_),
        extrapolated_(dual_),
        mixed_primal_(dual_),
        product_(pull_),
        start_(Shape{batch_, 1, like.parameters()}),
        spread_(Shape{batch_, columns_, 1}) {}

  /// `qp` and `controls` are those of the run. `gradient` has the shape of the controls, and is overwritten.
  void run(Unroll<T, B>& forward, const SampledQp<T, B>& qp, ConstView<T, B> controls, ConstView<T, B> velocity_adjoint,
           const View<T, B>& gradient, const StepVisitor& visit = {}) {
    forward.check(qp, controls, velocity_adjoint.shape());
    forward.check(qp, gradient, velocity_adjoint.shape());
    const ControlLayout& layout = forward.layout();
    const UnrollTrace<T> t = forward.trace(qp, controls);
    const AdjointTrace<T> d{images_.ref(), average_.ref(), dual_.ref(),       pull_.ref(),         seed_.ref(),
                            terms_.ref(),  middle_.ref(),  mixed_dual_.ref(), extrapolated_.ref(), mixed_primal_.ref()};
    for (HistoryTensor<T, B>* sum : {&images_, &average_, &dual_, &terms_}) sum->clear();
    gradient.assign(0);

    const auto outer = velocity_adjoint.split(1, 1, qp.parameters());
    const auto share = outer * (1 / static_cast<T>(columns_));
    const View<T, B> iterate = iterate_[0];
    if (forward.took_mean_only(layout.steps - 1)) {
      iterate.assign(share);
    } else {
      iterate.assign(share * (abs(forward.iterates_[layout.steps - 1]) < qp.box));
    }
    for (Index k = layout.steps - 1; k >= 0; --k) {
      // Where only the mean was taken the columns' adjoints are equal, and a stride of 0 repeats the first.
      const Index distinct = forward.took_mean_only(k) ? 1 : columns_;
      const View<T, B> product = product_[0].slice(1, 0, distinct);
      multiply(forward.pulling(qp), iterate.slice(1, 0, distinct), product, qp.slabs(), columns_,
               PullAdjointFinish<T>{t, d, columns_of(product), k});
      const auto sum_mix = [&](Index step, Mix which, const View<T, B>& mixed, const View<T, B>& adjoint) {
        matmul_into(forward.matrices_of(gradient, step, which), mixed, adjoint.transposed());
      };
      sum_mix(k, Mix::middle, middle_[0], pull_[0].slice(2, 0, qp.slab_size()));
      sum_mix(k, Mix::dual, forward.duals_[k], mixed_dual_[0]);
      if (visit) visit(k, t, d);
      if (k == 0) break;
      sum_mix(k - 1, Mix::primal, extrapolated_[0], mixed_primal_[0]);
      multiply_transposed_then(qp.jacobian, images_[k],
                               StepAdjointFinish<T>{columns_of(forward.iterates_[k - 1]), columns_of(iterate), qp.box});
    }

    sum_into(gradient.slice(1, 0, layout.scalars()).split(1, layout.scalars(), 1), terms_[0]);
    sum_into(spread_.view(), forward.start_of(controls) * (iterate - share));
    gradient.slice(1, layout.spread_x(), columns_).split(1, columns_, 1) += spread_;
    multiply_transposed(qp.jacobian, seed_[0], forward.start_of(gradient));
    sum_into(start_.view(), forward.spread_of(layout.spread_x()).transposed() * (iterate - share));
    forward.start_of(gradient) += start_ + outer;
  }

 private:
  friend class UnrollQpAdjoint<T, B>;

  HistoryTensor<T, B> sheet(Index length) const { return {1, batch_, columns_, length}; }

  Index batch_;
  Index columns_;
  HistoryTensor<T, B> iterate_;
  HistoryTensor<T, B> images_;
  HistoryTensor<T, B> average_;
  HistoryTensor<T, B> dual_;
  HistoryTensor<T, B> pull_;
  HistoryTensor<T, B> seed_;
  HistoryTensor<T, B> terms_;
  HistoryTensor<T, B> middle_;
  HistoryTensor<T, B> mixed_dual_;
  HistoryTensor<T, B> extrapolated_;
  HistoryTensor<T, B> mixed_primal_;
  HistoryTensor<T, B> product_;
  Tensor<T, B> start_;
  Tensor<T, B> spread_;
};

}  // namespace heap::detail
