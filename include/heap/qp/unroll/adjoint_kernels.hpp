#pragma once

#include <heap/qp/unroll/kernels.hpp>

namespace heap::detail {

/// The adjoints that travel backwards through the steps, and what a step leaves for the sums over points.
template <Real T>
struct AdjointTrace {
  History<T> images;   // of Z, for each step
  History<T> average;  // of Z̄
  History<T> dual;     // of Y
  History<T> pull;     // of R
  History<T> seed;     // of J x⁰
  History<T> terms;    // each place's share of the gradient of each scalar control
  // The gradient of a mixing matrix is (what it mixed)ᵀ (the adjoint of the result).
  History<T> middle;
  History<T> mixed_dual;
  History<T> extrapolated;
  History<T> mixed_primal;
};

/// The adjoint of `PullFinish`. It follows J P times the adjoint of X⁺, which lies in `product`.
template <Real T>
struct PullAdjointFinish {
  UnrollTrace<T> t;
  AdjointTrace<T> d;
  Columns<T> product;
  Index step;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index place, Rows<V> scratch) const {
    const Rows<V> terms = d.terms.template at<V>(0, member, place);
    pull(member, place, scratch, terms);
    step == 0 ? begin(member, place, terms) : advance(member, place, scratch, terms);
  }

  template <LaneType V>
  HEAP_INLINE void pull(Index member, Index place, Rows<V> scratch, Rows<V> terms) const {
    const T* schedule = t.schedule(member);
    for (Index at = place; at < t.qp.slabs * t.qp.slab_size; at += t.qp.slab_size) {
      for (Index e = 0; e < t.layout.columns; ++e) {
        const V adjoint = V::load(product(member, e) + at) * -schedule[ControlLayout::tau(step)];
        adjoint.store(d.pull(0, member, e) + at);
        terms.add(ControlLayout::tau(step), adjoint * V::load(t.pulls(step, member, e) + at));
      }
    }
    t.middle(d.middle.template at<V>(0, member, place), step, member, place);
    t.mix(scratch, d.pull.template at<V>(0, member, place), step, member, Mix::middle, true);
    unblend(scratch, step, member, place, terms);
    const Rows<V> average = d.average.template at<V>(0, member, place);
    for (Index e = 0; e < t.layout.columns; ++e) average.add(e, scratch[e]);

    for (Index c = 0; c < t.qp.constraints; ++c) {
      const Rows<V> mixed = d.mixed_dual.template at<V>(0, member, c * t.qp.slab_size + place);
      for (Index e = 0; e < t.layout.columns; ++e)
        mixed.set(e, -t.qp.template apply<V>(c, d.pull(0, member, e) + place));
      t.mix(scratch, mixed, step, member, Mix::dual, true);
      const Rows<V> dual = d.dual.template at<V>(0, member, c * t.qp.slab_size + place);
      for (Index e = 0; e < t.layout.columns; ++e) dual.add(e, scratch[e]);
    }
  }

  /// For a blend of step `from`'s Z̄, by its β, with this step's Z: turns the blend's adjoint into Z̄'s share of it.
  template <LaneType V>
  HEAP_INLINE void unblend(Rows<V> adjoint, Index from, Index member, Index place, Rows<V> terms) const {
    const T beta = t.schedule(member)[t.layout.beta(from)];
    const Rows<V> average = t.averages.template at<V>(from, member, place);
    const Rows<V> image = t.images.template at<V>(step, member, place);
    for (Index e = 0; e < t.layout.columns; ++e) {
      terms.add(t.layout.beta(from), adjoint[e] * (image[e] - average[e]));
      d.images.template at<V>(step, member, place).add(e, adjoint[e] * beta);
      adjoint.set(e, adjoint[e] * (1 - beta));
    }
  }

  template <LaneType V>
  HEAP_INLINE void advance(Index member, Index place, Rows<V> scratch, Rows<V> terms) const {
    const Index before = step - 1;
    unblend(d.average.template at<V>(0, member, place), before, member, place, terms);
    const T gamma = t.schedule(member)[t.layout.gamma(before)];
    const T sigma = t.schedule(member)[t.layout.sigma(before)];
    for (Index c = 0; c < t.qp.constraints; ++c) {
      const Index at = c * t.qp.slab_size + place;
      const Rows<V> dual = d.dual.template at<V>(0, member, at);
      const Rows<V> mixed = d.mixed_primal.template at<V>(0, member, at);
      for (Index e = 0; e < t.layout.columns; ++e) {
        const V value = V::load(t.duals(step, member, e) + at);
        const V adjoint = dual[e] * (value > 0);
        dual.set(e, adjoint);
        mixed.set(e, adjoint * -sigma);
        terms.add(t.layout.sigma(before), adjoint * (value - V::load(t.duals(before, member, e) + at)));
      }
      t.mix(scratch, mixed, before, member, Mix::primal, true);
      for (Index e = 0; e < t.layout.columns; ++e) {
        const V row = t.template row<V>(step, member, e, c, place);
        const V change = row - t.template row<V>(before, member, e, c, place);
        (row + change * gamma).store(d.extrapolated(0, member, e) + at);
        terms.add(t.layout.gamma(before), scratch[e] * change);
        t.qp.spread(c, scratch[e] * (1 + gamma), d.images(step, member, e) + place);
        t.qp.spread(c, scratch[e] * -gamma, d.images(before, member, e) + place);
      }
    }
  }

  template <LaneType V>
  HEAP_INLINE void begin(Index member, Index place, Rows<V> terms) const {
    const T* schedule = t.schedule(member);
    for (Index at = place; at < t.qp.slabs * t.qp.slab_size; at += t.qp.slab_size) {
      V sum = 0;
      for (Index e = 0; e < t.layout.columns; ++e) {
        V adjoint = V::load(d.images(0, member, e) + at);
        if (at == place) adjoint += V::load(d.average(0, member, e) + at);
        sum += adjoint * schedule[t.layout.spread_x() + e];
        terms.add(t.layout.spread_x() + e, adjoint * V::load(t.seed(0, member, 0) + at));
      }
      sum.store(d.seed(0, member, 0) + at);
    }
    const T violation_weight = schedule[t.layout.violation_weight()];
    V target = t.qp.template target<V>(member, place);
    for (Index c = 0; c < t.qp.constraints; ++c) {
      const V violation = t.template violation<V>(member, c, place);
      const V clip = t.qp.clip(member, c, place, target);
      const V first = violation * violation_weight + clip * schedule[t.layout.clip_weight()];
      const Rows<V> dual = d.dual.template at<V>(0, member, c * t.qp.slab_size + place);
      V sum = 0;
      for (Index e = 0; e < t.layout.columns; ++e) {
        sum += dual[e] * schedule[t.layout.spread_y() + e];
        terms.add(t.layout.spread_y() + e, dual[e] * first);
      }
      terms.add(t.layout.violation_weight(), sum * violation);
      terms.add(t.layout.clip_weight(), sum * clip);
      t.qp.spread(c, sum * (violation > 0) * -violation_weight, d.seed(0, member, 0) + place);
    }
  }
};

/// Follows Jᵀ times the adjoint of Z: completes the adjoint of that step's X, and takes it back through the clamp.
template <Real T>
struct StepAdjointFinish {
  Columns<T> iterate;
  Columns<T> adjoint;
  T box;

  HEAP_INLINE void operator()(Index member, Index column, Index parameter, T value) const {
    T& entry = adjoint(member, column)[parameter];
    entry = heap::abs(iterate(member, column)[parameter]) < box ? entry + value : 0;
  }
};

}  // namespace heap::detail
