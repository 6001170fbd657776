#pragma once

#include <heap/core/lanes.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

/// The tile of dot products that fits the register file.
inline constexpr int dot_rows = register_count == 32 ? 5 : 3;
inline constexpr int dot_columns = register_count == 32 ? 5 : 4;

/// Asks for the numbers of a `V` at `address` to be brought into the second-level cache.
template <LaneType V, bool ToWrite = false>
HEAP_INLINE void prefetch([[maybe_unused]] const typename V::Scalar* address) {
#if !defined(__CUDA_ARCH__)
  constexpr Index line = 64 / sizeof(*address);
  for (Index at = 0; at < V::size; at += line) __builtin_prefetch(address + at, ToWrite ? 1 : 0, 2);
#endif
}

/// Rows of numbers, `pitch` apart.
template <class T>
struct Lines {
  T* data;
  Index pitch;

  Lines from(Index line) const { return {data + line * pitch, pitch}; }
};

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

/// out(i, j) += a_i · b_j over `length` numbers, for a full tile. It is kept apart so that nothing competes for its
/// registers.
template <int RowCount, int ColumnCount, Real T>
[[gnu::noinline]] void add_dot_tile(T* out, Index row_step, Index column_step, Lines<const T> a, Lines<const T> b,
                                    Index length) {
  using V = HalfPacket<T>;
  V sums[RowCount * ColumnCount];
  HEAP_UNROLL
  for (int s = 0; s < RowCount * ColumnCount; ++s) sums[s] = 0;
  const Index whole = length / V::size * V::size;
  for (Index k = 0; k < whole; k += V::size) {
    V held[RowCount];
    HEAP_UNROLL
    for (int i = 0; i < RowCount; ++i) held[i] = V::load(a.data + i * a.pitch + k);
    HEAP_UNROLL
    for (int j = 0; j < ColumnCount; ++j) {
      const V streamed = V::load(b.data + j * b.pitch + k);
      HEAP_UNROLL
      for (int i = 0; i < RowCount; ++i) sums[i * ColumnCount + j] += held[i] * streamed;
    }
  }
  HEAP_UNROLL
  for (int s = 0; s < RowCount * ColumnCount; ++s) {
    out[s / ColumnCount * row_step + s % ColumnCount * column_step] += sum_lanes(sums[s]);
  }
  for (Index k = whole; k < length; ++k) {
    for (int i = 0; i < RowCount; ++i) {
      for (int j = 0; j < ColumnCount; ++j)
        out[i * row_step + j * column_step] += a.data[i * a.pitch + k] * b.data[j * b.pitch + k];
    }
  }
}

/// out[i][j] += a_i · b_j, for any number of rows of `a` and up to `dot_columns` of `b`, which stay in the cache.
template <Real T>
void add_dots(Lines<T> out, Lines<const T> a, Index rows, Lines<const T> b, Index columns, Index length) {
  if (columns < dot_columns) {  // then each row of `b` meets a tile's worth of rows of `a`
    for (Index j = 0; j < columns; ++j) {
      Index i = 0;
      for (; i + dot_columns <= rows; i += dot_columns) {
        add_dot_tile<1, dot_columns>(out.from(i).data + j, 1, out.pitch, b.from(j), a.from(i), length);
      }
      for (; i < rows; ++i) out.from(i).data[j] += dot_product(a.from(i).data, b.from(j).data, length);
    }
    return;
  }
  Index i = 0;
  for (; i + dot_rows <= rows; i += dot_rows)
    add_dot_tile<dot_rows, dot_columns>(out.from(i).data, out.pitch, 1, a.from(i), b, length);
  for (; i < rows; ++i) add_dot_tile<1, dot_columns>(out.from(i).data, out.pitch, 1, a.from(i), b, length);
}

/// y += factor x
template <Real T>
void add_scaled(T* y, T factor, const T* x, Index length) {
  using V = HalfPacket<T>;
  const Index whole = length / V::size * V::size;
  for (Index k = 0; k < whole; k += V::size) (V::load(y + k) + factor * V::load(x + k)).store(y + k);
  for (Index k = whole; k < length; ++k) y[k] += factor * x[k];
}

}  // namespace heap::HEAP_SIMD::detail
