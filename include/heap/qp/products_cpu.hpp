#pragma once

#include <heap/backend/cpu/cpu.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/qp/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// J X for one packet of points, whose factors stay in the first-level cache while the columns of X stream past.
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
    for (Index slab = 0; slab < slabs; ++slab) multiply<V>(member, point + slab * (jacobian.points / slabs));
    finish(member, point, scratch);
  }

  template <LaneType V>
  void multiply(Index member, Index point) const {
    const ConstRows<V> factors{jacobian.row(member, 0) + point, jacobian.pitch};
    const Rows<V> out{image(member, 0) + point, image.column_stride};
    for (Index column = 0; column < columns; ++column) out.set(column, 0);
    for (int b = 0; b < jacobian.block_count; ++b) {
      const FactorBlock block = jacobian.blocks[b];
      const ConstRows<V> inputs = factors.from(block.input_row);
      const ConstRows<V> deltas = factors.from(block.delta_row);
      if (block.deltas == 1) {  // too narrow to fill the registers, so they hold columns instead
        dense<V>({x(member, 0) + block.offset, 1, x.column_stride}, block.inputs, columns, inputs,
                 [&](Index column, const V& sum) { out.add(column, sum * deltas[0]); });
        continue;
      }
      for (Index column = 0; column < columns; ++column) {
        V total = out[column];
        dense<V>({x(member, column) + block.offset, block.deltas, 1}, block.inputs, block.deltas, inputs,
                 [&](Index j, const V& sum) { total += sum * deltas[j]; });
        out.set(column, total);
      }
    }
  }
};

template <Real T, class Finish>
void launch_image(const Factored<T, Cpu>& jacobian, Columns<const T> x, Index columns, Columns<T> image, Index slabs,
                  Index scratch_rows, const Finish& finish) {
  Cpu::for_each_point<T>(jacobian.batch(), jacobian.points() / slabs, scratch_rows,
                         CpuImageKernel<T, Finish>{jacobian.ref(), x, columns, image, slabs, finish});
}

/// One tile of Jᵀ R: a few (column, delta) pairs of one block, against all of the block's inputs.
template <Real T, class Finish>
void transposed_tile(const FactoredRef<T>& jacobian, const FactorBlock& block, Columns<const T> r, Index member,
                     Index first_pair, Index pairs, const Finish& finish) {
  using V = Packet<T>;
  T* weighted = thread_scratch<T>(dot_columns * jacobian.pitch);
  Index column[dot_columns];
  Index delta[dot_columns];
  for (Index k = 0; k < pairs; ++k) {
    column[k] = (first_pair + k) / block.deltas;
    delta[k] = (first_pair + k) % block.deltas;
    const T* deltas = jacobian.row(member, block.delta_row + delta[k]);
    const T* weights = r(member, column[k]);
    T* out = weighted + k * jacobian.pitch;
    for (Index p = 0; p < jacobian.points; p += V::size) (V::load(deltas + p) * V::load(weights + p)).store(out + p);
  }
  for (Index top = 0; top < block.inputs; top += dot_rows) {
    const Index inputs = std::min<Index>(dot_rows, block.inputs - top);
    T sums[dot_rows][dot_columns];
    dot_tile(sums, jacobian.row(member, block.input_row + top), jacobian.pitch, inputs, weighted, jacobian.pitch, pairs,
             jacobian.points);
    for (Index i = 0; i < inputs; ++i) {
      for (Index k = 0; k < pairs; ++k) {
        finish(member, column[k], block.offset + (top + i) * block.deltas + delta[k], sums[i][k]);
      }
    }
  }
}

template <Real T, class Finish>
void launch_transposed(const Factored<T, Cpu>& factored, Columns<const T> r, Index columns, const Finish& finish) {
  const FactoredRef<T> jacobian = factored.ref();
  // With fewer members than threads, each takes a share of every block, as blocks differ in size.
  const Index shares = jacobian.batch % available_threads() == 0 ? 1 : available_threads();
  const Index work = jacobian.batch * columns * jacobian.points * jacobian.parameters / 4;
  parallel_for(jacobian.batch * shares, work, [&](Index task) {
    const Index share = task % shares;
    for (const FactorBlock& block : factored.blocks()) {
      const Index pairs = columns * block.deltas;
      const Index tiles = ceil_div(pairs, dot_columns);
      for (Index tile = tiles * share / shares; tile < tiles * (share + 1) / shares; ++tile) {
        const Index first = tile * dot_columns;
        transposed_tile(jacobian, block, r, task / shares, first, std::min<Index>(dot_columns, pairs - first), finish);
      }
    }
  });
}

}  // namespace heap::detail
