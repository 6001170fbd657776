#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/tensor/matmul.hpp>

#include <limits>

namespace heap::detail {

/// Turns the upper triangle of each matrix into its Cholesky factor.
template <Real T>
struct SpokeKernel {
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

/// The Laplacian of a network depends on its first weights W [features, width] only through WᵀW, apart from the point's
/// own activations. The rows of that matrix's Cholesky factor, the spokes, can therefore stand in for the d rows of W.
/// There are only `width` of them, and half of each is zero.
template <Real T, Backend B>
class Spokes {
 public:
  explicit Spokes(const Ansatz& ansatz) : first_(ansatz.blocks()[0]), pays_(pays(ansatz)) {}

  /// On a GPU one thread would factorise each matrix while the others wait.
  static bool pays(const Ansatz& ansatz) {
    return std::same_as<B, Cpu> && ansatz.kind == AnsatzKind::scaled && 3 * ansatz.dim > 2 * ansatz.widths[0];
  }

  /// Those of `theta` [batch, parameters], kept in `storage`, or null where the rows of W are as cheap. It allocates
  /// only when the batch changes.
  const T* of(ConstView<T, B> theta, Tensor<T, B>& storage) const {
    if (!pays_) return nullptr;
    const Shape shape{theta.shape()[0], first_.deltas, first_.deltas};
    if (storage.shape() != shape) storage = Tensor<T, B>::uninitialized(shape);
    const Index features = first_.inputs - 1;
    const auto weights = theta.slice(1, 0, features * first_.deltas).split(1, features, first_.deltas);
    matmul_into(storage.view(), weights.transposed(), weights);
    if constexpr (std::same_as<B, Cpu>) B::for_each(theta.shape()[0], SpokeKernel<T>{storage.data(), first_.deltas});
    return storage.data();
  }

 private:
  FactorBlock first_;
  bool pays_;
};

}  // namespace heap::detail
