#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/tensor/matmul.hpp>

#include <limits>

namespace heap::detail {

/// Turns the upper triangle of each matrix into its Cholesky factor.
template <Real T>
struct WeightRootKernel {
  T* matrices;
  int n;

  void operator()(Index member) const {
    T* matrix = matrices + member * n * n;
    // The matrix may be singular. This shift is as small as the rounding that it guards against.
    for (int j = 0; j < n; ++j) matrix[j * n + j] *= 1 + n * std::numeric_limits<T>::epsilon();
    for (int k = 0; k < n; ++k) {
      T* row = matrix + k * n;
      const T scale = row[k] > 0 ? 1 / heap::sqrt(row[k]) : 0;
      for (int j = k; j < n; ++j) row[j] *= scale;
      for (int i = k + 1; i < n; ++i) {
        const T factor = row[i];
        for (int j = i; j < n; ++j) matrix[i * n + j] -= factor * row[j];
      }
    }
  }
};

inline bool weight_root_pays(KernelKind kind, int dim, int width) {
  return kind == KernelKind::scaled && 3 * dim > 2 * width;
}

/// The Laplacian of a network depends on its first weights W [features, width] only through WᵀW, apart from the point's
/// own activations. The rows of that matrix's Cholesky factor, the weight root, can therefore stand in for the d rows
/// of W. There are only `width` of them, and half of each is zero.
///
/// This gives those of `theta` [batch, parameters], kept in `storage`, and allocates only when the batch changes. It
/// gives null where the rows of W are as cheap, and on a GPU, whose tiles have `Directions` instead.
template <Real T, Backend B>
const T* weight_roots_of(const AnsatzRef<T>& ansatz, ConstView<T, B> theta, Tensor<T, B>& storage) {
  if constexpr (std::same_as<B, Cpu>) {
    const int width = ansatz.blocks[0].deltas;
    if (weight_root_pays(ansatz.kind, ansatz.dim, width)) {
      const Shape shape{theta.shape()[0], width, width};
      if (storage.shape() != shape) storage = Tensor<T, B>::uninitialized(shape);
      const auto weights = theta.slice(1, 0, Index{ansatz.dim} * width).split(1, ansatz.dim, width);
      matmul_into(storage.view(), weights.transposed(), weights);
      B::for_each(shape[0], WeightRootKernel<T>{storage.data(), width});
      return storage.data();
    }
  }
  return nullptr;
}

}  // namespace heap::detail
