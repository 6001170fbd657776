#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/math.hpp>

namespace heap::detail {

/// What the adjoint of `evaluate_point` starts from, beside the gradient by the factors: the gradient of a number by
/// each of the point's results. The results count with the row's weight, as they do in the QP, and the weight is a
/// result of its own. That keeps a separable ansatz's numbers within the range of `float`.
template <LaneType V>
struct PointSeeds {
  V log_weight;           // 0 where the weight was given
  V u;                    // by weight · u
  V diffusion;            // by weight · diffusion
  V laplacian;            // by weight · laplacian
  ConstRows<V> gradient;  // by weight · ∂u/∂x; null for none
};

/// One evaluation, as its adjoint sees it.
template <LaneType V>
struct AdjointTask {
  const AnsatzRef<typename V::Scalar>& ansatz;
  const typename V::Scalar* theta;
  Metric<typename V::Scalar> metric;
  Order order;
  ConstRows<V> x;
  ConstRows<V> local;  // the metric's
  V u;
  V weight;
  PointSeeds<V> seeds;
  ConstRows<V> factors;
  /// The gradient by the factors. The adjoint leaves other rows in its place, such that the gradient by a block of θ is
  /// the sum over points of inputs(factors) ⊗ deltas(adjoints) + inputs(adjoints) ⊗ deltas(factors).
  Rows<V> adjoints;

  HEAP_INLINE ConstRows<V> inputs(int block) const { return factors.from(ansatz.blocks[block].input_row); }
  HEAP_INLINE ConstRows<V> deltas(int block) const { return factors.from(ansatz.blocks[block].delta_row); }
  HEAP_INLINE Rows<V> of_inputs(int block) const { return adjoints.from(ansatz.blocks[block].input_row); }
  HEAP_INLINE Rows<V> of_deltas(int block) const { return adjoints.from(ansatz.blocks[block].delta_row); }
};

/// The seeds of a point's derivatives as one operator, first · ∇ + tr(A ∇²), in the ansatz's coordinates y.
template <LaneType V>
struct SeedOperator {
  const AdjointTask<V>& task;

  /// A_ii
  HEAP_OUTLINE V diagonal(int i) const {
    const auto& metric = task.metric;
    const int dim = task.ansatz.dim;
    V variance = 0;
    if (is_equicorrelated()) variance = square(row_factor(i)) * (square(metric.own) + shared());
    for (int k = 0; !is_equicorrelated() && k < metric.column_count(dim); ++k) {
      variance += square(metric.entry(i, k, dim, task.local));
    }
    return variance * task.seeds.diffusion / 2 + of_curvature(i);
  }

  /// With y = log x, x² ∂²/∂x² is ∂²/∂y² − ∂/∂y.
  HEAP_INLINE V first(int i) const {
    const V slope = task.seeds.gradient.data != nullptr ? task.seeds.gradient[i] : V(0);
    return task.ansatz.logarithmic ? slope / task.x[i] - diagonal(i) : slope;
  }

  /// out = A in. `work` has a row for each column of σ.
  HEAP_OUTLINE void apply(Rows<V> out, ConstRows<V> in, Rows<V> work) const {
    const auto& metric = task.metric;
    const int dim = task.ansatz.dim;
    const int columns = metric.column_count(dim);
    V total = 0;
    for (int i = 0; i < dim; ++i) {
      out.set(i, metric.varying == Varying::entries ? V(0) : in[i] * row_factor(i));
      total += out[i];
    }
    if (metric.varying == Varying::entries) {
      for (int k = 0; k < columns; ++k) {
        V along = 0;
        for (int i = 0; i < dim; ++i) along += task.local[k * dim + i] * in[i];
        for (int i = 0; i < dim; ++i) out.add(i, task.local[k * dim + i] * along);
      }
    } else if (metric.matrix != nullptr) {
      dense_into<V>(work, {metric.matrix, 1, dim}, dim, columns, read_only(out));
      dense_into<V>(out, {metric.matrix, dim, 1}, columns, dim, read_only(work));
    } else {
      for (int i = 0; i < dim; ++i) out.set(i, out[i] * square(metric.own) + total * shared());
    }
    const V half = task.seeds.diffusion / 2;
    for (int i = 0; i < dim; ++i) out.set(i, out[i] * row_factor(i) * half + in[i] * of_curvature(i));
  }

 private:
  /// Whether σσᵀ is own² I + shared 11ᵀ, between its row factors.
  HEAP_INLINE bool is_equicorrelated() const {
    return task.metric.matrix == nullptr && task.metric.varying != Varying::entries;
  }

  HEAP_INLINE auto shared() const {
    return task.metric.common * (2 * task.metric.own + task.metric.common * task.ansatz.dim);
  }

  HEAP_INLINE V row_factor(int i) const {
    const V scale = task.metric.scales != nullptr ? task.metric.scales[i] : 1;
    return task.metric.varying == Varying::rows ? task.local[i] * scale : scale;
  }

  /// The Laplacian's share of A_ii.
  HEAP_INLINE V of_curvature(int i) const {
    const bool stretched = task.ansatz.logarithmic && task.order == Order::laplacian;
    return stretched ? task.seeds.laplacian / square(task.x[i]) : task.seeds.laplacian;
  }
};

}  // namespace heap::detail
