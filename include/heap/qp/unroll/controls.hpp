#pragma once

#include <heap/qp/jacobian/sampled_qp.hpp>

#include <cmath>
#include <vector>

namespace heap::detail {

struct UnrollSettings {
  Index steps = 3;    // K
  Index columns = 1;  // E
  bool preconditioned = false;
  double damping = 2;            // of the preconditioner, relative to each factor's mean eigenvalue
  double narrow_damping = 1e-2;  // likewise, for a block with one delta
  Index norm_iterations = 3;

  void validate() const {
    require_between(static_cast<double>(steps), 1, 1000, "unroll: the number of steps");
    require_between(static_cast<double>(columns), 1, 256, "unroll: the number of columns");
    require_between(static_cast<double>(norm_iterations), 2, 1000, "unroll: norm_iterations");
    require_positive(damping, "unroll: damping");
  }
};

/// The E × E matrices of one step: on the averaged iterate, on the multipliers, and on the extrapolated iterate.
enum class Mix { middle, dual, primal };

/// Where each control lies in one member's row of controls. All are corrections to A-PDHG, which zeros reproduce:
/// τ and σ are multiplied by the exponential of theirs, and the others are added to. The start x⁰ comes last.
struct ControlLayout {
  Index steps;
  Index columns;

  HEAP_INLINE static Index tau(Index step) { return step; }
  HEAP_INLINE Index sigma(Index step) const { return steps + step; }
  HEAP_INLINE Index beta(Index step) const { return 2 * steps + step; }
  HEAP_INLINE Index gamma(Index step) const { return 3 * steps + step; }
  /// y⁰ is this multiple of each row's violation at x⁰ …
  HEAP_INLINE Index violation_weight() const { return 4 * steps; }
  /// … plus this multiple of the multiplier that clips the target, which is exact if J can match any function.
  HEAP_INLINE Index clip_weight() const { return 4 * steps + 1; }
  HEAP_INLINE Index spread_x() const { return 4 * steps + 2; }
  HEAP_INLINE Index spread_y() const { return spread_x() + columns; }
  HEAP_INLINE Index scalars() const { return spread_y() + columns; }
  HEAP_INLINE Index mix(Index step, Mix which) const {
    return scalars() + (3 * step + static_cast<Index>(which)) * columns * columns;
  }
  HEAP_INLINE Index start() const { return mix(steps, Mix::middle); }
};

/// What zero controls stand for: Lu and Yang's schedule at the primal weight ‖Q‖ / ‖A‖, in units where both norms
/// are 1.
inline std::vector<double> neutral_schedule(const ControlLayout& layout, bool constrained) {
  std::vector<double> values(layout.start());
  for (Index k = 0; k < layout.steps; ++k) {
    const auto count = static_cast<double>(k + 2);
    const double eta = 0.99 * count / (1 + std::sqrt(1 + (constrained ? count * count : 0)));
    values[ControlLayout::tau(k)] = values[layout.sigma(k)] = eta;
    values[layout.beta(k)] = 2 / count;
    values[layout.gamma(k)] = (count - 2) / (count - 1);
    for (const Mix which : {Mix::middle, Mix::dual, Mix::primal}) {
      for (Index e = 0; e < layout.columns; ++e) values[layout.mix(k, which) + e * (layout.columns + 1)] = 1;
    }
  }
  for (Index i = layout.spread_x(); i < layout.scalars(); ++i) values[i] = 1;
  return values;
}

/// Turns corrections into the numbers that the steps use. τ takes in the 1 / count of the mean over points.
template <Real T>
struct ScheduleKernel {
  ControlLayout layout;
  const T* controls;
  Index control_stride;
  const T* neutral;
  const T* norms;  // ‖Q‖ and ‖A‖² of each member
  T count;
  T* schedule;

  HEAP_INLINE void operator()(Index flat) const {
    const Index member = flat / layout.start();
    const Index i = flat - member * layout.start();
    const T correction = controls[member * control_stride + i];
    if (i >= layout.beta(0)) {
      schedule[flat] = neutral[i] + correction;
      return;
    }
    const T objective = norms[2 * member];
    const T unit = i < layout.sigma(0) ? 1 / (objective * count) : objective / norms[2 * member + 1];
    schedule[flat] = neutral[i] * unit * heap::exp(correction);
  }
};

/// What a kernel needs of a `SampledQp` beside its Jacobian. A place is an index within a slab.
template <Real T>
struct QpRows {
  const T* targets;
  const T* bounds;
  const T* coefficients;
  Index slab_size;
  Index slabs;
  Index constraints;

  template <LaneType V>
  HEAP_INLINE V target(Index member, Index place) const {
    return V::load(targets + member * slab_size + place);
  }

  template <LaneType V>
  HEAP_INLINE V bound(Index member, Index c, Index place) const {
    return V::load(bounds + (member * constraints + c) * slab_size + place);
  }

  HEAP_INLINE T stencil(Index c, Index slab) const { return coefficients[c * slabs + slab]; }

  /// Row c of A x, from the image J x at one place of the first slab.
  template <LaneType V>
  HEAP_INLINE V apply(Index c, const T* image) const {
    V sum = 0;
    for (Index s = 0; s < slabs; ++s) sum += V::load(image + s * slab_size) * stencil(c, s);
    return sum;
  }

  /// The transpose of `apply`, added to `image`.
  template <LaneType V>
  HEAP_INLINE void spread(Index c, const V& value, T* image) const {
    for (Index s = 0; s < slabs; ++s) {
      (V::load(image + s * slab_size) + value * stencil(c, s)).store(image + s * slab_size);
    }
  }

  /// Sets the first slab to `value` and the others to zero.
  template <LaneType V>
  HEAP_INLINE void reset(const V& value, T* image) const {
    value.store(image);
    for (Index s = 1; s < slabs; ++s) V(0).store(image + s * slab_size);
  }

  /// Moves `value` to the nearest one that row c allows, and returns the multiplier that does so. A row that involves
  /// other points than the residual point has no such pointwise answer, and leaves it alone.
  template <LaneType V>
  HEAP_INLINE V clip(Index member, Index c, Index place, V& value) const {
    const T own = stencil(c, 0);
    bool pointwise = own != 0;
    for (Index s = 1; s < slabs; ++s) pointwise = pointwise && stencil(c, s) == 0;
    if (!pointwise) return 0;
    const V multiplier = heap::max(bound<V>(member, c, place) - value * own, 0) * (1 / (own * own));
    value += multiplier * own;
    return multiplier;
  }
};

template <Real T, Backend B>
QpRows<T> rows_of(const SampledQp<T, B>& qp) {
  return {qp.target.data(), qp.bounds.data(), qp.stencil.data(), qp.slab_size(), qp.slabs(), qp.constraints()};
}

}  // namespace heap::detail
