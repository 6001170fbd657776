#pragma once

#include <heap/qp/unroll/controls.hpp>

/// The element-wise work of the unroll, as `finish` kernels of the two products. With Z = J X and S the stencil:
///
///     R   = ((1 − β) Z̄ + β Z) W_md − f − Sᵀ Y W_y            the pull
///     X⁺  = clamp(X − τ P Jᵀ R)
///     Y⁺  = relu(Y + σ (b − S (Z⁺ + γ (Z⁺ − Z)) W_x))
///     Z̄⁺ = (1 − β) Z̄ + β Z⁺
///
/// X̄ enters only through its image Z̄, so it is never formed.
namespace heap::detail {

/// A [steps, batch, columns, length] array, as a kernel sees it.
template <Real T>
struct History {
  T* data;
  Index step_stride;
  Index member_stride;
  Index pitch;

  HEAP_INLINE T* operator()(Index step, Index member, Index column) const {
    return data + step * step_stride + member * member_stride + column * pitch;
  }

  /// All columns at one place.
  template <LaneType V>
  HEAP_INLINE Rows<V> at(Index step, Index member, Index place) const {
    return {(*this)(step, member, 0) + place, pitch};
  }
};

/// Owns a `History`, with its rows spaced so that the columns of one place do not share a cache set.
template <Real T, Backend B>
class HistoryTensor {
 public:
  HistoryTensor() = default;
  HistoryTensor(Index steps, Index batch, Index columns, Index length)
      : values_(Shape{steps, batch, columns, pitch_for(length)}), length_(length) {}

  /// [batch, columns, length]
  View<T, B> operator[](Index step) { return values_[step].slice(2, 0, length_); }
  void clear() { values_.view().assign(0); }

  History<T> ref() {
    const View<T, B> all = values_.view();
    return {all.data(), all.stride(0), all.stride(1), all.shape()[3]};
  }

 private:
  Tensor<T, B> values_;
  Index length_ = 0;
};

/// Everything that one run computes. The adjoint reads it back.
template <Real T>
struct UnrollTrace {
  QpRows<T> qp;
  ControlLayout layout;
  const T* schedules;
  Columns<const T> start;  // x⁰
  T box;
  History<T> iterates;  // X¹ … in slots 0 …
  History<T> seed;      // J x⁰
  History<T> images;    // Z
  History<T> averages;  // Z̄, first slab only
  History<T> duals;     // Y, one run of places for each constraint
  History<T> pulls;     // R
  History<T> narrow;    // the few columns that stand in for R in the first and the last step

  HEAP_INLINE const T* schedule(Index member) const { return schedules + member * layout.start(); }

  HEAP_INLINE T iterate(Index step, Index member, Index column, Index parameter) const {
    // Without a branch on the parameter's way, a loop over parameters runs in SIMD lanes.
    const T* row = step > 0 ? iterates(step - 1, member, column) : start(member, 0);
    const T spread = schedule(member)[layout.spread_x() + column];
    return row[parameter] * (step > 0 ? 1 : spread);
  }

  /// out = in W, or in Wᵀ.
  template <LaneType V>
  HEAP_INLINE void mix(Rows<V> out, Rows<V> in, Index step, Index member, Mix which, bool transposed = false) const {
    const Index n = layout.columns;
    const T* matrix = schedule(member) + layout.mix(step, which);
    if (n == 1) return out.set(0, in[0] * matrix[0]);
    dense_into<V>(out, {matrix, transposed ? 1 : n, transposed ? n : 1}, n, n, read_only(in));
  }

  /// Row c of A X.
  template <LaneType V>
  HEAP_INLINE V row(Index step, Index member, Index column, Index c, Index place) const {
    return qp.template apply<V>(c, images(step, member, column) + place);
  }

  /// The violation of row c at x⁰.
  template <LaneType V>
  HEAP_INLINE V violation(Index member, Index c, Index place) const {
    return heap::max(qp.template bound<V>(member, c, place) - qp.template apply<V>(c, seed(0, member, 0) + place), 0);
  }

  /// J X_md on the first slab.
  template <LaneType V>
  HEAP_INLINE void middle(Rows<V> out, Index step, Index member, Index place) const {
    blend(out, schedule(member)[layout.beta(step)], averages.template at<V>(step, member, place),
          images.template at<V>(step, member, place));
  }

  template <LaneType V>
  HEAP_INLINE void blend(Rows<V> out, T weight, Rows<V> from, Rows<V> to) const {
    for (Index e = 0; e < layout.columns; ++e) out.set(e, from[e] + (to[e] - from[e]) * weight);
  }
};

/// The columns of R's factors in the first step, where it has rank 3: J x⁰, f and Sᵀ y⁰.
inline constexpr Index first_pull_rank = 3;

/// Follows Z = J X of `step`: ends the step before it, and forms this step's pull. It needs 2 E rows of scratch.
template <Real T>
struct PullFinish {
  UnrollTrace<T> t;
  Index step;
  bool mean_only;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index place, Rows<V> scratch) const {
    step == 0 ? begin<V>(member, place) : advance(member, place, scratch);
    pull(member, place, scratch);
    if (!mean_only) return;
    for (Index at = place; at < t.qp.slabs * t.qp.slab_size; at += t.qp.slab_size) {
      V sum = 0;
      for (Index e = 0; e < t.layout.columns; ++e) sum += V::load(t.pulls(step, member, e) + at);
      (sum * (1 / static_cast<T>(t.layout.columns))).store(t.narrow(0, member, 0) + at);
    }
  }

  template <LaneType V>
  HEAP_INLINE void begin(Index member, Index place) const {
    const T* schedule = t.schedule(member);
    const T* spread_x = schedule + t.layout.spread_x();
    for (Index at = place; at < t.qp.slabs * t.qp.slab_size; at += t.qp.slab_size) {
      const V image = V::load(t.seed(0, member, 0) + at);
      for (Index e = 0; e < t.layout.columns; ++e) (image * spread_x[e]).store(t.images(0, member, e) + at);
    }
    const V image = V::load(t.seed(0, member, 0) + place);
    for (Index e = 0; e < t.layout.columns; ++e) (image * spread_x[e]).store(t.averages(0, member, e) + place);

    V target = t.qp.template target<V>(member, place);
    t.qp.reset(image, t.narrow(0, member, 0) + place);
    t.qp.reset(target, t.narrow(0, member, 1) + place);
    t.qp.reset(V(0), t.narrow(0, member, 2) + place);
    for (Index c = 0; c < t.qp.constraints; ++c) {
      const V dual = t.template violation<V>(member, c, place) * schedule[t.layout.violation_weight()] +
                     t.qp.clip(member, c, place, target) * schedule[t.layout.clip_weight()];
      t.qp.spread(c, dual, t.narrow(0, member, 2) + place);
      const Rows<V> duals = t.duals.template at<V>(0, member, c * t.qp.slab_size + place);
      for (Index e = 0; e < t.layout.columns; ++e) duals.set(e, dual * schedule[t.layout.spread_y() + e]);
    }
  }

  template <LaneType V>
  HEAP_INLINE void advance(Index member, Index place, Rows<V> scratch) const {
    const T* schedule = t.schedule(member);
    const Index before = step - 1;
    t.blend(t.averages.template at<V>(step, member, place), schedule[t.layout.beta(before)],
            t.averages.template at<V>(before, member, place), t.images.template at<V>(step, member, place));
    const T gamma = schedule[t.layout.gamma(before)];
    const T sigma = schedule[t.layout.sigma(before)];
    const Rows<V> mixed = scratch.from(t.layout.columns);
    for (Index c = 0; c < t.qp.constraints; ++c) {
      for (Index e = 0; e < t.layout.columns; ++e) {
        scratch.set(e, t.template row<V>(step, member, e, c, place) * (1 + gamma) -
                           t.template row<V>(before, member, e, c, place) * gamma);
      }
      t.mix(mixed, scratch, before, member, Mix::primal);
      const V bound = t.qp.template bound<V>(member, c, place);
      const Rows<V> old = t.duals.template at<V>(before, member, c * t.qp.slab_size + place);
      const Rows<V> duals = t.duals.template at<V>(step, member, c * t.qp.slab_size + place);
      for (Index e = 0; e < t.layout.columns; ++e) duals.set(e, heap::max(old[e] + (bound - mixed[e]) * sigma, 0));
    }
  }

  template <LaneType V>
  HEAP_INLINE void pull(Index member, Index place, Rows<V> scratch) const {
    const Rows<V> mixed = scratch.from(t.layout.columns);
    t.middle(scratch, step, member, place);
    t.mix(mixed, scratch, step, member, Mix::middle);
    const V target = t.qp.template target<V>(member, place);
    for (Index e = 0; e < t.layout.columns; ++e) t.qp.reset(mixed[e] - target, t.pulls(step, member, e) + place);
    for (Index c = 0; c < t.qp.constraints; ++c) {
      t.mix(mixed, t.duals.template at<V>(step, member, c * t.qp.slab_size + place), step, member, Mix::dual);
      for (Index e = 0; e < t.layout.columns; ++e) t.qp.spread(c, -mixed[e], t.pulls(step, member, e) + place);
    }
  }
};

/// Follows P Jᵀ R: the primal step.
template <Real T>
struct StepFinish {
  UnrollTrace<T> t;
  Index step;

  HEAP_INLINE void operator()(Index member, Index column, Index parameter, T gradient) const {
    const T moved =
        t.iterate(step, member, column, parameter) - t.schedule(member)[ControlLayout::tau(step)] * gradient;
    t.iterates(step, member, column)[parameter] = heap::clamp(moved, -t.box, t.box);
  }
};

/// v = the mean over the columns of X − x⁰ e_xᵀ, with X after `steps` steps. Where no box binds, the next step commutes
/// with the mean, so it can be taken here from the mean's gradient.
template <Real T>
struct DecodeKernel {
  UnrollTrace<T> t;
  Index steps;
  Columns<const T> mean_gradient;  // P Jᵀ r̄, or null
  Columns<T> velocity;

  template <LaneType V>
  HEAP_INLINE void at(const Coord& position) const {
    const Index member = position[1];
    const Index parameter = position[3];
    const T* schedule = t.schedule(member);
    const V start = V::load(t.start(member, 0) + parameter);
    V moved = 0;
    for (Index e = 0; steps > 0 && e < t.layout.columns; ++e) {
      moved += V::load(t.iterates(steps - 1, member, e) + parameter) - start * schedule[t.layout.spread_x() + e];
    }
    V v = start + moved * (1 / static_cast<T>(t.layout.columns));
    if (mean_gradient.data != nullptr) {
      v -= V::load(mean_gradient(member, 0) + parameter) * schedule[ControlLayout::tau(steps)];
    }
    v.store(velocity(member, 0) + parameter);
  }
};

}  // namespace heap::detail
