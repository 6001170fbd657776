#pragma once

#include <heap/ansatz/network/network_adjoint.hpp>
#include <heap/ansatz/own/own_adjoint.hpp>
#include <heap/ansatz/product/separable_adjoint.hpp>
#include <heap/evolve/assembly/rate_slopes.hpp>

namespace heap::detail {

template <Real T>
struct AssemblyAdjointArguments {
  AssemblyArguments<T> assembly;  // with its trace
  Columns<T> seeds;
  Columns<T> of_factors;
  BytecodeRef<T> own_code;  // the adjoint of an own ansatz

  /// `point` counts through all slabs.
  template <LaneType V>
  HEAP_HD AdjointTask<V> task(Index member, Index point) const {
    const Index slab = point / padded(assembly.count);
    const ConstRows<V> trace = read_only(assembly.template trace_at<V>(member, point));
    const ConstRows<V> own{seeds(member, 0) + point, seeds.column_stride};
    const FactorBlock last = assembly.ansatz.blocks[assembly.ansatz.block_count - 1];
    return {assembly.ansatz,
            assembly.theta + member * (last.offset + last.inputs * last.deltas),
            assembly.clocks[member].sampler.metric,
            assembly.slabs[slab].order,
            trace.from(trace_x),
            trace.from(trace_x + 2 * assembly.ansatz.dim),
            trace[trace_u],
            trace[trace_weight],
            {own[seed_log_weight], own[seed_u], own[seed_diffusion], own[seed_laplacian],
             slab == 0 ? own.from(seed_gradient) : ConstRows<V>{}},
            {assembly.factors + member * assembly.ansatz.factor_rows * assembly.factor_pitch + point,
             assembly.factor_pitch},
            {of_factors(member, 0) + point, of_factors.column_stride}};
  }
};

/// Completes the seeds at one place of every slab: the bounds' share, and that of the weight, which is a factor of the
/// target, the bounds and the deltas.
template <Real T>
struct SeedKernel {
  AssemblyAdjointArguments<T> in;
  const T* of_target;
  const T* of_bounds;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index place, Rows<V> /*scratch*/) const {
    const AssemblyArguments<T>& a = in.assembly;
    const Index slab_size = padded(a.count);
    const auto seeds = [&](int s) {
      return Rows<V>{in.seeds(member, 0) + s * slab_size + place, in.seeds.column_stride};
    };
    const Index at = member * slab_size + place;
    V log_weight = V::load(of_target + at) * V::load(a.target + at);
    for (int s = 0; s < a.slab_count; ++s) {
      for (int row = 0; s > 0 && row < seed_gradient; ++row) seeds(s).set(row, 0);
      const AdjointTask<V> task = in.template task<V>(member, s * slab_size + place);
      for (int b = 0; b < a.ansatz.block_count; ++b) {
        for (int j = 0; j < a.ansatz.blocks[b].deltas; ++j) log_weight += task.of_deltas(b)[j] * task.deltas(b)[j];
      }
    }
    for (int c = 0; c < a.constraint_count; ++c) {
      const Index row = member * a.constraint_count + c;
      const V bound = V::load(a.bounds + row * slab_size + place);
      const V of_bound = V::load(of_bounds + row * slab_size + place) * (bound > a.clocks[member].least_bound());
      log_weight += of_bound * bound;
      for (int s = 0; s < a.slab_count; ++s) {
        const V share = of_bound * a.stencil[c * a.slab_count + s];
        seeds(s).add(seed_u, share * a.terms[row].gain);
        seeds(s).add(seed_laplacian, share * -a.terms[row].curvature);
      }
    }
    seeds(0).set(seed_log_weight, log_weight);
  }
};

/// `NetworkAdjoint::curvature` for some directions at the points of one slab.
template <Real T>
struct CurvatureKernel {
  AssemblyAdjointArguments<T> in;
  CurvaturePlan plan;
  Index first_point;
  int first_direction;
  int directions;
  Columns<T> first_layer;  // the rows of one direction after another
  Columns<T> outer;        // the points of one direction after another

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index place, Rows<V> scratch) const {
    const AdjointTask<V> task = in.template task<V>(member, first_point + place);
    const NetworkAdjoint<V> network{task, scratch};
    const FeatureSlopes<V> slopes = network.feature_slopes();
    for (int k = 0; k < directions; ++k) {
      network.curvature(
          slopes, plan, first_direction + k,
          {first_layer(member, k * plan.span * task.ansatz.blocks[0].deltas) + place, first_layer.column_stride},
          {outer(member, 0) + k * padded(in.assembly.count) + place, outer.column_stride});
    }
  }
};

template <Real T>
struct PointAdjointKernel {
  AssemblyAdjointArguments<T> in;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const AdjointTask<V> task = in.template task<V>(member, point);
    if (task.ansatz.kind == KernelKind::product) return SeparableAdjoint<V>{task, scratch}.finish();
    if (task.ansatz.kind == KernelKind::own) return own_adjoint<V>(task, {in.own_code, scratch});
    NetworkAdjoint<V>{task, scratch}.finish();
  }
};

}  // namespace heap::detail
