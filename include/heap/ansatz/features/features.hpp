#pragma once

#include <heap/ansatz/network/network.hpp>

/// The feature maps in front of the network. Each gives, for f = network(z(y)):
///   encode()              z, into the network's inputs
///   gradient(out)         ∂f/∂y, from `slope` = ∂f/∂z
///   axis_curvature(i)     ∂²f/∂y_i²
///   laplacian()           the sum of those, along as few directions as the map allows
///   turn(w)               sets `tangent` to the derivative of z along w; returns slope · (its second derivative)
namespace heap::detail {

template <LaneType V>
struct FeatureFrame {
  const AnsatzRef<typename V::Scalar>& ansatz;
  Network<V> network;
  ConstRows<V> y;
  Rows<V> slope;      // a row per feature
  Rows<V> tangent;    // likewise
  Rows<V> pools;      // pool_rows
  Rows<V> gram;       // gram_rows
  Rows<V> direction;  // a row per coordinate

  /// The second derivative along `length` times one feature's axis.
  HEAP_INLINE V curvature_along(int feature, typename V::Scalar length) const {
    tangent.set(0, length);
    return network.curvature(feature, 1, read_only(tangent));
  }

  HEAP_INLINE V curvature_along_tangent() const { return network.curvature(0, ansatz.features, read_only(tangent)); }

  /// z = matrix · raw − centre, for the first `outputs` features
  HEAP_INLINE void encode_affine(ConstRows<V> raw, int count, int outputs) const {
    const Rows<V> z = network.inputs(0);
    dense_into<V>(z, {ansatz.mixing.matrix, 1, count}, count, outputs, raw);
    for (int k = 0; k < outputs; ++k) z.add(k, -ansatz.mixing.centre[k]);
  }

  /// The sum of the second derivatives along `count` directions; set_tangent(k) is a map's `turn` for the k-th. The
  /// directions enter only through Σ tangent tangentᵀ, so where there are fewer features, the columns of that matrix's
  /// Cholesky factor stand in for them.
  template <class SetTangent>
  HEAP_INLINE V curvature_along_all(int count, const SetTangent& set_tangent) const {
    const bool by_gram = ansatz.gram_rows > 0 && ansatz.features < count;
    for (int entry = 0; by_gram && entry < ansatz.gram_rows; ++entry) gram.set(entry, 0);
    V total = 0;
    for (int k = 0; k < count; ++k) {
      total += set_tangent(k);
      if (by_gram) {
        add_outer_product(0, 1);
      } else {
        total += curvature_along_tangent();
      }
    }
    return by_gram ? total + curvature_along_gram() : total;
  }

  HEAP_OUTLINE V curvature_along_gram() const {
    const int m = ansatz.features;
    V noise = 0;
    for (int k = 0; k < m; ++k) noise += gram[k * m + k] * (std::same_as<typename V::Scalar, float> ? 1e-7 : 1e-15);
    V total = 0;
    for (int k = 0; k < m; ++k) {
      const V pivot = gram[k * m + k];
      const V scale = select(pivot > noise, 1 / sqrt(abs(pivot)), 0);
      for (int j = k; j < m; ++j) tangent.set(j, gram[k * m + j] * scale);
      add_outer_product(k, -1);
      total += network.curvature(k, m - k, read_only(tangent.from(k)));
    }
    return total;
  }

  /// Adds sign · tangent tangentᵀ to the upper triangle, from row `first` on.
  HEAP_HD void add_outer_product(int first, int sign) const {
    const int m = ansatz.features;
    for (int k = first; k < m; ++k) {
      const V left = tangent[k] * sign;
      for (int j = k; j < m; ++j) gram.add(k * m + j, left * tangent[j]);
    }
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
    for (int i = 0; i < a.dim; ++i) frame.network.inputs(0).set(i, frame.y[i] * a.scaling.factor - a.scaling.centre);
  }
  HEAP_HD void gradient(Rows<V> out) const {
    for (int i = 0; i < frame.ansatz.dim; ++i) out.set(i, frame.slope[i] * frame.ansatz.scaling.factor);
  }
  HEAP_HD V axis_curvature(int i) const { return frame.curvature_along(i, frame.ansatz.scaling.factor); }
  HEAP_HD V laplacian() const { return frame.network.curvature_along_features() * square(frame.ansatz.scaling.factor); }
  HEAP_HD V turn(ConstRows<V> w) const {
    for (int i = 0; i < frame.ansatz.dim; ++i) frame.tangent.set(i, w[i] * frame.ansatz.scaling.factor);
    return 0;
  }
};

template <LaneType V>
struct ProjectedFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const { frame.encode_affine(frame.y, frame.ansatz.dim, frame.ansatz.features); }
  HEAP_HD void gradient(Rows<V> out) const {
    const auto& a = frame.ansatz;
    dense_into<V>(out, {a.mixing.matrix, a.dim, 1}, a.features, a.dim, read_only(frame.slope));
  }
  HEAP_HD V axis_curvature(int i) const {
    set_tangent(i);
    return frame.curvature_along_tangent();
  }
  /// The Laplacian is the same in any orthonormal basis, so orthogonal rows of the matrix serve as the directions.
  HEAP_HD V laplacian() const {
    const auto& a = frame.ansatz;
    if (!a.mixing.orthogonal) return frame.curvature_along_all(a.dim, [&](int i) { return set_tangent(i); });
    V total = 0;
    for (int k = 0; k < a.features; ++k) {
      typename V::Scalar squared_length = 0;
      for (int i = 0; i < a.dim; ++i) squared_length += square(a.mixing.matrix[k * a.dim + i]);
      total += frame.curvature_along(k, 1) * squared_length;
    }
    return total;
  }
  HEAP_HD V turn(ConstRows<V> w) const {
    const auto& a = frame.ansatz;
    dense_into<V>(frame.tangent, {a.mixing.matrix, 1, a.dim}, a.dim, a.features, w);
    return 0;
  }

 private:
  HEAP_HD V set_tangent(int i) const {
    const auto& a = frame.ansatz;
    for (int k = 0; k < a.features; ++k) frame.tangent.set(k, a.mixing.matrix[k * a.dim + i]);
    return 0;
  }
};

template <LaneType V>
struct PeriodicFeatures {
  const FeatureFrame<V>& frame;

  HEAP_HD void encode() const {
    for (int k = 0; k < frame.ansatz.periodic.axis_count; ++k) {
      const V angle = frame.y[frame.ansatz.periodic.axes[k]] * frame.ansatz.periodic.frequency;
      frame.network.inputs(0).set(2 * k, sin(angle));
      frame.network.inputs(0).set(2 * k + 1, cos(angle));
    }
  }
  HEAP_HD void gradient(Rows<V> out) const {
    for (int i = 0; i < frame.ansatz.dim; ++i) out.set(i, 0);
    for (int k = 0; k < frame.ansatz.periodic.axis_count; ++k) {
      set_tangent(k, frame.tangent);
      out.set(frame.ansatz.periodic.axes[k],
              frame.slope[2 * k] * frame.tangent[0] + frame.slope[2 * k + 1] * frame.tangent[1]);
    }
  }
  HEAP_HD V axis_curvature(int i) const {
    for (int k = 0; k < frame.ansatz.periodic.axis_count; ++k) {
      if (frame.ansatz.periodic.axes[k] != i) continue;
      set_tangent(k, frame.tangent);
      return frame.network.curvature(2 * k, 2, read_only(frame.tangent)) + own_curvature(k);
    }
    return 0;
  }
  HEAP_HD V laplacian() const { return sum_axis_curvatures(*this); }
  HEAP_HD V turn(ConstRows<V> w) const {
    V total = 0;
    for (int k = 0; k < frame.ansatz.periodic.axis_count; ++k) {
      const V length = w[frame.ansatz.periodic.axes[k]];
      const Rows<V> pair = frame.tangent.from(2 * k);
      set_tangent(k, pair);
      for (int j = 0; j < 2; ++j) pair.set(j, pair[j] * length);
      total += own_curvature(k) * square(length);
    }
    return total;
  }

 private:
  HEAP_INLINE void set_tangent(int k, Rows<V> pair) const {
    pair.set(0, frame.network.inputs(0)[2 * k + 1] * frame.ansatz.periodic.frequency);
    pair.set(1, frame.network.inputs(0)[2 * k] * -frame.ansatz.periodic.frequency);
  }
  HEAP_INLINE V own_curvature(int k) const {
    const Rows<V> z = frame.network.inputs(0);
    return (frame.slope[2 * k] * z[2 * k] + frame.slope[2 * k + 1] * z[2 * k + 1]) *
           -square(frame.ansatz.periodic.frequency);
  }
};

}  // namespace heap::detail
