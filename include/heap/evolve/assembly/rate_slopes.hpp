#pragma once

#include <heap/evolve/assembly/kernel.hpp>
#include <heap/qp/jacobian/factored.hpp>

namespace heap::detail {

/// The rows of the seeds that the QP's gradient gives each point (see `PointSeeds`); the gradient takes `dim` of them.
enum SeedRow : int { seed_log_weight, seed_u, seed_diffusion, seed_laplacian, seed_gradient };

/// Takes the gradient by the QP's target back through the right-hand side, to u and its derivatives.
template <Real T>
struct RateSlopeKernel {
  AssemblyArguments<T> in;  // with its trace, and with linearised right-hand sides
  const T* of_target;
  Columns<T> seeds;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const int dim = in.ansatz.dim;
    const MemberClock<T>& clock = in.clocks[member];
    const ConstRows<V> trace = read_only(in.template trace_at<V>(member, point));
    const Interpreter<V> rhs{in.equations[member].rhs, scratch};
    run_rhs(rhs, {dim, clock.time + in.elapsed * clock.horizon, trace[trace_u], trace[trace_diffusion],
                  trace.from(trace_x), trace.from(trace_x + dim)});
    const Rows<V> out{seeds(member, 0) + point, seeds.column_stride};
    const V weight = V::load(of_target + member * padded(in.count) + point);
    const auto seed = [&](int output) { return select(trace[trace_weight], rhs.output(output) * weight, 0); };
    out.set(seed_u, seed(rhs_by_u));
    out.set(seed_diffusion, seed(rhs_by_diffusion));
    out.set(seed_laplacian, 0);
    for (int i = 0; i < dim; ++i) out.set(seed_gradient + i, seed(rhs_by_gradient + i));
  }
};

}  // namespace heap::detail
