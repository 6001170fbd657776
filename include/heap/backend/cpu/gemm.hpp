#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>

#if defined(HEAP_USE_BLAS)
#include <cblas.h>
#endif

namespace heap::detail {

/// Columns [first, first + V::size) of one product, over a slice of the depth.
template <LaneType V, Real T>
void gemm_strip(const Gemm<T>& g, Index member, Index first, Index from, Index depth) {
  const Weights<T> a{g.a.data + member * g.a.batch_stride + from * g.a.column_stride, g.a.column_stride,
                     g.a.row_stride};
  const ConstRows<V> b{g.b.data + member * g.b.batch_stride + from * g.b.row_stride + first * g.b.column_stride,
                       g.b.row_stride};
  const Rows<V> c{g.c.data + member * g.c.batch_stride + first, g.c.row_stride};
  const T alpha = g.alpha;
  const T beta = from == 0 ? g.beta : 1;
  const auto emit = [=](Index i, const V& sum)
                        HEAP_INLINE_LAMBDA { c.set(i, beta == 0 ? alpha * sum : alpha * sum + beta * c[i]); };
  dense<V>(a, depth, g.rows, b, emit);
}

/// For a `b` stored by rows. A few rows of `b` at a time are streamed.
template <Real T>
void gemm_by_rows(const Gemm<T>& g, Index work) {
  using V = Packet<T>;
  const Index strips = ceil_div(g.columns, V::size);
  const bool thin = g.rows <= 16;
  const Index slice = thin ? 16 : 128;
  parallel_ranges(g.batch * strips, work, [&](Index begin, Index end) {
    for (Index from = 0; from < g.depth; from += slice) {
      const Index depth = std::min(slice, g.depth - from);
      // A thin product is as fast as `b` arrives from memory, which is fastest in the order that it is stored.
      const bool fetch_next = thin && g.batch == 1 && g.b.column_stride == 1 && from + 2 * slice <= g.depth;
      Index next_row = from + slice;
      Index next_strip = begin;
      for (Index task = begin; task < end; ++task) {
        for (Index i = 0; fetch_next && i < slice; ++i) {
          prefetch<V>(g.b.data + next_row * g.b.row_stride + next_strip * V::size);
          if (++next_strip == end) next_strip = begin, ++next_row;
        }
        Index first = task % strips * V::size;
        if (g.b.column_stride == 1 && first + V::size <= g.columns) {
          gemm_strip<V>(g, task / strips, first, from, depth);
          continue;
        }
        const Index last = std::min(first + V::size, g.columns);
        for (; first < last; ++first) gemm_strip<Lane<T>>(g, task / strips, first, from, depth);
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

#if defined(HEAP_USE_BLAS)
template <Real T>
void gemm_by_blas(const Gemm<T>& g) {
  const auto layout = [](const StridedMatrices<const T>& m) {
    return m.column_stride == 1 ? CblasNoTrans : CblasTrans;
  };
  const auto pitch = [](const auto& m) { return static_cast<int>(std::max(m.row_stride, m.column_stride)); };
  const auto run = [&](auto routine) {
    for (Index member = 0; member < g.batch; ++member) {
      routine(CblasRowMajor, layout(g.a), layout(g.b), static_cast<int>(g.rows), static_cast<int>(g.columns),
              static_cast<int>(g.depth), g.alpha, g.a.data + member * g.a.batch_stride, pitch(g.a),
              g.b.data + member * g.b.batch_stride, pitch(g.b), g.beta, g.c.data + member * g.c.batch_stride,
              pitch(g.c));
    }
  };
  if constexpr (std::same_as<T, float>) {
    run(cblas_sgemm);
  } else {
    run(cblas_dgemm);
  }
}
#endif

template <Real T>
void cpu_gemm(const Gemm<T>& g) {
  const Index volume = g.rows * g.columns * g.depth;
#if defined(HEAP_USE_BLAS)
  // BLAS repacks its operands, which pays only when each number is used many times.
  const bool overlapping_rows = std::min(g.a.row_stride, g.a.column_stride) == 0 || g.b.row_stride == 0;
  if (std::min({g.rows, g.columns, g.depth}) >= 64 && volume >= 4'000'000 && !overlapping_rows &&
      g.b.column_stride != 0) {
    return gemm_by_blas(g);
  }
#endif
  const bool dots = g.a.column_stride == 1 && g.b.row_stride == 1 && (g.b.column_stride != 1 || g.columns == 1);
  (dots ? gemm_by_dots<T> : gemm_by_rows<T>)(g, g.batch * volume / 4);
}

}  // namespace heap::detail
