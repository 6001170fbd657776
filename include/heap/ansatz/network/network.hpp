#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/math.hpp>

namespace heap::detail {

/// The tanh network at the points of `V`. Its activations and sensitivities are stored where they are the factors of
/// the Jacobian, so those cost nothing extra.
template <LaneType V>
struct Network {
  using T = typename V::Scalar;

  const FactorBlock* layers;
  int layer_count;
  const T* theta;
  const T* weight_root;  // see `weight_roots_of`; may be null
  Rows<V> factors;
  Rows<V> work;  // twice `widest` rows
  int widest;

  HEAP_INLINE Rows<V> inputs(int layer) const { return factors.from(layers[layer].input_row); }
  HEAP_INLINE Rows<V> deltas(int layer) const { return factors.from(layers[layer].delta_row); }

  /// The output, from the features in `inputs(0)`.
  HEAP_OUTLINE V forward() const {
    for (int l = 0; l < layer_count; ++l) {
      const FactorBlock layer = layers[l];
      const bool hidden = l + 1 < layer_count;
      const Rows<V> out = hidden ? inputs(l + 1) : work;
      inputs(l).set(layer.inputs - 1, 1);
      dense_into<V>(out, {theta + layer.offset, layer.deltas, 1}, layer.inputs, layer.deltas, read_only(inputs(l)));
      for (int j = 0; hidden && j < layer.deltas; ++j) out.set(j, tanh(out[j]));
    }
    return work[0];
  }

  /// Fills each layer's deltas with `seed` times the output's derivative by that layer's pre-activations.
  HEAP_OUTLINE void backward(const V& seed) const {
    deltas(layer_count - 1).set(0, seed);
    for (int l = layer_count - 1; l > 0; --l) {
      const Rows<V> below = deltas(l - 1);
      const Rows<V> activations = inputs(l);
      pull_back(l, below);
      for (int j = 0; j < layers[l - 1].deltas; ++j) below.set(j, below[j] * (1 - square(activations[j])));
    }
  }

  /// The derivative by the inputs of a layer whose deltas are known.
  HEAP_HD void pull_back(int l, Rows<V> out) const {
    const FactorBlock layer = layers[l];
    dense_into<V>(out, {theta + layer.offset, 1, layer.deltas}, layer.deltas, layer.inputs - 1, read_only(deltas(l)));
  }

  /// The second derivative along a direction that is `tangent` on `count` features from `first` and zero on the rest.
  /// Only tanh is curved, so this is Σ (∂out/∂tanh) tanh'' (tangent of its argument)², and no second-order state is
  /// carried.
  HEAP_INLINE V curvature(int first, int count, ConstRows<V> tangent) const {
    return -2 * curvature_from(0, first, count, tangent);
  }

  /// The sum of `curvature` over the axes of all features. Their tangents in the first layer are the rows of its
  /// weights, or of the weight root that stands in for those, and are the same at every point.
  HEAP_OUTLINE V curvature_along_features() const {
    const int width = layers[0].deltas;
    const int count = weight_root != nullptr ? width : layers[0].inputs - 1;
    const T* row = weight_root != nullptr ? weight_root : theta;
    const Rows<V> activations = inputs(1);
    V total = 0;
    for (int k = 0; k < count; ++k, row += width) {
      const int first = weight_root != nullptr ? k : 0;
      for (int j = first; j < width; ++j) {
        const V turned = activations[j] * square(row[j]);
        total += deltas(0)[j] * turned;
        work.set(j, (1 - square(activations[j])) * row[j]);
      }
      total += curvature_from(1, first, width - first, read_only(work.from(first)));
    }
    return -2 * total;
  }

 private:
  /// Without the factor −2, from `tangent` on `count` inputs of layer `start`.
  HEAP_OUTLINE V curvature_from(int start, int first, int count, ConstRows<V> tangent) const {
    V total = 0;
    for (int l = start; l + 1 < layer_count; ++l) {
      const FactorBlock layer = layers[l];
      const Rows<V> out = work.from(l % 2 * widest);
      const Rows<V> activations = inputs(l + 1);
      const Rows<V> sensitivities = deltas(l);
      dense_into<V>(out, {theta + layer.offset + first * layer.deltas, layer.deltas, 1}, count, layer.deltas, tangent);
      const bool goes_on = l + 2 < layer_count;
      for (int j = 0; j < layer.deltas; ++j) {
        const V along = out[j];
        const V turned = activations[j] * along;
        total += sensitivities[j] * along * turned;
        if (goes_on) out.set(j, along - activations[j] * turned);
      }
      first = 0;
      count = layer.deltas;
      tangent = read_only(out);
    }
    return total;
  }
};

}  // namespace heap::detail
