#pragma once

#include <heap/backend/cpu/cpu.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/qp/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// total + Σ_ij inputs_i x_ij deltas_j. It is kept apart so that nothing competes for its registers.
template <LaneType V>
[[gnu::noinline]] void add_bilinear(Rows<V> total, const FactorBlock& block, const typename V::Scalar* x,
                                    ConstRows<V> factors) {
  const ConstRows<V> deltas = factors.from(block.delta_row);
  V sum = total[0];
  dense<V>({x + block.offset, block.deltas, 1}, block.inputs, block.deltas, factors.from(block.input_row),
           [&](Index j, const V& inner) HEAP_INLINE_LAMBDA { sum += inner * deltas[j]; });
  total.set(0, sum);
}

/// J X for one packet of points, whose factors stay in the first-level cache while the columns of X stream past.
template <LaneType V, Real T>
void multiply_packet(const FactoredRef<T>& jacobian, Columns<const T> x, Index columns, Index member, Index point,
                     Rows<V> out) {
  const ConstRows<V> factors{jacobian.row(member, 0) + point, jacobian.pitch};
  for (Index column = 0; column < columns; ++column) out.set(column, 0);
  for (int b = 0; b < jacobian.block_count; ++b) {
    const FactorBlock& block = jacobian.blocks[b];
    if (block.deltas == 1) {  // too narrow to fill the registers, so they hold columns instead
      const V delta = factors[block.delta_row];
      dense<V>({x(member, 0) + block.offset, 1, x.column_stride}, block.inputs, columns, factors.from(block.input_row),
               [&](Index column, const V& sum) HEAP_INLINE_LAMBDA { out.add(column, sum * delta); });
      continue;
    }
    for (Index column = 0; column < columns; ++column) {
      // The rows lie too far apart for the hardware to foresee the next packet's, so each column asks for its share.
      const auto fetch_share = [&](Index row, Index count) {
        for (Index i = column; i < count; i += columns) prefetch<V>(factors.from(row + i).data + V::size);
      };
      fetch_share(block.input_row, block.inputs);
      fetch_share(block.delta_row, block.deltas);
      add_bilinear(out.from(column), block, x(member, column), factors);
    }
  }
}

template <Real T, class Finish>
struct CpuImageKernel {
  FactoredRef<T> jacobian;
  Columns<const T> x;
  Index columns;
  Columns<T> image;
  Index slabs;
  Finish finish;

  template <LaneType V>
  void operator()(Index member, Index point, Rows<V> scratch) const {
    for (Index at = point; at < jacobian.points; at += jacobian.points / slabs) {
      multiply_packet(jacobian, x, columns, member, at, Rows<V>{image(member, 0) + at, image.column_stride});
    }
    finish(member, point, scratch);
  }
};

template <Real T, class Finish>
void launch_image(const Factored<T, Cpu>& jacobian, Columns<const T> x, Index columns, Columns<T> image, Index slabs,
                  Index scratch_rows, const Finish& finish) {
  Cpu::for_each_point<T>(jacobian.batch(), jacobian.points() / slabs, scratch_rows,
                         CpuImageKernel<T, Finish>{jacobian.ref(), x, columns, image, slabs, finish});
}

/// One block's part of Jᵀ R. The rows of its shorter side are weighted by the columns of R, a tile of such pairs at a
/// time, and meet the rows of the longer side in dot products.
template <Real T>
struct TransposedBlock {
  static constexpr Index run = 4096 / sizeof(T);  // points, so that a weighted tile stays in the first-level cache
  static constexpr Index panel = 24 * dot_rows;   // rows of the longer side, which stay in the second

  FactorBlock block;

  bool weights_deltas() const { return block.deltas <= block.inputs; }
  Index shorter() const { return std::min(block.inputs, block.deltas); }
  Index longer() const { return std::max(block.inputs, block.deltas); }

  /// The sums of the pairs [first, last) as [longer, last − first], in the thread's scratch. Pair p is of column p /
  /// shorter and row p % shorter.
  const T* sums(const FactoredRef<T>& jacobian, Columns<const T> r, Index member, Index first, Index last) const {
    using V = Packet<T>;
    const Lines<T> weighted{thread_scratch<T>(dot_columns * pitch_for(run) + longer() * (last - first)),
                            pitch_for(run)};
    T* out = weighted.from(dot_columns).data;
    std::fill_n(out, longer() * (last - first), 0);
    const Index short_row = weights_deltas() ? block.delta_row : block.input_row;
    const Index long_row = weights_deltas() ? block.input_row : block.delta_row;
    for (Index point = 0; point < jacobian.points; point += run) {
      const Index length = std::min(run, jacobian.points - point);
      for (Index top = 0; top < longer(); top += panel) {
        for (Index pair = first; pair < last; pair += dot_columns) {
          const Index pairs = std::min<Index>(dot_columns, last - pair);
          for (Index k = 0; k < pairs; ++k) {
            const T* row = jacobian.row(member, short_row + (pair + k) % shorter()) + point;
            const T* weights = r(member, (pair + k) / shorter()) + point;
            T* product = weighted.from(k).data;
            for (Index p = 0; p < length; p += V::size) (V::load(row + p) * V::load(weights + p)).store(product + p);
          }
          add_dots<T>({out + top * (last - first) + pair - first, last - first},
                      {jacobian.row(member, long_row + top) + point, jacobian.pitch}, std::min(panel, longer() - top),
                      {weighted.data, weighted.pitch}, pairs, length);
        }
      }
    }
    return out;
  }
};

/// Finishes `count` neighbouring parameters.
template <Real T, class Finish>
[[gnu::noinline]] void finish_run(const Finish& __restrict finish, Index member, Index column, Index first, Index count,
                                  const T* __restrict sums, Index step) {
#if defined(_OPENMP)
#pragma omp simd
#endif
  for (Index k = 0; k < count; ++k) finish(member, column, first + k, sums[k * step]);
}

template <Real T, class Finish>
void launch_transposed(const Factored<T, Cpu>& factored, Columns<const T> r, Index columns, const Finish& finish) {
  const FactoredRef<T> jacobian = factored.ref();
  // With fewer members than threads, each takes a share of every block, as blocks differ in size.
  const Index shares = jacobian.batch % available_threads() == 0 ? 1 : available_threads();
  const Index work = jacobian.batch * columns * jacobian.points * jacobian.parameters / 4;
  parallel_for(jacobian.batch * shares, work, [&](Index task) {
    const Index member = task / shares;
    for (const FactorBlock& block : factored.blocks()) {
      const TransposedBlock<T> part{block};
      const Index pairs = columns * part.shorter();
      const auto border = [&](Index share) {
        return std::min(pairs, ceil_div(pairs, dot_columns) * share / shares * dot_columns);
      };
      const Index first = border(task % shares);
      const Index count = border(task % shares + 1) - first;
      const T* sums = part.sums(jacobian, r, member, first, first + count);
      for (Index pair = first; pair < first + count;) {
        const Index column = pair / part.shorter();
        const Index row = pair % part.shorter();
        const Index rows = std::min(part.shorter() - row, first + count - pair);
        const T* sum = sums + pair - first;
        if (part.weights_deltas()) {
          for (Index i = 0; i < block.inputs; ++i)
            finish_run(finish, member, column, block.offset + i * block.deltas + row, rows, sum + i * count, 1);
        } else {
          for (Index i = 0; i < rows; ++i)
            finish_run(finish, member, column, block.offset + (row + i) * block.deltas, block.deltas, sum + i, count);
        }
        pair += rows;
      }
    }
  });
}

}  // namespace heap::detail
