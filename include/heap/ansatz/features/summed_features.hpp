#pragma once

#include <heap/ansatz/features/features.hpp>

namespace heap::detail {

/// The kernel of `PooledMap` and `RadialMap`. It leads with combinations of a few sums p_k over the
/// coordinates, which are soft minima, means and soft maxima, or the logarithm of a squared radius. The coordinates
/// themselves may follow.
///
/// With the shares s = ∂p/∂y, each sum has the Hessian diag(h) − γ s sᵀ: h = βs and γ = β for a pool of rate β, and
/// h = 2 exp(−p) and γ = 1 for the radius.
template <LaneType V>
struct SummedFeatures {
  using T = typename V::Scalar;

  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const {
    const auto& a = frame.ansatz;
    if (is_radial()) {
      sum_squares();
    } else {
      sum_pools();
    }
    frame.encode_affine(read_only(sums()), a.sums.count, leading());
    for (int k = leading(), i = 0; k < a.features; ++k, ++i) {
      frame.network.inputs(0).set(k, frame.y[i] * a.coordinates.scales[i] - a.coordinates.centre[i]);
    }
  }
  HEAP_HD void gradient(Rows<V> out) const {
    const auto& a = frame.ansatz;
    dense_into<V>(sum_slopes(), {a.mixing.matrix, a.sums.count, 1}, leading(), a.sums.count, read_only(frame.slope));
    for (int i = 0; i < a.dim; ++i) {
      V total = a.coordinates.scales != nullptr ? frame.slope[leading() + i] * a.coordinates.scales[i] : V(0);
      for (int k = 0; k < a.sums.count; ++k) total += sum_slopes()[k] * shares(i)[k];
      out.set(i, total);
    }
  }
  /// This and those below need the slopes that `gradient` leaves.
  HEAP_HD V axis_curvature(int i) const {
    const auto& a = frame.ansatz;
    if (leading() == 0) return frame.curvature_along(i, a.coordinates.scales[i]);
    const V own = set_tangent(i);
    return own + frame.curvature_along_tangent();
  }
  HEAP_HD V laplacian() const {
    if (leading() == 0) return sum_axis_curvatures(*this);
    return frame.curvature_along_all(frame.ansatz.dim, [&](int i) { return set_tangent(i); });
  }
  HEAP_HD V turn(ConstRows<V> w) const {
    const auto& a = frame.ansatz;
    const Rows<V> along = frame.pools.from(2 * a.sums.count);
    V own = 0;
    for (int k = 0; k < a.sums.count; ++k) {
      V first = 0;
      V second = 0;
      for (int i = 0; i < a.dim; ++i) {
        first += shares(i)[k] * w[i];
        second += is_radial() ? square(w[i]) : shares(i)[k] * square(w[i]);
      }
      along.set(k, first);
      own += own_curvature(k, first, second);
    }
    dense_into<V>(frame.tangent, {a.mixing.matrix, 1, a.sums.count}, a.sums.count, leading(), read_only(along));
    for (int k = leading(), i = 0; k < a.features; ++k, ++i) frame.tangent.set(k, w[i] * a.coordinates.scales[i]);
    return own;
  }

 private:
  HEAP_INLINE bool is_radial() const { return frame.ansatz.kind == KernelKind::radial; }
  /// The number of features that come from the sums.
  HEAP_INLINE int leading() const { return frame.ansatz.mixing.count; }
  HEAP_INLINE V shifted(int i) const {
    return frame.ansatz.sums.origin != nullptr ? frame.y[i] - frame.ansatz.sums.origin[i] : frame.y[i];
  }
  HEAP_INLINE Rows<V> sums() const { return frame.pools; }
  HEAP_INLINE Rows<V> sum_slopes() const { return frame.pools.from(frame.ansatz.sums.count); }
  /// ∂p_k/∂y_i for each k.
  HEAP_INLINE Rows<V> shares(int i) const { return frame.pools.from((3 + i) * frame.ansatz.sums.count); }

  HEAP_HD void sum_squares() const {
    V total = frame.ansatz.sums.softening;
    for (int i = 0; i < frame.ansatz.dim; ++i) total += square(shifted(i));
    sums().set(0, log(total));
    const V factor = 2 / total;
    for (int i = 0; i < frame.ansatz.dim; ++i) shares(i).set(0, shifted(i) * factor);
  }

  HEAP_HD void sum_pools() const {
    const auto& a = frame.ansatz;
    V lowest = shifted(0);
    V highest = lowest;
    V total = 0;
    for (int i = 0; i < a.dim; ++i) {
      lowest = min(lowest, shifted(i));
      highest = max(highest, shifted(i));
      total += shifted(i);
    }
    for (int k = 0; k < a.sums.count; ++k) {
      const T rate = a.sums.rates[k];
      const V extreme = rate < 0 ? lowest : highest;
      V mass = 0;
      for (int i = 0; i < a.dim; ++i) {
        shares(i).set(k, rate == 0 ? V(1) : exp((shifted(i) - extreme) * rate));
        mass += shares(i)[k];
      }
      sums().set(k, rate == 0 ? total / a.dim : extreme + log(mass / a.dim) / rate);
      const V factor = 1 / mass;
      for (int i = 0; i < a.dim; ++i) shares(i).set(k, shares(i)[k] * factor);
    }
  }

  /// What the curvature of sum k adds along w, from s·w and from Σ s_i w_i², or |w|² for the radius.
  HEAP_HD V own_curvature(int k, const V& first, const V& second) const {
    if (is_radial()) return sum_slopes()[k] * (2 * exp(-sums()[k]) * second - square(first));
    return sum_slopes()[k] * (second - square(first)) * frame.ansatz.sums.rates[k];
  }

  /// `turn` along one axis.
  HEAP_HD V set_tangent(int i) const {
    const auto& a = frame.ansatz;
    V own = 0;
    for (int k = 0; k < a.sums.count; ++k) own += own_curvature(k, shares(i)[k], is_radial() ? V(1) : shares(i)[k]);
    dense_into<V>(frame.tangent, {a.mixing.matrix, 1, a.sums.count}, a.sums.count, leading(), read_only(shares(i)));
    for (int k = leading(), j = 0; k < a.features; ++k, ++j) frame.tangent.set(k, j == i ? a.coordinates.scales[i] : 0);
    return own;
  }
};

}  // namespace heap::detail
