#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/threads.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
template <Real T>
void cpu_invert_positive(T* matrix, Index n) {
  using V = HalfPacket<T>;
  const Index pitch = round_up(n, V::size);
  T* work = thread_scratch<T>(n * pitch);
  std::fill_n(work, n * pitch, T{0});
  for (Index i = 0; i < n; ++i) std::copy_n(matrix + i * n, n, work + i * pitch);
  for (Index k = 0; k < n; ++k) {
    T* pivot_row = work + k * pitch;
    const T scale = 1 / pivot_row[k];
    pivot_row[k] = 0;
    for (Index j = 0; j < pitch; ++j) pivot_row[j] *= scale;
    for (Index i = 0; i < n; ++i) {
      if (i == k) continue;
      const T factor = -work[i * pitch + k];
      add_scaled(work + i * pitch, factor, pivot_row, pitch);
      work[i * pitch + k] = factor * scale;
    }
    pivot_row[k] = scale;
  }
  for (Index i = 0; i < n; ++i) std::copy_n(work + i * pitch, n, matrix + i * n);
}

}  // namespace heap::HEAP_SIMD::detail
