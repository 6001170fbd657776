#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/packed_gemm.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

/// Rows that each, as they are read, ask for one of those `ahead`.
template <LaneType V>
struct StreamedRows {
  ConstRows<V> rows;
  ConstRows<V> ahead;

  HEAP_INLINE V operator[](Index row) const {
    if constexpr (V::size > 1) prefetch<V>(ahead.from(row).data);
    return rows[row];
  }
};

/// One slice of the depth of one member's product.
template <Real T>
struct GemmSlice {
  using V = Packet<T>;
  static constexpr Index thin = 16;  // the most rows of a product that is only as fast as `b` arrives from memory

  const Gemm<T>& g;
  Index member;
  Index from;
  Index depth;

  /// The columns of one packet, or those that are left. `ahead` is a run of `depth` packets to fetch meanwhile, or
  /// null.
  void add_strip(Index first, const T* ahead) const {
    T* c = g.c.data + member * g.c.batch_stride;
    const T beta = from == 0 ? g.beta : 1;
    const Index last = std::min(first + V::size, g.columns);
    if (g.b.column_stride == 1 && last == first + V::size)
      return add<V>(first, {c + first, g.c.row_stride}, beta, ahead);
    if (g.b.column_stride != 1 || first == 0 || g.rows > thin) {
      for (Index j = first; j < last; ++j) add<Lane<T>>(j, {c + j, g.c.row_stride}, beta, nullptr);
      return;
    }
    // The packet that ends with the last column is faster than its few new columns would be alone.
    T sums[thin * V::size];
    add<V>(last - V::size, {sums, V::size}, 0, ahead);
    for (Index i = 0; i < g.rows; ++i, c += g.c.row_stride) {
      for (Index j = first; j < last; ++j) c[j] = sums[(i + 1) * V::size + j - last] + (beta == 0 ? 0 : beta * c[j]);
    }
  }

  template <LaneType W>
  void add(Index first, Rows<W> c, T beta, const T* ahead) const {
    const Weights<T> a{g.a.data + member * g.a.batch_stride + from * g.a.column_stride, g.a.column_stride,
                       g.a.row_stride};
    const ConstRows<W> b{g.b.data + member * g.b.batch_stride + from * g.b.row_stride + first * g.b.column_stride,
                         g.b.row_stride};
    const T alpha = g.alpha;
    const auto emit = [=](Index i, const W& sum)
                          HEAP_INLINE_LAMBDA { c.set(i, beta == 0 ? alpha * sum : alpha * sum + beta * c[i]); };
    dense<W>(a, depth, g.rows, StreamedRows<W>{b, ahead != nullptr ? ConstRows<W>{ahead, W::size} : b}, emit);
  }
};

/// For a `b` stored by rows. A few rows of `b` at a time are streamed.
template <Real T>
void gemm_by_rows(const Gemm<T>& g, Index work) {
  constexpr Index width = Packet<T>::size;
  const Index strips = ceil_div(g.columns, width);
  const bool thin = g.rows <= GemmSlice<T>::thin;
  const Index slice = thin ? 16 : 128;
  parallel_ranges(g.batch * strips, work, [&](Index begin, Index end) {
    for (Index from = 0; from < g.depth; from += slice) {
      // Memory is fastest in the order of storage, so the next slice is fetched row by row, not strip by strip.
      const bool fetches = thin && g.batch == 1 && g.b.column_stride == 1 && from + 2 * slice < g.depth;
      for (Index task = begin; task < end; ++task) {
        const Index row = from + slice + (task - begin) * slice / (end - begin);
        const Index strip = begin + (task - begin) * slice % (end - begin);
        GemmSlice<T>{g, task / strips, from, std::min(slice, g.depth - from)}.add_strip(
            task % strips * width, fetches ? g.b.data + row * g.b.row_stride + strip * width : nullptr);
      }
    }
  });
}

/// For operands that are both contiguous along the depth.
template <Real T>
void gemm_by_dots(const Gemm<T>& g, Index work) {
  const Index strips = ceil_div(g.columns, dot_columns);
  parallel_for(g.batch * strips, work, [&](Index task) {
    const Index member = task / strips;
    const Index first = task % strips * dot_columns;
    const Index columns = std::min<Index>(dot_columns, g.columns - first);
    const T* b = g.b.data + member * g.b.batch_stride + first * g.b.column_stride;
    constexpr Index panel = 8 * dot_rows;
    for (Index top = 0; top < g.rows; top += panel) {
      const Index rows = std::min(panel, g.rows - top);
      T sums[panel * dot_columns] = {};
      add_dots<T>({sums, dot_columns}, {g.a.data + member * g.a.batch_stride + top * g.a.row_stride, g.a.row_stride},
                  rows, {b, g.b.column_stride}, columns, g.depth);
      for (Index i = 0; i < rows; ++i) {
        T* c = g.c.data + member * g.c.batch_stride + (top + i) * g.c.row_stride + first;
        for (Index j = 0; j < columns; ++j)
          c[j] = g.alpha * sums[i * dot_columns + j] + (g.beta == 0 ? 0 : g.beta * c[j]);
      }
    }
  });
}

template <Real T>
void cpu_gemm(const Gemm<T>& g) {
  const Index volume = g.rows * g.columns * g.depth;
  // Packing pays only when each number is used many times.
  if (std::min({g.rows, g.columns, g.depth}) >= 64 && volume >= 4'000'000) return PackedGemm<T>{g}.run();
  const bool dots = g.a.column_stride == 1 && g.b.row_stride == 1 && (g.b.column_stride != 1 || g.columns == 1);
  (dots ? gemm_by_dots<T> : gemm_by_rows<T>)(g, g.batch * volume / 4);
}

}  // namespace heap::HEAP_SIMD::detail
