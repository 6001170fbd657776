#pragma once

#include <heap/ansatz/features/feature_slopes.hpp>

namespace heap::detail {

/// The directions along which the adjoint of a network's second derivatives runs. If every feature depends on one
/// coordinate and the diffusion does not couple coordinates, there is one for each coordinate; otherwise one for each
/// feature. Direction k lies in the `span` features from k · span.
struct CurvaturePlan {
  bool along_axes;
  int span;
  int count;

  template <Real T>
  static CurvaturePlan of(const AnsatzRef<T>& ansatz, bool uncoupled) {
    const bool periodic = ansatz.kind == KernelKind::periodic;
    const bool along_axes = uncoupled && ansatz.mixing.count == 0;
    const int span = along_axes && periodic ? 2 : 1;
    return {along_axes, span, ansatz.features / span};
  }
};

/// The adjoint of a feature map and its `Network`. `curvature` comes first, for every direction, and `finish` last.
template <LaneType V>
struct NetworkAdjoint {
  using T = typename V::Scalar;

  const AdjointTask<V>& task;
  Rows<V> work;

  HEAP_INLINE static Index work_rows(const AnsatzRef<T>& a, Index columns) {
    return a.features + (2 * a.block_count + 1) * a.widest + FeatureSlopes<V>::work_rows(a, columns);
  }

  HEAP_INLINE FeatureSlopes<V> feature_slopes() const { return {task, features().from(task.ansatz.features)}; }

  /// The second-order term is −2 Σ δ a t t′ over directions, layers and units, t and t′ being the pre-activations'
  /// tangents along a direction and along its image under Z A Zᵀ. That matrix is symmetric, so the gradient is twice
  /// that through t alone. The gradient by the first layer's rows goes to `first`, a point's share of it; that by each
  /// later hidden layer is left in `outer` as its two factors, in the rows that they have from the second layer on.
  HEAP_OUTLINE void curvature(const FeatureSlopes<V>& slopes, const CurvaturePlan& plan, int direction, Rows<V> first,
                              Rows<V> outer) const {
    const FactorBlock* layers = task.ansatz.blocks;
    const int last = task.ansatz.block_count - 2;
    const auto outer_inputs = [&](int l) { return outer.from(layers[l].input_row - layers[1].input_row); };
    const auto outer_deltas = [&](int l) { return outer.from(layers[l].delta_row - layers[1].input_row); };
    const int feature = direction * plan.span;
    V factor = 1;  // t′ is this multiple of `partners`
    if (plan.along_axes) {
      factor = SeedOperator<V>{task}.diagonal(slopes.axis_of(feature));
    } else {
      slopes.second_order(features(), feature);
      dense_into<V>(partners(0), weights(0), task.ansatz.features, layers[0].deltas, read_only(features()));
    }
    for (int f = 0; f < plan.span; ++f) features().set(f, plan.along_axes ? slopes.own_slope(feature + f) : V(1));
    dense_into<V>(tangents(0), weights(0, feature), plan.span, layers[0].deltas, read_only(features()));
    for (int l = 1; l <= last; ++l) {
      advance(l, tangents(l - 1), outer_inputs(l), tangents(l));
      if (!plan.along_axes) advance(l, partners(l - 1), work, partners(l));
    }

    for (int l = last; l >= 0; --l) {
      if (l < last) pull_back(l + 1, outer_deltas(l + 1));
      const Rows<V> own = tangents(l);
      const Rows<V> other = plan.along_axes ? own : partners(l);
      const Rows<V> out = l > 0 ? outer_deltas(l) : work;
      const ConstRows<V> activations = task.inputs(l + 1);
      const ConstRows<V> deltas = task.deltas(l);
      const Rows<V> of_activations = task.of_inputs(l + 1);
      const Rows<V> of_deltas = task.of_deltas(l);
      const V weight = -2 * factor;
      for (int j = 0, width = layers[l].deltas; j < width; ++j) {
        const V a = activations[j];
        const V tangent = own[j];
        const V partner = other[j] * weight;
        const V weighted_partner = deltas[j] * partner;
        const V above = l < last ? work[j] : V(0);
        of_deltas.add(j, a * tangent * partner);
        of_activations.add(j, tangent * (weighted_partner - 2 * a * above));
        out.set(j, 2 * a * weighted_partner + above * (1 - square(a)));
      }
    }
    for (int f = 0, width = layers[0].deltas; f < plan.span; ++f) {
      const V along = features()[f];
      for (int j = 0; j < width; ++j) first.set(f * width + j, work[j] * along);
    }
  }

  /// Reverses `Network::backward`, from the first layer up, and then `Network::forward`, from the last layer down.
  HEAP_OUTLINE void finish() const {
    const AnsatzRef<T>& ansatz = task.ansatz;
    const int last = ansatz.block_count - 1;
    for (int k = 0; k <= ansatz.features; ++k) task.of_inputs(0).set(k, 0);
    if (task.order > Order::factors) feature_slopes().first_order(task.of_inputs(0));
    for (int l = 0; l < last; ++l) {
      const int width = ansatz.blocks[l].deltas;
      dense_into<V>(work, weights(l), ansatz.blocks[l].inputs - 1, width, read_only(task.of_inputs(l)));
      const Rows<V> of_activations = task.of_inputs(l + 1);
      for (int j = 0; j < width; ++j) {
        const V a = task.inputs(l + 1)[j];
        const V of_delta = task.of_deltas(l)[j] + work[j];
        task.of_deltas(l).set(j, of_activations[j] * (1 - square(a)) - 2 * a * of_delta * task.deltas(l)[j]);
        of_activations.set(j, of_delta * (1 - square(a)));
      }
      of_activations.set(width, 0);
    }

    const V emphasis = task.deltas(last)[0];
    const V output = (task.u - ansatz.offset) / ansatz.scale;
    task.of_deltas(last).set(0, emphasis * (task.seeds.u - task.seeds.log_weight * emphasis * output / 4));
    for (int l = last; l > 0; --l) {
      pull_back(l, task.of_deltas(l));
      for (int j = 0; j < ansatz.blocks[l - 1].deltas; ++j) {
        task.of_deltas(l - 1).add(j, work[j] * (1 - square(task.inputs(l)[j])));
      }
    }
  }

 private:
  HEAP_INLINE Rows<V> tangents(int l) const { return work.from((2 * l + 1) * task.ansatz.widest); }
  HEAP_INLINE Rows<V> partners(int l) const { return tangents(l).from(task.ansatz.widest); }
  HEAP_INLINE Rows<V> features() const { return tangents(task.ansatz.block_count); }

  HEAP_INLINE Weights<T> weights(int l, int first_input = 0) const {
    const FactorBlock layer = task.ansatz.blocks[l];
    return {task.theta + layer.offset + first_input * layer.deltas, layer.deltas, 1};
  }

  /// From a tangent of the pre-activations below layer `l` to those of its inputs and of its own pre-activations.
  HEAP_OUTLINE void advance(int l, Rows<V> below, Rows<V> inputs, Rows<V> out) const {
    const FactorBlock layer = task.ansatz.blocks[l];
    const ConstRows<V> activations = task.inputs(l);
    for (int i = 0; i < layer.inputs - 1; ++i) inputs.set(i, below[i] * (1 - square(activations[i])));
    dense_into<V>(out, weights(l), layer.inputs - 1, layer.deltas, read_only(inputs));
  }

  /// From an adjoint of the pre-activations of layer `l` to one of its inputs, in `work`.
  HEAP_INLINE void pull_back(int l, Rows<V> adjoint) const {
    const FactorBlock layer = task.ansatz.blocks[l];
    dense_into<V>(work, {task.theta + layer.offset, 1, layer.deltas}, layer.deltas, layer.inputs - 1,
                  read_only(adjoint));
  }
};

}  // namespace heap::detail
