#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/math.hpp>

#include <numbers>

namespace heap::detail {

/// Σ_r Π_i φ_ri(x_i), each φ a Fourier series. Block i of the Jacobian is the outer product of the basis at x_i and
/// the products over the other axes.
template <LaneType V>
struct Separable {
  using T = typename V::Scalar;

  static constexpr T least_size = static_cast<T>(std::same_as<T, float> ? 1e-33 : 1e-290);
  static constexpr T guard = static_cast<T>(1e-6);

  /// A sum of a few short products is better served by the plain norm, which does not slight the peaks.
  HEAP_INLINE static bool is_normalised(const AnsatzRef<T>& a) {
    return a.blocks[0].deltas == 1 || a.periodic.axis_count > 8;
  }

  const AnsatzRef<T>& ansatz;
  const PointTask<V>& task;

  HEAP_HD PointJet<V> evaluate() const {
    const int rank = ansatz.blocks[0].deltas;
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) evaluate_factors(k);
    PointJet<V> jet{ansatz.offset, 0, 0, 0};
    // Products from the left and from the right, since dividing by a factor would fail at its zeros.
    for (int r = 0; r < rank; ++r) {
      V left = ansatz.scale;
      for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
        others(k).set(r, left);
        left *= task.work[k * rank + r];
      }
      jet.u += left;
      V right = task.live;
      for (int k = ansatz.periodic.axis_count - 1; k >= 0; --k) {
        others(k).set(r, others(k)[r] * right);
        right *= task.work[k * rank + r];
      }
    }
    if (task.order >= Order::gradient) differentiate(jet);
    if (task.order >= Order::diffusion) jet.diffusion = second_order(jet.laplacian) / 2;
    if (task.order >= Order::factors) normalise(jet);
    return jet;
  }

 private:
  HEAP_INLINE Rows<V> basis(int k) const { return task.factors.from(ansatz.blocks[k].input_row); }
  HEAP_INLINE Rows<V> others(int k) const { return task.factors.from(ansatz.blocks[k].delta_row); }

  /// The orthonormal basis 1, √2 sin, √2 cos, √2 sin 2·, … on one axis, and the factors there.
  HEAP_HD void evaluate_factors(int k) const {
    const FactorBlock block = ansatz.blocks[k];
    const V angle = task.x[ansatz.periodic.axes[k]] * ansatz.periodic.frequency;
    const V sine = sin(angle);
    const V cosine = cos(angle);
    V s = 0;
    V c = std::numbers::sqrt2;
    basis(k).set(0, 1);
    for (int b = 1; b < block.inputs; b += 2) {
      const V next = s * cosine + c * sine;
      c = c * cosine - s * sine;
      s = next;
      basis(k).set(b, s);
      basis(k).set(b + 1, c);
    }
    dense_into<V>(task.work.from(k * block.deltas), {task.theta + block.offset, block.deltas, 1}, block.inputs,
                  block.deltas, read_only(basis(k)));
  }

  HEAP_HD void differentiate(PointJet<V>& jet) const {
    for (int i = 0; i < ansatz.dim; ++i) task.gradient.set(i, 0);
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      const FactorBlock block = ansatz.blocks[k];
      for (int b = 1; b < block.inputs; b += 2) {
        const T* coefficients = task.theta + block.offset + b * block.deltas;
        V of_sine = 0;
        V of_cosine = 0;
        for (int r = 0; r < block.deltas; ++r) {
          of_sine += others(k)[r] * coefficients[r];
          of_cosine += others(k)[r] * coefficients[block.deltas + r];
        }
        const T wavenumber = ansatz.periodic.frequency * static_cast<T>(b + 1) / 2;
        task.gradient.add(ansatz.periodic.axes[k], (of_sine * basis(k)[b + 1] - of_cosine * basis(k)[b]) * wavenumber);
        jet.laplacian -= (of_sine * basis(k)[b] + of_cosine * basis(k)[b + 1]) * square(wavenumber);
      }
    }
  }

  /// tr(σσᵀ∇²u). Along each column of σ, a product carries its first two derivatives from one factor to the next.
  HEAP_HD V second_order(const V& laplacian) const {
    const Metric<T>& metric = task.metric;
    if (metric.is_uniform() && metric.is_diagonal()) return laplacian * square(metric.own);
    const int rank = ansatz.blocks[0].deltas;
    const Rows<V> column = task.work.from(ansatz.periodic.axis_count * rank);
    V total = 0;
    for (int c = 0; c < metric.column_count(ansatz.dim); ++c) {
      metric.column(c, ansatz.dim, task.local, column);
      for (int r = 0; r < rank; ++r) {
        V value = task.live * ansatz.scale;
        V first = 0;
        V second = 0;
        for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
          const V factor = task.work[k * rank + r];
          const V length = column[ansatz.periodic.axes[k]];
          const FactorSlopes slopes = slopes_of(k, r);
          second = second * factor + (2 * first * slopes.first + value * slopes.second * length) * length;
          first = first * factor + value * slopes.first * length;
          value *= factor;
        }
        total += second;
      }
    }
    return total;
  }

  struct FactorSlopes {
    V first;
    V second;
  };

  HEAP_HD FactorSlopes slopes_of(int k, int r) const {
    const FactorBlock block = ansatz.blocks[k];
    FactorSlopes slopes{0, 0};
    for (int b = 1; b < block.inputs; b += 2) {
      const T of_sine = task.theta[block.offset + b * block.deltas + r];
      const T of_cosine = task.theta[block.offset + (b + 1) * block.deltas + r];
      const T wavenumber = ansatz.periodic.frequency * static_cast<T>(b + 1) / 2;
      slopes.first += (basis(k)[b + 1] * of_sine - basis(k)[b] * of_cosine) * wavenumber;
      slopes.second -= (basis(k)[b] * of_sine + basis(k)[b + 1] * of_cosine) * square(wavenumber);
    }
    return slopes;
  }

  /// Scales the row of J to unit length: a product of many factors spans so many orders of magnitude that a few points
  /// would otherwise decide everything. Its squares would underflow, so the 1-norm goes first.
  HEAP_HD void normalise(PointJet<V>& jet) const {
    const int rank = ansatz.blocks[0].deltas;
    V size = least_size;
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      for (int r = 0; r < rank; ++r) size += abs(others(k)[r]);
    }
    const V inverse = 1 / size;
    V squares = guard;
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      for (int r = 0; r < rank; ++r) squares += square(others(k)[r] * inverse) * ansatz.blocks[k].inputs;
    }
    const V own = is_normalised(ansatz) ? inverse / sqrt(squares) : V(1 / ansatz.scale);
    jet.weight = select(task.weight, task.weight, own) * task.live;
    for (int k = 0; k < ansatz.periodic.axis_count; ++k) {
      for (int r = 0; r < rank; ++r) others(k).set(r, others(k)[r] * jet.weight);
    }
  }
};

}  // namespace heap::detail
