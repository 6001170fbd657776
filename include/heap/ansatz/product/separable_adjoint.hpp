#pragma once

#include <heap/ansatz/point_seeds.hpp>
#include <heap/ansatz/product/separable.hpp>

namespace heap::detail {

/// The adjoint of `Separable`. The deltas of block k are the weighted products over the other axes, and the weighted
/// derivatives along axis k are their sums against the derivatives of that axis's factors.
template <LaneType V>
struct SeparableAdjoint {
  using T = typename V::Scalar;

  const AdjointTask<V>& task;
  Rows<V> work;

  HEAP_INLINE static Index work_rows(const AnsatzRef<T>& a) { return 3 * Index{a.periodic.axis_count} * a.widest; }

  HEAP_OUTLINE void finish() const {
    if (Separable<V>::is_normalised(task.ansatz)) through_weight();
    for (int k = 0; k < task.ansatz.periodic.axis_count; ++k) through_derivatives(k);
    for (int r = 0; r < task.ansatz.widest; ++r) through_products(r);
  }

 private:
  HEAP_INLINE Rows<V> factors(int k) const { return work.from(3 * k * task.ansatz.widest); }
  HEAP_INLINE Rows<V> lefts(int k) const { return factors(k).from(task.ansatz.widest); }
  HEAP_INLINE Rows<V> left_tangents(int k) const { return lefts(k).from(task.ansatz.widest); }

  /// The weight makes Σ inputs · delta² + guard · (Σ |delta|)² equal to 1.
  HEAP_HD void through_weight() const {
    const AnsatzRef<T>& ansatz = task.ansatz;
    V size = task.weight * Separable<V>::least_size;
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      for (int r = 0; r < ansatz.widest; ++r) size += abs(task.deltas(k)[r]);
    }
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      for (int r = 0; r < ansatz.widest; ++r) {
        const V delta = task.deltas(k)[r];
        const V slope = delta * ansatz.blocks[k].inputs + size * ((delta > 0) - (delta < 0)) * Separable<V>::guard;
        task.of_deltas(k).add(r, -task.seeds.log_weight * slope);
      }
    }
  }

  /// Applies the seeds' operator to the basis of one axis, and evaluates the factors there.
  HEAP_HD void through_derivatives(int k) const {
    const FactorBlock block = task.ansatz.blocks[k];
    const SeedOperator<V> seeds{task};
    const V first = seeds.first(task.ansatz.periodic.axes[k]);
    const V second = seeds.diagonal(task.ansatz.periodic.axes[k]);
    const ConstRows<V> basis = task.inputs(k);
    task.of_inputs(k).set(0, 0);
    for (int b = 1; b < block.inputs; b += 2) {
      const T wavenumber = task.ansatz.periodic.frequency * static_cast<T>(b + 1) / 2;
      task.of_inputs(k).set(b, (first * basis[b + 1] - second * basis[b] * wavenumber) * wavenumber);
      task.of_inputs(k).set(b + 1, (first * basis[b] + second * basis[b + 1] * wavenumber) * -wavenumber);
    }
    const Weights<T> coefficients{task.theta + block.offset, block.deltas, 1};
    dense_into<V>(factors(k), coefficients, block.inputs, block.deltas, read_only(task.of_inputs(k)));
    for (int r = 0; r < block.deltas; ++r) task.of_deltas(k).add(r, factors(k)[r]);
    dense_into<V>(factors(k), coefficients, block.inputs, block.deltas, basis);
  }

  /// The deltas are the gradient of a product, whose Hessian is symmetric: so their adjoint is their tangent.
  HEAP_HD void through_products(int r) const {
    V product = task.ansatz.scale;
    V tangent = 0;
    for (int k = 0; k < task.ansatz.periodic.axis_count; ++k) {
      lefts(k).set(r, product);
      left_tangents(k).set(r, tangent);
      tangent = tangent * factors(k)[r] + product * task.of_deltas(k)[r];
      product *= factors(k)[r];
    }
    product = 1;
    tangent = 0;
    for (int k = task.ansatz.periodic.axis_count - 1; k >= 0; --k) {
      const V others = left_tangents(k)[r] * product + lefts(k)[r] * tangent;
      tangent = tangent * factors(k)[r] + product * task.of_deltas(k)[r];
      product *= factors(k)[r];
      task.of_deltas(k).set(r, others * task.weight + task.seeds.u * task.deltas(k)[r]);
    }
  }
};

}  // namespace heap::detail
