#pragma once

#include <heap/ad/dual.hpp>
#include <heap/evolve/assembly/instance.hpp>

#include <cstddef>

/// The only part of the assembly's adjoint that is compiled for each equation: the derivatives of its right-hand side.
namespace heap::detail {

/// The rows of the seeds that the QP's gradient gives each point (see `PointSeeds`); the gradient takes `dim` of them.
enum SeedRow : int { seed_log_weight, seed_u, seed_diffusion, seed_laplacian, seed_gradient };

template <Real T>
struct RateSlopeArguments {
  AssemblyArguments<T> assembly;  // with its trace
  const T* of_target;
  Columns<T> seeds;
};

/// A `PointState` of dual numbers, of which at most one entry of the gradient has a derivative.
template <LaneType V>
struct DualState {
  int dim;
  Dual<V> t;
  Dual<V> u;
  Dual<V> diffusion;
  ConstRows<V> coordinates;
  ConstRows<V> slopes;
  int moving_axis;
  bool* reads_gradient;
  Dual<V> drift = 0;

  HEAP_INLINE Dual<V> x(int i) const { return coordinates[i]; }
  HEAP_INLINE Dual<V> gradient(int i) const {
    *reads_gradient = true;
    return {slopes[i], i == moving_axis ? 1 : 0};
  }

  HEAP_INLINE Dual<V> sum(const auto& term) const { return sum_over_axes<Dual<V>>(dim, term); }
};

/// Runs `rhs` once for u, once for the diffusion and, if it reads the gradient, once for each entry of that.
template <Real T, Equation E>
struct RateSlopeKernel {
  RateSlopeArguments<T> in;
  const Held<E>* equations;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> /*scratch*/) const {
    const int dim = in.assembly.ansatz.dim;
    const MemberClock<T>& clock = in.assembly.clocks[member];
    const ConstRows<V> trace = read_only(in.assembly.template trace_at<V>(member, point));
    const Rows<V> seeds{in.seeds(member, 0) + point, in.seeds.column_stride};
    const V of_target = V::load(in.of_target + member * padded(in.assembly.count) + point);
    bool reads_gradient = false;
    for (int row = seed_u; row < seed_gradient + dim; ++row) {
      V slope = 0;
      if (row < seed_laplacian || (row >= seed_gradient && reads_gradient)) {
        const DualState<V> at{dim,
                              clock.time + in.assembly.elapsed * clock.horizon,
                              {trace[trace_u], row == seed_u ? 1 : 0},
                              {trace[trace_diffusion], row == seed_diffusion ? 1 : 0},
                              trace.from(trace_x),
                              trace.from(trace_x + dim),
                              row - seed_gradient,
                              &reads_gradient};
        slope = rate_of(formula_of(equations[member]), at, clock.sampler.constant_drift()).tangent;
      }
      seeds.set(row, select(trace[trace_weight], slope * of_target, 0));
    }
  }
};

template <Real T, Backend B, Equation E>
void launch_rate_slopes(const RateSlopeArguments<T>& arguments, const std::byte* equations) {
  B::template for_each_point<T>(arguments.assembly.batch, padded(arguments.assembly.count), 0,
                                RateSlopeKernel<T, E>{arguments, reinterpret_cast<const Held<E>*>(equations)});
}

/// An instance whose assembly in `T` can be differentiated.
template <Real T, Backend B, Equation E>
Instance<B> differentiable_instance_of(const Problem<E>& problem) {
  Instance<B> instance = instance_of<B, std::same_as<T, float>>(problem);
  std::get<RateSlopeLaunch<T>>(instance.rate_slopes) = launch_rate_slopes<T, B, E>;
  return instance;
}

}  // namespace heap::detail
