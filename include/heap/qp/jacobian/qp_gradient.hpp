#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/jacobian/sampled_qp.hpp>

namespace heap::detail {

/// The derivative of Σ_e left_eᵀ J right_e by the factors of J, added to `out`.
template <Real T>
struct FactorGradientKernel {
  FactoredRef<T> jacobian;
  int fixed_blocks;
  Index columns;
  Columns<const T> left;
  Columns<const T> right;
  Columns<T> out;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const ConstRows<V> factors{jacobian.row(member, 0) + point, jacobian.pitch};
    const Rows<V> sums{out(member, 0) + point, out.column_stride};
    for (int b = 0; b < jacobian.block_count; ++b) {
      const FactorBlock block = jacobian.blocks[b];
      for (Index e = 0; e < columns; ++e) {
        const V weight = V::load(left(member, e) + point);
        const T* matrix = right(member, e) + block.offset;
        dense_into<V>(scratch, {matrix, block.deltas, 1}, block.inputs, block.deltas, factors.from(block.input_row));
        for (int j = 0; j < block.deltas; ++j) sums.add(block.delta_row + j, scratch[j] * weight);
        if (b < fixed_blocks) continue;
        dense_into<V>(scratch, {matrix, 1, block.deltas}, block.deltas, block.inputs, factors.from(block.delta_row));
        for (int i = 0; i < block.inputs; ++i) sums.add(block.input_row + i, scratch[i] * weight);
      }
    }
  }
};

/// The most rows that one side of a block has.
inline Index longest_side(const std::vector<FactorBlock>& blocks) {
  int longest = 0;
  for (const FactorBlock& block : blocks) longest = std::max({longest, block.inputs, block.deltas});
  return longest;
}

/// The gradient of a number with respect to the factors of a `Factored`, laid out like them. The inputs of the first
/// `fixed_blocks` blocks are constants, such as a network's features, and their rows stay zero.
template <Real T, Backend B>
struct FactorGradient {
  Factored<T, B> sums;
  int fixed_blocks;

  FactorGradient(const Factored<T, B>& like, int fixed)
      : sums(like.blocks(), like.batch(), like.points()), fixed_blocks(fixed) {}

  void clear() { sums.factors().assign(0); }

  /// The share of a product: `left` [batch, columns, points] is the adjoint of J `right`, or `right`
  /// [batch, columns, parameters] that of Jᵀ `left`.
  void add(const Factored<T, B>& jacobian, ConstView<T, B> left, ConstView<T, B> right) {
    const Index columns = left.shape()[1];
    require_columns(sums, left.shape(), columns, sums.points(), "factor gradient: left");
    require_columns(sums, right.shape(), columns, sums.parameters(), "factor gradient: right");
    B::template for_each_point<T>(sums.batch(), sums.points(), longest_side(sums.blocks()),
                                  FactorGradientKernel<T>{jacobian.ref(), fixed_blocks, columns, columns_of(left),
                                                          columns_of(right), columns_of(sums.factors())});
  }
};

/// The gradient of a number with respect to all that defines a `SampledQp`.
template <Real T, Backend B>
struct QpGradient {
  FactorGradient<T, B> jacobian;
  Tensor<T, B> target;
  Tensor<T, B> bounds;

  QpGradient(const SampledQp<T, B>& like, int fixed_blocks)
      : jacobian(like.jacobian, fixed_blocks), target(like.target.shape()), bounds(like.bounds.shape()) {}

  void clear() {
    jacobian.clear();
    target.view().assign(0);
    bounds.view().assign(0);
  }
};

}  // namespace heap::detail
