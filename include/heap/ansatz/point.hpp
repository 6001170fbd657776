#pragma once

#include <heap/ansatz/features/summed_features.hpp>
#include <heap/ansatz/formula/formula_kernel.hpp>
#include <heap/ansatz/own/own_kernel.hpp>
#include <heap/ansatz/product/separable.hpp>

namespace heap::HEAP_SIMD::detail {

/// tr(σσᵀ∇²f) by x, where `task.gradient` is still by y. With y = log x, x² ∂²/∂x² is ∂²/∂y² − ∂/∂y.
template <class Map, LaneType V>
HEAP_OUTLINE V second_order(const Map& map, const PointTask<V>& task) {
  const FeatureFrame<V>& frame = map.frame;
  const int dim = frame.ansatz.dim;
  const bool logarithmic = frame.ansatz.logarithmic;
  const auto& metric = task.metric;
  V total = 0;
  if (metric.is_uniform()) {
    const auto shared = metric.common * (2 * metric.own + metric.common * dim);  // σσᵀ = own² I + shared 11ᵀ
    total = map.laplacian() * square(metric.own);
    if (shared != 0) {
      for (int i = 0; i < dim; ++i) frame.direction.set(i, 1);
      const V own = map.turn(read_only(frame.direction));
      total += (own + frame.curvature_along_tangent()) * shared;
    }
    for (int i = 0; logarithmic && i < dim; ++i) total -= task.gradient[i] * (square(metric.own) + shared);
    return total;
  }
  if (metric.is_diagonal() && frame.ansatz.gram_rows == 0) {
    for (int i = 0; i < dim; ++i) {
      const V curvature = map.axis_curvature(i) - (logarithmic ? task.gradient[i] : V(0));
      total += curvature * square(metric.entry(i, i, dim, task.local));
    }
    return total;
  }
  return frame.curvature_along_all(metric.column_count(dim), [&](int k) {
    metric.column(k, dim, task.local, frame.direction);
    V own = map.turn(read_only(frame.direction));
    for (int i = 0; logarithmic && i < dim; ++i) own -= task.gradient[i] * square(frame.direction[i]);
    return own;
  });
}

/// Far from its mean, u counts by its relative error, or the tail of a call's payoff would decide everything.
template <LaneType V>
HEAP_INLINE V emphasis_of(const V& output) {
  return 1 / sqrt(1 + square(output) / 4);
}

template <class Map, LaneType V>
HEAP_OUTLINE PointJet<V> evaluate_network(const Map& map, const PointTask<V>& task) {
  const auto& ansatz = map.frame.ansatz;
  const Network<V>& network = map.frame.network;
  map.encode();
  const V output = network.forward();
  const V emphasis = select(task.weight, task.weight * ansatz.scale, emphasis_of(output));
  const V unit = ansatz.scale / emphasis;
  PointJet<V> jet{ansatz.offset + ansatz.scale * output, task.live / unit, 0, 0};
  if (task.order == Order::value) return jet;
  network.backward(task.live * emphasis);
  if (task.order == Order::factors) return jet;

  network.pull_back(0, map.frame.slope);
  map.gradient(task.gradient);
  if (task.order >= Order::diffusion) jet.diffusion = second_order(map, task) * unit / 2;
  for (int i = 0; i < ansatz.dim; ++i) {
    const V correction = ansatz.logarithmic ? task.gradient[i] : V(0);
    const V stretch = ansatz.logarithmic ? 1 / task.x[i] : V(1);
    if (task.order == Order::laplacian) jet.laplacian += (map.axis_curvature(i) - correction) * square(stretch);
    task.gradient.set(i, task.gradient[i] * stretch * unit);
  }
  jet.laplacian *= unit;
  return jet;
}

/// Value, Jacobian factors, gradient and second-order terms of the ansatz, in one visit to the points.
template <LaneType V>
HEAP_OUTLINE PointJet<V> evaluate_point(const AnsatzRef<typename V::Scalar>& ansatz, const PointTask<V>& task) {
  if (ansatz.kind == KernelKind::product) return Separable<V>{ansatz, task}.evaluate();
  if (ansatz.kind == KernelKind::own) return evaluate_own(ansatz, task);
  if (ansatz.kind == KernelKind::formula) return FormulaKernel<V>(ansatz, task).evaluate();

  const Rows<V> slope = task.work.from(2 * ansatz.widest);
  const Rows<V> tangent = slope.from(ansatz.features);
  const Rows<V> pools = tangent.from(ansatz.features);
  const Rows<V> gram = pools.from(ansatz.pool_rows);
  const Rows<V> direction = gram.from(ansatz.gram_rows);
  const Rows<V> logarithms = direction.from(ansatz.dim);
  for (int i = 0; ansatz.logarithmic && i < ansatz.dim; ++i) logarithms.set(i, log(task.x[i]));
  const FeatureFrame<V> frame{
      ansatz,
      {ansatz.blocks, ansatz.block_count, task.theta, task.weight_root, task.factors, task.work, ansatz.widest},
      ansatz.logarithmic ? read_only(logarithms) : task.x,
      slope,
      tangent,
      pools,
      gram,
      direction};
  switch (ansatz.kind) {
    case KernelKind::projected:
      return evaluate_network(ProjectedFeatures<V>{frame}, task);
    case KernelKind::periodic:
      return evaluate_network(PeriodicFeatures<V>{frame}, task);
    case KernelKind::pooled:
    case KernelKind::radial:
      return evaluate_network(SummedFeatures<V>{frame}, task);
    default:
      return evaluate_network(ScaledFeatures<V>{frame}, task);
  }
}

/// 1 in the lanes that hold one of the first `count` points, and 0 in the padding.
template <LaneType V>
HEAP_INLINE V live_lanes(Index point, Index count) {
  return point + V::size <= count ? V(1) : V::generate([&](int lane) { return point + lane < count ? 1 : 0; });
}

#if defined(HEAP_COMPILED) && !defined(__CUDACC__)
extern template PointJet<Packet<float>> evaluate_point(const AnsatzRef<float>&, const PointTask<Packet<float>>&);
extern template PointJet<Packet<double>> evaluate_point(const AnsatzRef<double>&, const PointTask<Packet<double>>&);
#endif

}  // namespace heap::HEAP_SIMD::detail
