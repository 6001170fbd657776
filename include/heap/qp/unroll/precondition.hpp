#pragma once

#include <heap/qp/jacobian/factored.hpp>
#include <heap/tensor/matmul.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// The inputs or the deltas of one block.
struct FactorSide {
  Index from_row;
  Index to_row;
  Index size;
  double damping;
  Index offset;  // of its batch of size × size matrices

  HEAP_INLINE Index matrix(Index member) const { return offset + member * size * size; }
};

template <Real T>
struct DampKernel {
  const FactorSide* sides;
  Index batch;
  T* moments;

  HEAP_INLINE void operator()(Index flat) const {
    const FactorSide side = sides[flat / batch];
    T* matrix = moments + side.matrix(flat % batch);
    T trace = 0;
    for (Index i = 0; i < side.size; ++i) trace += matrix[i * (side.size + 1)];
    const T shift =
        static_cast<T>(side.damping) * trace / static_cast<T>(side.size) + T(1e-20);  // a side may be all zeros
    for (Index i = 0; i < side.size; ++i) matrix[i * (side.size + 1)] += shift;
  }
};

template <Real T>
struct WhitenKernel {
  FactoredRef<T> jacobian;
  const FactorSide* sides;
  const T* inverses;
  Columns<T> out;

  template <LaneType V>
  HEAP_INLINE void operator()(Index member, Index point, Rows<V> /*scratch*/) const {
    for (int s = 0; s < 2 * jacobian.block_count; ++s) {
      const FactorSide side = sides[s];
      dense_into<V>({out(member, side.to_row) + point, out.column_stride},
                    {inverses + side.matrix(member), side.size, 1}, side.size, side.size,
                    {jacobian.row(member, side.from_row) + point, jacobian.pitch});
    }
  }
};

/// The Kronecker preconditioner P: for each block of J, the product of the damped inverses of the second moments of its
/// inputs and of its deltas. A row of J P is again an outer product, so J P is a `Factored`, and P Jᵀ r costs what
/// Jᵀ r does.
///
/// The Kronecker form overrates a point that is unusual in both factors, and one such point would set the step size for
/// all, so `damping` is best of order 1. A block with one delta has no such error, and is damped much less.
template <Real T, Backend B>
class Preconditioner {
 public:
  Preconditioner(const Factored<T, B>& like, double damping, double narrow_damping = 1e-2) {
    std::vector<FactorBlock> blocks = like.blocks();
    int rows = 0;
    const auto add_side = [&](int& row, int size, double own) {  // blocks may share rows of J, but not of J P
      sides_.push_back({row, rows, size, own, 0});
      row = rows;
      rows += size;
    };
    for (FactorBlock& block : blocks) {
      const double own = block.deltas == 1 ? narrow_damping : damping;
      add_side(block.input_row, block.inputs, own);
      add_side(block.delta_row, block.deltas, own);
    }
    // Matrices of one size lie together, so that many small blocks are inverted in one call.
    std::stable_sort(sides_.begin(), sides_.end(), [](const auto& a, const auto& b) { return a.size < b.size; });
    Index total = 0;
    for (FactorSide& side : sides_) {
      side.offset = total;
      total = side.matrix(like.batch());
    }
    device_sides_ = Buffer<FactorSide, B>(std::span<const FactorSide>(sides_));
    inverses_ = Tensor<T, B>(Shape{total});
    product_ = Factored<T, B>(std::move(blocks), like.batch(), like.points());
  }

  /// Takes P from the first `count` points of `jacobian`, and forms J P.
  void update(const Factored<T, B>& jacobian, Index count) {
    const Index batch = jacobian.batch();
    for (const FactorSide& side : sides_) {
      const auto rows = jacobian.factors().slice(1, side.from_row, side.size).slice(2, 0, count);
      const View<T, B> moments(inverses_.data() + side.offset, Shape{batch, side.size, side.size});
      matmul_into(moments, rows, rows.transposed(), 1 / static_cast<T>(count));
    }
    B::for_each(std::ssize(sides_) * batch, DampKernel<T>{device_sides_.data(), batch, inverses_.data()});
    for (auto first = sides_.begin(); first != sides_.end();) {
      const Index n = first->size;
      const auto last = std::find_if(first, sides_.end(), [&](const FactorSide& side) { return side.size != n; });
      B::invert_positive(inverses_.data() + first->offset, (last - first) * batch, n, n * n);
      first = last;
    }
    B::template for_each_point<T>(
        batch, jacobian.points(), 0,
        WhitenKernel<T>{jacobian.ref(), device_sides_.data(), inverses_.data(), columns_of(product_.factors())});
  }

  /// J P
  const Factored<T, B>& product() const { return product_; }
  const std::vector<FactorSide>& sides() const { return sides_; }
  const Tensor<T, B>& inverses() const { return inverses_; }

 private:
  std::vector<FactorSide> sides_;
  Buffer<FactorSide, B> device_sides_;
  Tensor<T, B> inverses_;
  Factored<T, B> product_;
};

}  // namespace heap::detail
