#pragma once

#include <heap/qp/unroll/adjoint.hpp>
#include <heap/qp/unroll/norms_adjoint.hpp>
#include <heap/qp/unroll/precondition_adjoint.hpp>

#include <optional>

namespace heap::detail {

/// One step's share of the gradients of the target and the bounds. It also leaves −τ R in `moves`, the other operand
/// of that step's product with P Jᵀ; its mean if the step took only that. It needs a row of scratch for each
/// constraint.
template <Real T>
struct RowsAdjointKernel {
  UnrollTrace<T> t;
  AdjointTrace<T> d;
  Index step;
  bool mean_only;
  Columns<T> moves;
  Columns<T> target;
  Columns<T> bounds;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index place, Rows<V> scratch) const {
    const T tau = t.schedule(member)[ControlLayout::tau(step)];
    for (Index at = place; at < t.qp.slabs * t.qp.slab_size; at += t.qp.slab_size) {
      const Rows<V> pulls = t.pulls.template at<V>(step, member, at);
      if (mean_only) (over_columns(pulls) * -tau).store(moves(member, 0) + at);
      for (Index e = 0; !mean_only && e < t.layout.columns; ++e) (pulls[e] * -tau).store(moves(member, e) + at);
    }
    const Rows<V> of_target{target(member, 0) + place, 0};
    const Rows<V> of_bounds{bounds(member, 0) + place, t.qp.slab_size};
    of_target.add(0, -over_columns(d.pull.template at<V>(0, member, place)));
    if (step == 0) return first_duals(member, place, scratch, of_target, of_bounds);
    for (Index c = 0; c < t.qp.constraints; ++c) {
      of_bounds.add(c, -over_columns(d.mixed_primal.template at<V>(0, member, c * t.qp.slab_size + place)));
    }
  }

  /// y⁰ is made of each row's violation and of the multipliers that clip the target, one after another.
  template <LaneType V>
  HEAP_HD void first_duals(Index member, Index place, Rows<V> clips, Rows<V> of_target, Rows<V> of_bounds) const {
    const T* schedule = t.schedule(member);
    V clipped = t.qp.template target<V>(member, place);
    for (Index c = 0; c < t.qp.constraints; ++c) clips.set(c, t.qp.clip(member, c, place, clipped));
    V of_clipped = 0;
    for (Index c = t.qp.constraints - 1; c >= 0; --c) {
      const Rows<V> dual = d.dual.template at<V>(0, member, c * t.qp.slab_size + place);
      V first = 0;
      for (Index e = 0; e < t.layout.columns; ++e) first += dual[e] * schedule[t.layout.spread_y() + e];
      const T own = t.qp.stencil(c, 0);
      const V gap = select(clips[c], (first * schedule[t.layout.clip_weight()] + of_clipped * own) / (own * own), 0);
      const V violated = t.template violation<V>(member, c, place);
      of_bounds.add(c, gap + select(violated, first * schedule[t.layout.violation_weight()], 0));
      of_clipped -= gap * own;
    }
    of_target.add(0, of_clipped);
  }

  template <LaneType V>
  HEAP_INLINE V over_columns(Rows<V> rows) const {
    V sum = 0;
    for (Index e = 0; e < t.layout.columns; ++e) sum += rows[e];
    return sum;
  }
};

/// The gradient of an `Unroll`'s last run with respect to its QP as well as its controls: through every product, the
/// estimates of the norms and the preconditioner.
template <Real T, Backend B>
class UnrollQpAdjoint {
 public:
  UnrollQpAdjoint(const Unroll<T, B>& forward, int fixed_blocks) : norms_(forward.estimator_) {
    if (forward.preconditioner_) preconditioner_.emplace(*forward.preconditioner_, fixed_blocks);
  }

  /// As `adjoint.run`, and adds to `out`.
  void run(Unroll<T, B>& forward, UnrollAdjoint<T, B>& adjoint, const SampledQp<T, B>& qp, ConstView<T, B> controls,
           ConstView<T, B> velocity_adjoint, const View<T, B>& gradient, QpGradient<T, B>& out) {
    FactorGradient<T, B>& of_pulling = preconditioner_ ? preconditioner_->product() : out.jacobian;
    if (preconditioner_) of_pulling.clear();
    const auto after_step = [&](Index k, const UnrollTrace<T>& t, const AdjointTrace<T>& d) {
      const bool mean_only = forward.took_mean_only(k);
      const Index distinct = mean_only ? 1 : forward.layout().columns;
      const View<T, B> moves = adjoint.product_[0].slice(1, 0, distinct);
      B::template for_each_point<T>(qp.batch(), qp.slab_size(), qp.constraints(),
                                    RowsAdjointKernel<T>{t, d, k, mean_only, columns_of(moves),
                                                         columns_of(out.target.view()), columns_of(out.bounds.view())});
      of_pulling.add(forward.pulling(qp), moves, adjoint.iterate_[0].slice(1, 0, distinct));
      if (k > 0) out.jacobian.add(qp.jacobian, adjoint.images_[k], forward.iterates_[k - 1]);
    };
    adjoint.run(forward, qp, controls, velocity_adjoint, gradient, std::cref(after_step));
    out.jacobian.add(qp.jacobian, adjoint.seed_[0], forward.start_of(controls));
    norms_.run(forward.estimator_, qp, forward.pulling(qp), forward.layout(), gradient, out.jacobian, of_pulling);
    if (preconditioner_) preconditioner_->run(*forward.preconditioner_, qp.jacobian, qp.count, out.jacobian);
  }

 private:
  NormAdjoint<T, B> norms_;
  std::optional<PreconditionerAdjoint<T, B>> preconditioner_;
};

}  // namespace heap::detail
