#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heap::detail {

/// Finishes one strip of the panel of rows that starts at `top`. `above` holds the panel's own columns of the finished
/// rows, packed, and the panel's diagonal block is already factorised unless the strip lies in it.
template <Real T>
void cholesky_strip(T* matrix, Index pitch, Index top, Index column, const T* above) {
  using V = Packet<T>;
  const Rows<V> strip{matrix + top * pitch + column, pitch};
  constexpr Index slice = 128;  // keeps the strip's share of the finished rows in the first-level cache
  for (Index from = 0; from < top; from += slice) {
    dense<V>({above + from * point_group, point_group, 1}, std::min(slice, top - from), point_group,
             ConstRows<V>{matrix + from * pitch + column, pitch}, [&](Index j, const V& sum) { strip.add(j, -sum); });
  }
  if (column < top + point_group) return;
  const T* diagonal = matrix + top * pitch + top;
  for (Index j = 0; j < point_group; ++j) {
    const V row = strip[j] * (1 / diagonal[j * pitch + j]);
    strip.set(j, row);
    for (Index k = j + 1; k < point_group; ++k) strip.add(k, row * -diagonal[j * pitch + k]);
  }
}

template <Real T>
void cholesky_diagonal_block(T* block, Index pitch) {
  for (Index j = 0; j < point_group; ++j) {
    T* row = block + j * pitch;
    const T scale = row[j] > 0 ? 1 / std::sqrt(row[j]) : std::numeric_limits<T>::quiet_NaN();
    for (Index k = j; k < point_group; ++k) row[k] *= scale;
    for (Index k = j + 1; k < point_group; ++k) add_scaled(block + k * pitch + k, -row[k], row + k, point_group - k);
  }
}

/// Left-looking Cholesky factorisation by panels of rows.
template <Real T>
void cpu_cholesky(T* matrix, Index n, Index pitch) {
  constexpr Index width = Packet<T>::size;
  T* above = thread_scratch<T>(n * point_group);
  for (Index top = 0; top < n; top += point_group) {
    for (Index k = 0; k < top; ++k) std::copy_n(matrix + k * pitch + top, point_group, above + k * point_group);
    const Index next = top + point_group;
    for (Index column = top; column < next; column += width) cholesky_strip(matrix, pitch, top, column, above);
    cholesky_diagonal_block(matrix + top * pitch + top, pitch);
    parallel_for((n - next) / width, (n - next) * next * 8,
                 [&](Index strip) { cholesky_strip(matrix, pitch, top, next + strip * width, above); });
  }
}

template <Real T>
void cpu_cholesky_solve(const T* factor, Index n, Index pitch, T* x) {
  for (Index j = 0; j < n; ++j) {
    const T* row = factor + j * pitch;
    x[j] /= row[j];
    add_scaled(x + j + 1, -x[j], row + j + 1, n - j - 1);
  }
  for (Index j = n - 1; j >= 0; --j) {
    const T* row = factor + j * pitch;
    x[j] = (x[j] - dot_product(row + j + 1, x + j + 1, n - j - 1)) / row[j];
  }
}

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

}  // namespace heap::detail
