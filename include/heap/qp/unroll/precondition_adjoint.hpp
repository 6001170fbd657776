#pragma once

#include <heap/qp/jacobian/qp_gradient.hpp>
#include <heap/qp/unroll/precondition.hpp>

#include <algorithm>
#include <vector>

/// One side F of a block becomes G = H F, where H inverts M + λ tr(M) / n · I and M = F₀ F₀ᵀ / count over the residual
/// points. Backwards, with U = H Ḡ and A = −U Gᵀ:
///
///     F̄ += U,     F̄₀ += (A + Aᵀ + 2 λ tr(A) / n · I) F₀ / count.
namespace heap::detail {

/// Replaces Ḡ by U.
template <Real T>
struct WhitenAdjointKernel {
  const FactorSide* sides;
  int side_count;
  const T* inverses;
  Columns<T> whitened;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    for (int s = 0; s < side_count; ++s) {
      const FactorSide side = sides[s];
      const Rows<V> rows{whitened(member, side.to_row) + point, whitened.column_stride};
      dense_into<V>(scratch, {inverses + side.matrix(member), 1, side.size}, side.size, side.size, read_only(rows));
      for (Index i = 0; i < side.size; ++i) rows.set(i, scratch[i]);
    }
  }
};

/// Turns A into the matrix that multiplies F₀.
template <Real T>
struct DampAdjointKernel {
  const FactorSide* sides;
  Index batch;
  T* moments;

  HEAP_HD void operator()(Index flat) const {
    const FactorSide side = sides[flat / batch];
    const Index n = side.size;
    T* matrix = moments + side.matrix(flat % batch);
    T trace = 0;
    for (Index i = 0; i < n; ++i) trace += matrix[i * (n + 1)];
    for (Index i = 0; i < n; ++i) {
      matrix[i * (n + 1)] += static_cast<T>(side.damping) * trace / static_cast<T>(n);
      for (Index j = i; j < n; ++j) matrix[j * n + i] = matrix[i * n + j] += matrix[j * n + i];
    }
  }
};

template <Real T>
struct MomentAdjointKernel {
  FactoredRef<T> jacobian;
  Index count;
  const FactorSide* sides;
  int side_count;
  const T* moments;
  Columns<T> whitened;
  Columns<T> out;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const V sampled = V::generate([&](int lane) { return point + lane < count ? 1 : 0; });
    for (int s = 0; s < side_count; ++s) {
      const FactorSide side = sides[s];
      const Rows<V> sums{out(member, side.from_row) + point, out.column_stride};
      for (Index i = 0; i < side.size; ++i) sums.add(i, V::load(whitened(member, side.to_row + i) + point));
      if (point >= count) continue;
      dense_into<V>(scratch, {moments + side.matrix(member), side.size, 1}, side.size, side.size,
                    {jacobian.row(member, side.from_row) + point, jacobian.pitch});
      for (Index i = 0; i < side.size; ++i) sums.add(i, scratch[i] * sampled);
    }
  }
};

/// Takes a gradient with respect to the factors of J P back to those of J, through P as well.
template <Real T, Backend B>
class PreconditionerAdjoint {
 public:
  PreconditionerAdjoint(const Preconditioner<T, B>& forward, int fixed_blocks)
      : product_(forward.product(), fixed_blocks), moments_(forward.inverses().shape()) {
    const std::vector<FactorBlock>& blocks = forward.product().blocks();
    for (const FactorSide& side : forward.sides()) {
      const auto is_its_input = [&](const FactorBlock& block) { return block.input_row == side.to_row; };
      if (std::none_of(blocks.begin(), blocks.begin() + fixed_blocks, is_its_input)) sides_.push_back(side);
    }
    device_sides_ = Buffer<FactorSide, B>(std::span<const FactorSide>(sides_));
  }

  /// Where the gradient with respect to J P is gathered.
  FactorGradient<T, B>& product() { return product_; }

  /// Adds to `out`, and uses up `product()`. The other arguments are those of the preconditioner's last update.
  void run(const Preconditioner<T, B>& forward, const Factored<T, B>& jacobian, Index count,
           FactorGradient<T, B>& out) {
    const Index batch = jacobian.batch();
    const Index scratch = longest_side(jacobian.blocks());
    const auto side_count = static_cast<int>(sides_.size());
    const View<T, B> whitened = product_.sums.factors();
    B::template for_each_point<T>(
        batch, jacobian.points(), scratch,
        WhitenAdjointKernel<T>{device_sides_.data(), side_count, forward.inverses().data(), columns_of(whitened)});
    for (const FactorSide& side : sides_) {
      matmul_into(View<T, B>(moments_.data() + side.offset, Shape{batch, side.size, side.size}),
                  whitened.slice(1, side.to_row, side.size),
                  forward.product().factors().slice(1, side.to_row, side.size).transposed(),
                  -1 / static_cast<T>(count));
    }
    B::for_each(side_count * batch, DampAdjointKernel<T>{device_sides_.data(), batch, moments_.data()});
    B::template for_each_point<T>(
        batch, jacobian.points(), scratch,
        MomentAdjointKernel<T>{jacobian.ref(), count, device_sides_.data(), side_count, moments_.data(),
                               columns_of(whitened), columns_of(out.sums.factors())});
  }

 private:
  FactorGradient<T, B> product_;
  Tensor<T, B> moments_;
  std::vector<FactorSide> sides_;  // those that are not constant
  Buffer<FactorSide, B> device_sides_;
};

}  // namespace heap::detail
