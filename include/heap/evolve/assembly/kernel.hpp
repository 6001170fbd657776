#pragma once

#include <heap/ansatz/point.hpp>
#include <heap/pde/constraints/stencils.hpp>
#include <heap/pde/equation/rhs.hpp>

#include <cstdint>

namespace heap::detail {

/// What changes from one time step to the next. It lives in device memory, so a recorded step can be replayed.
template <Real T>
struct MemberClock {
  Sampler<T> sampler;
  std::uint64_t key;
  T time;
  T horizon;

  /// A normalised row of a tiny product can have a bound near overflow. It cannot bind, so it is kept moderate.
  HEAP_INLINE T least_bound() const { return T(-1e4) / horizon; }
};

/// A member's equation.
template <Real T>
struct EquationCode {
  BytecodeRef<T> rhs;
  BytecodeRef<T> local_sigma;
};

/// A row's bound is level + field + Σ_s stencil_s (gain u_s − curvature Δu_s − what the clock adds to ∂t u_s).
template <Real T>
struct BoundTerms {
  T level;
  T gain;
  T curvature;
};

struct SlabPlan {
  int first_edit;
  int edits;
  Order order;
};

/// What the adjoint needs to know of each point. The `dim` coordinates are followed by the gradient and by the
/// metric's local rows.
enum TraceRow : int { trace_u, trace_weight, trace_diffusion, trace_x };

template <Real T>
struct AssemblyArguments {
  AnsatzRef<T> ansatz;
  Index batch;
  Index count;
  int slab_count;
  int constraint_count;
  T elapsed;  // as a share of each member's horizon
  const T* theta;
  const MemberClock<T>* clocks;
  const EquationCode<T>* equations;
  const SlabPlan* slabs;
  const PointEdit* edits;
  const T* stencil;
  const BoundTerms<T>* terms;  // [batch, constraints]
  const T* fields;             // [batch, constraints, slab size]
  T* factors;
  Index factor_pitch;
  T* target;
  T* bounds;
  T* trace;        // [batch, trace rows, factor_pitch], or null
  int local_rows;  // the most that any member's metric has
  int code_rows;   // likewise of its equation's bytecodes, which borrow the ansatz's work rows
  const T* weight_root = nullptr;
  T* kept_points = nullptr;  // [batch, dim, pitch_for(count)], or null
  bool points_are_kept = false;

  HEAP_INLINE Index trace_rows() const { return trace_x + 2 * ansatz.dim + local_rows; }

  template <LaneType V>
  HEAP_INLINE Rows<V> trace_at(Index member, Index point) const {
    return {trace + member * trace_rows() * factor_pitch + point, factor_pitch};
  }

  HEAP_INLINE const T* theta_of(Index member) const {
    const FactorBlock last = ansatz.blocks[ansatz.block_count - 1];
    return theta + member * (last.offset + last.inputs * last.deltas);
  }

  template <LaneType V>
  HEAP_INLINE Rows<V> factors_at(Index member, Index point) const {
    return {factors + member * ansatz.factor_rows * factor_pitch + point, factor_pitch};
  }

  HEAP_INLINE T time_of(Index member) const { return clocks[member].time + elapsed * clocks[member].horizon; }

  template <LaneType V>
  HEAP_INLINE void set_target(Index member, Index point, const PointJet<V>& jet, ConstRows<V> x, ConstRows<V> gradient,
                              Rows<V> work) const {
    const V rate =
        run_rhs<V>({equations[member].rhs, work}, {ansatz.dim, time_of(member), jet.u, jet.diffusion, x, gradient});
    select(live_lanes<V>(point, count), (rate - jet.by_clock) * jet.weight, 0)
        .store(target + member * padded(count) + point);
  }

  /// `of_u` is the sum over the slabs in `BoundTerms`.
  template <LaneType V>
  HEAP_INLINE void set_bound(Index member, Index point, int constraint, const V& of_u, const V& weight) const {
    const Index row = member * constraint_count + constraint;
    const V bound = V::load(fields + row * padded(count) + point) + terms[row].level + of_u;
    max(bound * weight, clocks[member].least_bound()).store(bounds + row * padded(count) + point);
  }

  /// The target and every bound, where there is one slab and no bound reads the Laplacian.
  template <LaneType V>
  HEAP_INLINE void set_rows(Index member, Index point, const PointJet<V>& jet, ConstRows<V> x, ConstRows<V> gradient,
                            Rows<V> work) const {
    for (int c = 0; c < constraint_count; ++c)
      set_bound(member, point, c, (jet.u * terms[member * constraint_count + c].gain - jet.by_clock) * stencil[c],
                jet.weight);
    set_target(member, point, jet, x, gradient, work);
  }

  Index scratch_rows() const {
    return 3 * ansatz.dim + 3 * slab_count + local_rows + std::max(ansatz.work_rows, code_rows);
  }
};

/// Builds the QP at the points of `V` in one visit: sampling, features, derivatives, the equation's right-hand side,
/// the constraints' rows and the Jacobian's factors.
template <Real T>
struct AssemblyKernel {
  AssemblyArguments<T> in;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const int dim = in.ansatz.dim;
    const Index slab_size = padded(in.count);
    const MemberClock<T>& clock = in.clocks[member];
    const Index kept_pitch = pitch_for(in.count);
    const Rows<V> x =
        in.kept_points != nullptr ? Rows<V>{in.kept_points + member * dim * kept_pitch + point, kept_pitch} : scratch;
    const Rows<V> moved = scratch.from(dim);
    const Rows<V> gradient = moved.from(dim);
    const Rows<V> values = gradient.from(dim);
    const Rows<V> laplacians = values.from(in.slab_count);
    const Rows<V> by_clock = laplacians.from(in.slab_count);
    const Rows<V> local = by_clock.from(in.slab_count);
    if (!in.points_are_kept) clock.sampler(clock.key, point, x, moved);
    const EquationCode<T>& equation = in.equations[member];
    const Rows<V> work = local.from(in.local_rows);
    const V time = in.time_of(member);
    if (equation.local_sigma.words != nullptr) {
      run_local<V>({equation.local_sigma, work}, {dim, time, read_only(x)}, clock.sampler.metric.local_rows(dim),
                   local);
    }

    PointTask<V> task{
        in.theta_of(member),
        clock.sampler.metric,
        Order::value,
        read_only(x),
        in.template factors_at<V>(member, point),
        gradient,
        work,
        live_lanes<V>(point, in.count),
        V(0),
        read_only(local),
        in.weight_root == nullptr ? nullptr : in.weight_root + member * square(in.ansatz.blocks[0].deltas)};
    for (int s = 0; s < in.slab_count; ++s, task.factors.data += slab_size) {
      const SlabPlan slab = in.slabs[s];
      if (s > 0) {
        for (int i = 0; i < dim; ++i) moved.set(i, x[i]);
        for (int e = 0; e < slab.edits; ++e)
          in.edits[slab.first_edit + e].apply(clock.sampler, clock.key, point, moved);
        task.x = read_only(moved);
      }
      task.order = slab.order;
      const PointJet<V> jet = evaluate_point<V>(in.ansatz, task);
      values.set(s, jet.u);
      laplacians.set(s, jet.laplacian);
      by_clock.set(s, jet.by_clock);
      if (in.trace != nullptr) keep(task, jet, in.template trace_at<V>(member, s * slab_size + point));
      if (s > 0) continue;
      task.weight = jet.weight;
      in.set_target(member, point, jet, task.x, read_only(gradient), work);
    }

    for (int c = 0; c < in.constraint_count; ++c) {
      const BoundTerms<T> terms = in.terms[member * in.constraint_count + c];
      V bound = 0;
      for (int s = 0; s < in.slab_count; ++s) {
        const V own = values[s] * terms.gain - laplacians[s] * terms.curvature - by_clock[s];
        bound += own * in.stencil[c * in.slab_count + s];
      }
      in.set_bound(member, point, c, bound, task.weight);
    }
  }

  template <LaneType V>
  HEAP_HD void keep(const PointTask<V>& task, const PointJet<V>& jet, Rows<V> trace) const {
    trace.set(trace_u, jet.u);
    trace.set(trace_weight, jet.weight);
    trace.set(trace_diffusion, jet.diffusion);
    for (int i = 0; i < in.ansatz.dim; ++i) {
      trace.set(trace_x + i, task.x[i]);
      trace.set(trace_x + in.ansatz.dim + i, task.gradient[i]);
    }
    for (int row = 0; row < task.metric.local_rows(in.ansatz.dim); ++row)
      trace.set(trace_x + 2 * in.ansatz.dim + row, task.local[row]);
  }
};

}  // namespace heap::detail
