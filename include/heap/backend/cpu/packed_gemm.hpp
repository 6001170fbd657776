#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

/// A product that is large in all three sizes, in any layout. A block of `b` is copied into strips that stay in the
/// second-level cache, and a tile of rows of `a`, in the first, meets each strip in turn.
template <Real T>
struct PackedGemm {
  using V = Packet<T>;
  static constexpr int tile = register_count == 32 ? 12 : 6;
  static constexpr Index block_depth = 256;
  static constexpr Index block_columns = 1536 / sizeof(T);
  static constexpr Index tile_pitch = block_depth + 16;  // so that its rows fall into different cache sets

  const Gemm<T>& g;

  /// Each thread copies all of one operand, so they share out the longer side.
  void run() const {
    const bool by_rows = g.rows > g.columns;
    const Index unit = by_rows ? tile : V::size;
    const Index length = by_rows ? g.rows : g.columns;
    const Index units = ceil_div(length, unit);
    parallel_ranges(g.batch * units, parallel_work, [&](Index begin, Index end) {
      for (Index member = begin / units; member * units < end; ++member) {
        const Run own{std::max<Index>(begin - member * units, 0) * unit,
                      std::min((end - member * units) * unit, length)};
        multiply(member, by_rows ? own : Run{0, g.rows}, by_rows ? Run{0, g.columns} : own);
      }
    });
  }

 private:
  struct Run {
    Index first;
    Index last;

    Index size() const { return last - first; }
    Run piece(Index from, Index most) const { return {from, std::min(from + most, last)}; }
  };

  void multiply(Index member, Run rows, Run columns) const {
    T* strips = thread_scratch<T>(block_depth * block_columns + tile * tile_pitch);
    T* weights = strips + block_depth * block_columns;
    for (Index left = columns.first; left < columns.last; left += block_columns) {
      const Run block = columns.piece(left, block_columns);
      for (Index from = 0; from < g.depth; from += block_depth) {
        const Run depth = Run{0, g.depth}.piece(from, block_depth);
        pack_strips(strips, member, depth, block);
        for (Index top = rows.first; top < rows.last; top += tile) {
          const Run own = rows.piece(top, tile);
          pack_tile(weights, member, own, depth);
          T* c = g.c.data + member * g.c.batch_stride + top * g.c.row_stride + left;
          for (Index j = 0; j < block.size(); j += V::size) {
            add_tile(c + j, own.size(), std::min<Index>(V::size, block.size() - j), weights, strips + j * depth.size(),
                     depth);
          }
        }
      }
    }
  }

  /// [strip][depth][lane], with zeros past the last column.
  void pack_strips(T* to, Index member, Run depth, Run columns) const {
    const T* b = g.b.data + member * g.b.batch_stride + depth.first * g.b.row_stride;
    for (Index first = columns.first; first < columns.last; first += V::size) {
      const Index width = columns.piece(first, V::size).size();
      const T* row = b + first * g.b.column_stride;
      for (Index k = 0; k < depth.size(); ++k, row += g.b.row_stride, to += V::size) {
        if (g.b.column_stride == 1 && width == V::size) {
          prefetch<V>(row + V::size);
          V::load(row).store(to);
        } else {
          V(0).store(to);
          for (Index j = 0; j < width; ++j) to[j] = row[j * g.b.column_stride];
        }
      }
    }
  }

  /// The rows past the last repeat it.
  void pack_tile(T* to, Index member, Run rows, Run depth) const {
    const T* a = g.a.data + member * g.a.batch_stride + depth.first * g.a.column_stride;
    for (Index i = 0; i < tile; ++i, to += tile_pitch) {
      const T* row = a + std::min(rows.first + i, rows.last - 1) * g.a.row_stride;
      if (g.a.column_stride == 1) {
        std::copy_n(row, depth.size(), to);
      } else {
        for (Index k = 0; k < depth.size(); ++k) to[k] = row[k * g.a.column_stride];
      }
    }
  }

  [[gnu::noinline]] void add_tile(T* c, Index rows, Index columns, const T* weights, const T* strip, Run depth) const {
    const Rows<V> out{c, g.c.row_stride};
    for (Index i = 0; i < rows; ++i) prefetch<V, true>(out.from(i).data);
    V sums[tile];
    dense_sums(sums, Weights<T>{weights, 1, tile_pitch}, 0, depth.size(), ConstRows<V>{strip, V::size});
    const T alpha = g.alpha;
    const T beta = depth.first == 0 ? g.beta : 1;
    // An edge goes through a whole tile, so that an entry is rounded alike wherever the threads' ranges end.
    const bool is_edge = rows < tile || columns < V::size;
    T spare[tile * V::size];
    const Rows<V> target = is_edge ? Rows<V>{spare, V::size} : out;
    if (is_edge) std::fill_n(spare, tile * V::size, T{0});
    for (Index i = 0; is_edge && beta != 0 && i < rows; ++i)
      std::copy_n(out.from(i).data, columns, target.from(i).data);
    HEAP_UNROLL
    for (int i = 0; i < tile; ++i) target.set(i, beta == 0 ? alpha * sums[i] : alpha * sums[i] + beta * target[i]);
    for (Index i = 0; is_edge && i < rows; ++i) std::copy_n(target.from(i).data, columns, out.from(i).data);
  }
};

}  // namespace heap::HEAP_SIMD::detail
