#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/pipeline.hpp>
#include <heap/core/rows.hpp>

#include <cmath>
#include <cstring>
#include <limits>

namespace heap::HEAP_SIMD::detail {

/// Cholesky's factorisation, a strip of columns at a time from the left, and each strip a tile of rows at a time from
/// the top. Only its last rows need the strip before it, so threads work on neighbouring strips at once.
template <Real T>
struct CpuCholesky {
  using V = Packet<T>;
  static constexpr int tile = register_count == 32 ? 8 : 4;

  T* matrix;
  Index n;
  Index pitch;

  void run() const {
    Pipeline::run(n / V::size, n * n * n / 48, [&](Index strip, const Pipeline& earlier) {
      const Index column = strip * V::size;
      const bool is_last = column + V::size == n;
      for (Index top = 0; top < column + V::size; top += tile) {
        if (top < column) earlier.await(top / V::size + 1);
        // Other cores may still hold the mirror's place from the last matrix, and are slow to give it up.
        for (Index i = column; !is_last && top * sizeof(T) % 64 == 0 && i < column + V::size; ++i) {
          prefetch<Lane<T>, true>(matrix + i * pitch + top);
        }
        for (Index i = top + tile; i < top + 2 * tile && i < column + V::size; ++i)
          prefetch<V, true>(matrix + i * pitch + column);
        finish_tile(top, column);
      }
      if (!is_last) mirror(column);
    });
  }

  /// Copies a finished strip below the diagonal, square by square, where later strips read it along the rows.
  void mirror(Index column) const {
    for (Index first = column; first < column + V::size; first += tile) {
      for (Index i = 0; i < first; ++i) {
        std::memcpy(matrix + (first + i % tile) * pitch + i / tile * tile, matrix + i * pitch + first,
                    tile * sizeof(T));
      }
    }
  }

  [[gnu::noinline]] void finish_tile(Index top, Index column) const {
    const Index step = pitch;
    const bool diagonal = top >= column;
    const Rows<V> strip{matrix + column, step};
    V rows[tile];
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j) rows[j] = strip[top + j];
    const T* square = matrix + (diagonal ? top : top * step);
    for (Index first = 0; first < top; first += tile, square += diagonal ? tile * step : tile) {
      for (int i = 0; i < tile; ++i) {
        const V above = strip[first + i];
        if (!diagonal) prefetch<Lane<T>>(square + (i + tile) * step);  // the next tile's
        HEAP_UNROLL
        for (int j = 0; j < tile; ++j) rows[j] -= above * square[i * step + j];
      }
    }
    const T* corner = matrix + top * step + top;
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j, corner += step) {
      if (diagonal) strip.set(top + j, rows[j]);
      const T pivot = !diagonal       ? corner[j]
                      : corner[j] > 0 ? std::sqrt(corner[j])
                                      : std::numeric_limits<T>::quiet_NaN();
      const V row = rows[j] * (1 / pivot);
      strip.set(top + j, row);
      HEAP_UNROLL
      for (int k = j + 1; k < tile; ++k) rows[k] -= row * corner[k];
    }
  }
};

}  // namespace heap::HEAP_SIMD::detail
