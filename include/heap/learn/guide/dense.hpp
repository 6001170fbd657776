#pragma once

#include <heap/qp/jacobian/factored.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

/// A guide's ansatz is small, so it can afford whole matrices.
namespace heap::HEAP_SIMD::detail {

/// One parameter's column of J, multiplied out.
inline void expand_column(const Factored<double, Cpu>& jacobian, Index parameter, const View<double>& column) {
  const FactorBlock* block = &jacobian.blocks().back();
  while (parameter < block->offset) --block;
  const FactoredRef<double> factors = jacobian.ref();
  const double* input = factors.row(0, block->input_row + (parameter - block->offset) / block->deltas);
  const double* delta = factors.row(0, block->delta_row + (parameter - block->offset) % block->deltas);
  using V = Packet<double>;
  for (Index p = 0; p < jacobian.points(); p += V::size) {
    const V entry = V::load(input + p) * V::load(delta + p);
    select(abs(entry) < 1e6, entry, 0).store(column.data() + p);  // zero at a pole of the formula
  }
}

/// A share of the trace, on the diagonal.
inline void add_damping(Tensor<double>& matrix, double damping) {
  const Index size = matrix.shape()[0];
  const View<double> diagonal(matrix.data(), Shape{size}, Coord{{0, 0, 0, size + 1}});
  diagonal += damping * sum(diagonal) + 1e-300;
}

inline Tensor<double> damped_inverse(Tensor<double> matrix, double damping) {
  add_damping(matrix, damping);
  Cpu::invert_positive(matrix.data(), 1, matrix.shape()[0], matrix.size());
  return matrix;
}

/// The X that brings `rows` X closest to `targets`.
HEAP_DIRECTS inline Tensor<double> least_squares(const Tensor<double>& rows, const Tensor<double>& targets,
                                                 double damping) {
  const Tensor<double> pulls = matmul(rows.view().transposed(), targets);
  return matmul(damped_inverse(matmul(rows.view().transposed(), rows), damping), pulls);
}

}  // namespace heap::HEAP_SIMD::detail
