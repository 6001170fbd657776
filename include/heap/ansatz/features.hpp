#pragma once

#include <heap/ansatz/network.hpp>

/// The feature maps in front of the network. Each gives, for f = network(z(y)):
///   encode()              z, into the network's inputs
///   gradient(out)         ∂f/∂y, from `slope` = ∂f/∂z
///   axis_curvature(i)     ∂²f/∂y_i²
///   laplacian()           the sum of those, along as few directions as the map allows
///   diagonal_curvature()  the second derivative along (1, …, 1)
namespace heap::detail {

template <LaneType V>
struct FeatureFrame {
  const AnsatzRef<typename V::Scalar>& ansatz;
  Network<V> network;
  ConstRows<V> y;
  Rows<V> slope;    // a row per feature
  Rows<V> tangent;  // likewise
  Rows<V> pools;    // pool_rows

  /// The second derivative along `length` times one feature's axis.
  HEAP_INLINE V bend_along(int feature, typename V::Scalar length) const {
    tangent.set(0, length);
    return network.bend(feature, 1, read_only(tangent));
  }

  HEAP_INLINE V bend_along_tangent() const { return network.bend(0, ansatz.features, read_only(tangent)); }

  /// z = matrix · raw − centre
  HEAP_INLINE void encode_affine(ConstRows<V> raw, int count) const {
    const Rows<V> z = network.inputs(0);
    dense_into<V>(z, {ansatz.matrix, 1, count}, count, ansatz.features, raw);
    for (int k = 0; k < ansatz.features; ++k) z.add(k, -ansatz.centre[k]);
  }

  /// The second derivative along the image of (1, …, 1) under a matrix of `count` columns.
  HEAP_INLINE V bend_along_row_sums(int count) const {
    for (int k = 0; k < ansatz.features; ++k) {
      typename V::Scalar total = 0;
      for (int i = 0; i < count; ++i) total += ansatz.matrix[k * count + i];
      tangent.set(k, total);
    }
    return bend_along_tangent();
  }
};

template <class Map>
HEAP_INLINE auto sum_axis_curvatures(const Map& map) {
  auto total = map.axis_curvature(0);
  for (int i = 1; i < map.frame.ansatz.dim; ++i) total += map.axis_curvature(i);
  return total;
}

template <LaneType V>
struct ScaledFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const {
    const auto& a = frame.ansatz;
    for (int i = 0; i < a.dim; ++i) frame.network.inputs(0).set(i, frame.y[i] * a.matrix[0] - a.centre[0]);
  }
  HEAP_HD void gradient(Rows<V> out) const {
    for (int i = 0; i < frame.ansatz.dim; ++i) out.set(i, frame.slope[i] * frame.ansatz.matrix[0]);
  }
  HEAP_HD V axis_curvature(int i) const { return frame.bend_along(i, frame.ansatz.matrix[0]); }
  HEAP_HD V laplacian() const { return sum_axis_curvatures(*this); }
  HEAP_HD V diagonal_curvature() const {
    for (int i = 0; i < frame.ansatz.dim; ++i) frame.tangent.set(i, frame.ansatz.matrix[0]);
    return frame.bend_along_tangent();
  }
};

template <LaneType V>
struct ProjectedFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const { frame.encode_affine(frame.y, frame.ansatz.dim); }
  HEAP_HD void gradient(Rows<V> out) const {
    const auto& a = frame.ansatz;
    dense_into<V>(out, {a.matrix, a.dim, 1}, a.features, a.dim, read_only(frame.slope));
  }
  HEAP_HD V axis_curvature(int i) const {
    const auto& a = frame.ansatz;
    for (int k = 0; k < a.features; ++k) frame.tangent.set(k, a.matrix[k * a.dim + i]);
    return frame.bend_along_tangent();
  }
  /// The Laplacian is the same in any orthonormal basis, so the rows of the matrix serve as the directions.
  HEAP_HD V laplacian() const {
    const auto& a = frame.ansatz;
    V total = 0;
    for (int k = 0; k < a.features; ++k) {
      typename V::Scalar squared_length = 0;
      for (int i = 0; i < a.dim; ++i) squared_length += square(a.matrix[k * a.dim + i]);
      total += frame.bend_along(k, 1) * squared_length;
    }
    return total;
  }
  HEAP_HD V diagonal_curvature() const { return frame.bend_along_row_sums(frame.ansatz.dim); }
};

template <LaneType V>
struct PeriodicFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const {
    for (int k = 0; k < frame.ansatz.axis_count; ++k) {
      const V angle = frame.y[frame.ansatz.axes[k]] * frame.ansatz.frequency;
      frame.network.inputs(0).set(2 * k, sin(angle));
      frame.network.inputs(0).set(2 * k + 1, cos(angle));
    }
  }
  HEAP_HD void gradient(Rows<V> out) const {
    for (int i = 0; i < frame.ansatz.dim; ++i) out.set(i, 0);
    for (int k = 0; k < frame.ansatz.axis_count; ++k) {
      set_tangent(k, frame.tangent);
      out.set(frame.ansatz.axes[k], frame.slope[2 * k] * frame.tangent[0] + frame.slope[2 * k + 1] * frame.tangent[1]);
    }
  }
  HEAP_HD V axis_curvature(int i) const {
    for (int k = 0; k < frame.ansatz.axis_count; ++k) {
      if (frame.ansatz.axes[k] != i) continue;
      set_tangent(k, frame.tangent);
      return frame.network.bend(2 * k, 2, read_only(frame.tangent)) + own_curvature(k);
    }
    return 0;
  }
  HEAP_HD V laplacian() const { return sum_axis_curvatures(*this); }
  HEAP_HD V diagonal_curvature() const {
    V total = 0;
    for (int k = 0; k < frame.ansatz.axis_count; ++k) {
      set_tangent(k, frame.tangent.from(2 * k));
      total += own_curvature(k);
    }
    return total + frame.bend_along_tangent();
  }

 private:
  HEAP_INLINE void set_tangent(int k, Rows<V> pair) const {
    pair.set(0, frame.network.inputs(0)[2 * k + 1] * frame.ansatz.frequency);
    pair.set(1, frame.network.inputs(0)[2 * k] * -frame.ansatz.frequency);
  }
  HEAP_INLINE V own_curvature(int k) const {
    const Rows<V> z = frame.network.inputs(0);
    return (frame.slope[2 * k] * z[2 * k] + frame.slope[2 * k + 1] * z[2 * k + 1]) * -square(frame.ansatz.frequency);
  }
};

/// Soft minima, means and soft maxima over the coordinates, for a solution that does not change when they are permuted.
template <LaneType V>
struct PooledFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const {
    const auto& a = frame.ansatz;
    V lowest = frame.y[0];
    V highest = lowest;
    V total = 0;
    for (int i = 0; i < a.dim; ++i) {
      lowest = min(lowest, frame.y[i]);
      highest = max(highest, frame.y[i]);
      total += frame.y[i];
    }
    for (int k = 0; k < a.rate_count; ++k) {
      frame.pools.set(k, total / a.dim);
      if (a.rates[k] == 0) continue;
      const V shift = a.rates[k] < 0 ? lowest : highest;
      V mass = 0;
      for (int i = 0; i < a.dim; ++i) mass += exp((frame.y[i] - shift) * a.rates[k]);
      frame.pools.set(k, shift + log(mass / a.dim) / a.rates[k]);
    }
    frame.encode_affine(read_only(frame.pools), a.rate_count);
  }
  HEAP_HD void gradient(Rows<V> out) const {
    const auto& a = frame.ansatz;
    dense_into<V>(pool_slopes(), {a.matrix, a.rate_count, 1}, a.features, a.rate_count, read_only(frame.slope));
    for (int i = 0; i < a.dim; ++i) {
      set_shares(i);
      V total = 0;
      for (int k = 0; k < a.rate_count; ++k) total += pool_slopes()[k] * shares()[k];
      out.set(i, total);
    }
  }
  /// Needs the slopes that `gradient` leaves.
  HEAP_HD V axis_curvature(int i) const {
    const V own = set_tangent(i);
    return own + frame.bend_along_tangent();
  }
  /// The axes enter only through Σ_i tangent tangentᵀ, so the columns of its Cholesky factor serve as the directions:
  /// one for each feature, however many coordinates there are.
  HEAP_HD V laplacian() const {
    const int m = frame.ansatz.features;
    if (frame.ansatz.dim <= m) return sum_axis_curvatures(*this);
    const Rows<V> gram = frame.pools.from(3 * frame.ansatz.rate_count);
    for (int entry = 0; entry < m * m; ++entry) gram.set(entry, 0);
    V total = 0;
    for (int i = 0; i < frame.ansatz.dim; ++i) {
      total += set_tangent(i);
      add_outer_product(gram, 0, 1);
    }
    V noise = 0;
    for (int k = 0; k < m; ++k) noise += gram[k * m + k] * (std::same_as<typename V::Scalar, float> ? 1e-7 : 1e-15);
    for (int k = 0; k < m; ++k) {
      const V pivot = gram[k * m + k];
      const V scale = select(pivot > noise, 1 / sqrt(abs(pivot)), 0);
      for (int j = k; j < m; ++j) frame.tangent.set(j, gram[k * m + j] * scale);
      add_outer_product(gram, k, -1);
      total += frame.network.bend(k, m - k, read_only(frame.tangent.from(k)));
    }
    return total;
  }
  /// A common shift moves every pool by as much.
  HEAP_HD V diagonal_curvature() const { return frame.bend_along_row_sums(frame.ansatz.rate_count); }

 private:
  HEAP_INLINE Rows<V> pool_slopes() const { return frame.pools.from(frame.ansatz.rate_count); }
  HEAP_INLINE Rows<V> shares() const { return frame.pools.from(2 * frame.ansatz.rate_count); }

  /// Sets the tangent to ∂z/∂y_i, and returns the part of ∂²f/∂y_i² that comes from the pools' own curvature.
  HEAP_HD V set_tangent(int i) const {
    const auto& a = frame.ansatz;
    set_shares(i);
    V own = 0;
    for (int k = 0; k < a.rate_count; ++k) own += pool_slopes()[k] * shares()[k] * (1 - shares()[k]) * a.rates[k];
    dense_into<V>(frame.tangent, {a.matrix, 1, a.rate_count}, a.rate_count, a.features, read_only(shares()));
    return own;
  }

  /// Adds sign · tangent tangentᵀ to the upper triangle, from row `first` on.
  HEAP_HD void add_outer_product(Rows<V> gram, int first, int sign) const {
    const int m = frame.ansatz.features;
    for (int k = first; k < m; ++k) {
      const V left = frame.tangent[k] * sign;
      for (int j = k; j < m; ++j) gram.add(k * m + j, left * frame.tangent[j]);
    }
  }

  /// ∂p_k/∂y_i for each pool.
  HEAP_HD void set_shares(int i) const {
    const auto& a = frame.ansatz;
    const auto even = typename V::Scalar{1} / a.dim;
    for (int k = 0; k < a.rate_count; ++k) shares().set(k, exp((frame.y[i] - frame.pools[k]) * a.rates[k]) * even);
  }
};

}  // namespace heap::detail
