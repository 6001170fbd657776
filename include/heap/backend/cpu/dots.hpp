#pragma once

#include <heap/core/lanes.hpp>

#include <algorithm>

namespace heap::detail {

/// The tile of dot products that fits the register file.
inline constexpr int dot_rows = register_count == 32 ? 4 : 3;
inline constexpr int dot_columns = register_count == 32 ? 6 : 4;

/// out[i][j] = a_i · b_j over `length` numbers, for a tile of rows of `a` and `b`. Rows past `a_count` and `b_count`
/// repeat the last one, so that a ragged edge needs no kernel of its own.
template <int RowCount, int ColumnCount, Real T>
void dot_tile(T (&out)[RowCount][ColumnCount], const T* a, Index a_pitch, Index a_count, const T* b, Index b_pitch,
              Index b_count, Index length) {
  using V = HalfPacket<T>;
  const T* left[RowCount];
  const T* right[ColumnCount];
  for (Index i = 0; i < RowCount; ++i) left[i] = a + std::min(i, a_count - 1) * a_pitch;
  for (Index j = 0; j < ColumnCount; ++j) right[j] = b + std::min(j, b_count - 1) * b_pitch;

  V sums[RowCount * ColumnCount];
  HEAP_UNROLL
  for (int s = 0; s < RowCount * ColumnCount; ++s) sums[s] = 0;
  Index k = 0;
  for (; k + V::size <= length; k += V::size) {
    V held[RowCount];
    HEAP_UNROLL
    for (int i = 0; i < RowCount; ++i) held[i] = V::load(left[i] + k);
    HEAP_UNROLL
    for (int j = 0; j < ColumnCount; ++j) {
      const V streamed = V::load(right[j] + k);
      HEAP_UNROLL
      for (int i = 0; i < RowCount; ++i) sums[i * ColumnCount + j] += held[i] * streamed;
    }
  }
  HEAP_UNROLL
  for (int s = 0; s < RowCount * ColumnCount; ++s) out[s / ColumnCount][s % ColumnCount] = sum_lanes(sums[s]);
  for (; k < length; ++k) {
    for (int i = 0; i < RowCount; ++i) {
      for (int j = 0; j < ColumnCount; ++j) out[i][j] += left[i][k] * right[j][k];
    }
  }
}

template <Real T>
T dot_product(const T* a, const T* b, Index length) {
  using V = Packet<T>;
  V sums = 0;
  Index k = 0;
  for (; k + V::size <= length; k += V::size) sums += V::load(a + k) * V::load(b + k);
  T total = sum_lanes(sums);
  for (; k < length; ++k) total += a[k] * b[k];
  return total;
}

/// y += factor x
template <Real T>
void add_scaled(T* y, T factor, const T* x, Index length) {
  using V = HalfPacket<T>;
  Index k = 0;
  for (; k + V::size <= length; k += V::size) (V::load(y + k) + factor * V::load(x + k)).store(y + k);
  for (; k < length; ++k) y[k] += factor * x[k];
}

}  // namespace heap::detail
