#pragma once

#include <heap/backend/cpu/cpu.hpp>
#include <heap/backend/cpu/crossed.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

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

/// One block's part of Jᵀ R. Its inputs are weighted by the columns of R, a tile of such pairs at a time, and meet its
/// deltas in dot products. Pair p is of column p / inputs and input p % inputs.
template <Real T>
class TransposedBlock {
 public:
  static constexpr Index tile = Crossed<T>::partners;

  /// A single delta and the inputs may change places, as their parameters keep their order.
  explicit TransposedBlock(const FactorBlock& given)
      : block(given.deltas > 1 ? given : FactorBlock{given.delta_row, 1, given.input_row, given.inputs, given.offset}) {
  }

  /// The sums of the pairs [first, last) as [last − first, deltas], in the thread's scratch.
  [[gnu::noinline]] const T* sums(const FactoredRef<T>& jacobian, Columns<const T> r, Index member, Index first,
                                  Index last) const {
    constexpr Index group = Crossed<T>::rows;
    const Index width = round_up(block.deltas, group);
    const bool crosses = (last - first >= tile || jacobian.points <= 128) && 4 * width <= 5 * block.deltas;
    // Points at a time, so that what serves again stays in the first-level cache.
    const Index run = std::min<Index>(jacobian.points, (crosses ? 1024 : 4096) / sizeof(T));
    const Index results = (last - first) * block.deltas + group;  // the last group adds zeros beyond the end
    T* crossed = thread_scratch<T>((crosses ? width * run : 0) + tile * pitch_for(run) + results);
    const Lines<T> weighted{crossed + (crosses ? width * run : 0), pitch_for(run)};
    const Lines<T> out{weighted.from(tile).data, block.deltas};
    std::fill_n(out.data, results, 0);
    for (Index point = 0; point < jacobian.points; point += run) {
      const Index length = std::min(run, jacobian.points - point);
      const Lines<const T> factors{jacobian.row(member, 0) + point, jacobian.pitch};
      const Lines<const T> deltas = factors.from(block.delta_row);
      for (Index j = 0; crosses && j < width; j += group) {
        Crossed<T>::cross(crossed + j * run, deltas.from(j), block.deltas - j, length);
      }
      Index column = first / block.inputs;
      Index input = first % block.inputs;
      for (Index pair = first; pair < last; pair += tile) {
        const Index pairs = std::min(tile, last - pair);
        for (Index k = 0; k < pairs; ++k) {
          weigh(weighted.from(k).data, factors.from(block.input_row + input).data, r(member, column) + point, length);
          if (++input == block.inputs) input = 0, ++column;
        }
        const Lines<const T> rows{weighted.data, weighted.pitch};
        for (Index j = 0; j < block.deltas; j += crosses ? group : dot_columns) {
          const Lines<T> part{out.from(pair - first).data + j, out.pitch};
          if (crosses) {
            Crossed<T>::add_dots(part, rows, pairs, crossed + j * run, length);
          } else {
            add_dots<T>(part, rows, pairs, deltas.from(j), std::min<Index>(dot_columns, block.deltas - j), length);
          }
        }
      }
    }
    return out.data;
  }

  FactorBlock block;

 private:
  static void weigh(T* product, const T* row, const T* weights, Index length) {
    using V = Packet<T>;
    for (Index p = 0; p < length; p += V::size) (V::load(row + p) * V::load(weights + p)).store(product + p);
  }
};

/// Finishes `count` neighbouring parameters.
template <Real T, class Finish>
[[gnu::noinline]] void finish_run(const Finish& __restrict finish, Index member, Index column, Index first, Index count,
                                  const T* __restrict sums) {
#if defined(_OPENMP)
#pragma omp simd
#endif
  for (Index k = 0; k < count; ++k) finish(member, column, first + k, sums[k]);
}

template <Real T, class Finish>
void launch_transposed(const Factored<T, Cpu>& factored, Columns<const T> r, Index columns, const Finish& finish) {
  const FactoredRef<T> jacobian = factored.ref();
  const Index work = jacobian.batch * columns * jacobian.points * jacobian.parameters / 4;
  // With fewer members than threads, each takes a share of every block, as blocks differ in size.
  const Index shares = work < parallel_work || jacobian.batch % available_threads() == 0 ? 1 : available_threads();
  parallel_for(jacobian.batch * shares, work, [&](Index task) {
    const Index member = task / shares;
    for (const FactorBlock& given : factored.blocks()) {
      const TransposedBlock<T> part(given);
      const FactorBlock& block = part.block;
      const Index pairs = columns * block.inputs;
      const auto border = [&](Index share) {
        return std::min(pairs, ceil_div(pairs, part.tile) * share / shares * part.tile);
      };
      const Index first = border(task % shares);
      const Index last = border(task % shares + 1);
      const T* sums = part.sums(jacobian, r, member, first, last);
      for (Index pair = first; pair < last;) {
        const Index input = pair % block.inputs;
        const Index inputs = std::min(block.inputs - input, last - pair);
        finish_run(finish, member, pair / block.inputs, block.offset + input * block.deltas, inputs * block.deltas,
                   sums + (pair - first) * block.deltas);
        pair += inputs;
      }
    }
  });
}

}  // namespace heap::HEAP_SIMD::detail
