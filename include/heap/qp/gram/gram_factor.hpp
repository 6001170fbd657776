#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

namespace heap::detail {

/// J Jᵀ = Σ_blocks (inputs inputsᵀ) ∘ (deltas deltasᵀ), a panel of rows against the points of `V`.
template <Real T>
struct GramKernel {
  FactoredRef<T> jacobian;
  T* gram;
  Index pitch;
  bool upper_only;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    // Long and short panels of the triangle alternate, so that threads get equal shares.
    const Index panels = jacobian.points / point_group;
    const Index top = (member % 2 == 0 ? member / 2 : panels - 1 - member / 2) * point_group;
    if (upper_only && point < top) return;
    if constexpr (V::registers == 2) {
      if (upper_only && point < top + point_group) {  // the diagonal, where the last rows need only the right half
        using Half = Lanes<T, V::width, 1>;
        const Index middle = point + Half::size;
        fill(top, middle - top, point, scratch);
        return fill(middle, Half::size, middle, Rows<Half>{scratch.data, Half::size});
      }
    }
    fill(top, point_group, point, scratch);
  }

  template <LaneType V>
  HEAP_HD void fill(Index top, Index height, Index point, Rows<V> scratch) const {
    const Rows<V> total = scratch.from(2 * point_group);
    // The tile's place may be in another core's cache, and is on its way while the products are formed.
    for (Index j = 0; V::size > 1 && j < height; ++j) prefetch<V, true>(gram + (top + j) * pitch + point);
    for (int b = 0; b < jacobian.block_count; ++b) {
      const FactorBlock block = jacobian.blocks[b];
      const auto products = [&](Rows<V> out, int row, int count) {
        const T* rows = jacobian.row(0, row);
        dense_into<V>(out, {rows + top, jacobian.pitch, 1}, count, height, {rows + point, jacobian.pitch});
      };
      products(scratch, block.input_row, block.inputs);
      products(scratch.from(point_group), block.delta_row, block.deltas);
      const Rows<V> out = b + 1 < jacobian.block_count ? total : Rows<V>{gram + top * pitch + point, pitch};
      HEAP_ROLLED
      for (Index j = 0; j < height; ++j) {
        out.set(j, scratch[j] * scratch[point_group + j] + (b > 0 ? total[j] : 0));
      }
    }
  }
};

/// The columns of Mᵀ at the points of `V`, written out.
template <Real T>
struct ExpandKernel {
  FactoredRef<T> jacobian;
  const T* mix;
  Index slabs;
  T* expanded;
  Index pitch;

  template <LaneType V>
  HEAP_HD void operator()(Index group, Index point, Rows<V> /*scratch*/) const {
    const Index slab_size = jacobian.points / slabs;
    const Rows<V> out{expanded + group * slab_size + point, pitch};
    for (Index slab = 0; slab < slabs; ++slab) {
      const ConstRows<V> factors{jacobian.row(0, 0) + slab * slab_size + point, jacobian.pitch};
      for (int b = 0; b < jacobian.block_count; ++b) {
        const FactorBlock block = jacobian.blocks[b];
        for (int i = 0; i < block.inputs; ++i) {
          const V input = factors[block.input_row + i] * mix[group * slabs + slab];
          for (int j = 0; j < block.deltas; ++j) {
            const Index row = block.offset + i * block.deltas + j;
            out.set(row, input * factors[block.delta_row + j] + (slab > 0 ? out[row] : 0));
          }
        }
      }
    }
  }
};

/// Regularised least squares, min ‖M v − y‖² + damping ‖v − anchor‖², for many y from one Cholesky factor. The rows of
/// M come in groups, each a combination `mix` [groups, slabs] of the slabs of one Jacobian. It factorises M Mᵀ or MᵀM,
/// whichever is smaller.
template <Real T, Backend B>
class GramFactor {
 public:
  /// Vectors of rows are [1, groups, slab size], and vectors of parameters [1, 1, parameters].
  HEAP_DIRECTS GramFactor(const Factored<T, B>& jacobian, Index slabs, std::span<const double> mix)
      : jacobian_(&jacobian),
        mix_(to_tensor<T, B>({std::ssize(mix) / slabs, slabs}, mix)),
        mixed_(mix.size() > 1),
        row_shape_{1, mix_.shape()[0], jacobian.points() / slabs},
        // Mixing needs the Gram matrix of all slabs first, which a long stencil makes the larger.
        in_sample_space_(row_shape_.size() <= jacobian.parameters() && jacobian.points() <= 3 * jacobian.parameters()),
        size_(checked_size()),
        matrix_(Shape{size_, pitch_for(size_)}),
        vector_(Shape{1, 1, size_}),
        image_(Shape{1, slabs, row_shape_[2]}),
        damping_(Shape{1}) {
    require(jacobian.batch() == 1, "the Gram solver takes one problem at a time, got ", jacobian.batch());
    if (!in_sample_space_) expanded_ = Tensor<T, B>(Shape{size_, pitch_for(row_shape_.size())});
    if (in_sample_space_ && mixed_) {
      slab_gram_ = Tensor<T, B>(Shape{jacobian.points(), jacobian.points()});
      half_mixed_ = Tensor<T, B>(Shape{size_, jacobian.points()});
    }
  }

  const Shape& row_shape() const { return row_shape_; }
  bool in_sample_space() const { return in_sample_space_; }

  /// Factorises for the Jacobian's present values, with a damping of `regularisation` times the trace. It is
  /// raised where it would drown in the rounding of the matrix, which in `float` might then have no factor.
  void factorise(double regularisation) {
    const double rounding = std::numeric_limits<T>::epsilon() / std::sqrt(static_cast<double>(size_));
    regularisation = std::max(regularisation, 10 * rounding);
    const Index pitch = matrix_.shape()[1];
    in_sample_space_ ? form_sample_gram() : form_parameter_gram();
    const View<T, B> diagonal(matrix_.data(), Shape{size_}, Coord{{0, 0, 0, pitch + 1}});
    sum_into(damping_.view(), diagonal * regularisation + std::numeric_limits<T>::min());
    diagonal += damping_;
    B::cholesky(matrix_.data(), size_, pitch);
  }

  /// With a zero anchor.
  void solve(ConstView<T, B> y, const View<T, B>& v) {
    back_substitute(y);
    in_sample_space_ ? apply_transposed(vector_.view().reshaped(row_shape_), v) : v.assign(parameters());
  }

  /// `fitted` = M v for the same v. In sample space that takes no product with M.
  void project(ConstView<T, B> y, const View<T, B>& fitted) {
    back_substitute(y);
    in_sample_space_ ? fitted.assign(y - damping_ * vector_.view().reshaped(row_shape_)) : apply(parameters(), fitted);
  }

  /// rows = M v
  void apply(ConstView<T, B> v, const View<T, B>& rows) {
    multiply(*jacobian_, v, flat(mixed_ ? image_.view() : rows));
    if (mixed_) matmul_into(rows, mix_, image_);
  }

 private:
  Index checked_size() const {
    const Index size = in_sample_space_ ? row_shape_.size() : padded(jacobian_->parameters());
    const Index numbers = in_sample_space_ ? square(jacobian_->points()) : size * std::max(size, row_shape_.size());
    require(numbers <= Index{1} << 29, "the Gram solver would need a matrix of ", numbers,
            " numbers; lower points or widths, or use fewer constraints");
    return size;
  }

  template <class U>
  static View<U, B> flat(const View<U, B>& rows) {
    return rows.reshaped({1, 1, rows.size()});
  }

  View<T, B> parameters() { return vector_.view().slice(2, 0, jacobian_->parameters()); }

  void apply_transposed(ConstView<T, B> rows, const View<T, B>& v) {
    if (mixed_) matmul_into(image_.view(), mix_.view().transposed(), rows);
    multiply_transposed(*jacobian_, flat(mixed_ ? std::as_const(image_).view() : rows), v);
  }

  void back_substitute(ConstView<T, B> y) {
    in_sample_space_ ? vector_.view().assign(flat(y)) : apply_transposed(y, parameters());
    B::cholesky_solve(matrix_.data(), size_, matrix_.shape()[1], vector_.data());
  }

  void form_sample_gram() {
    const Index points = jacobian_->points();
    Tensor<T, B>& gram = mixed_ ? slab_gram_ : matrix_;
    B::template for_each_point<T>(points / point_group, points, 3 * point_group,
                                  GramKernel<T>{jacobian_->ref(), gram.data(), gram.shape()[1], !mixed_});
    if (!mixed_) return;
    const Index groups = row_shape_[1];
    const Index slab_size = row_shape_[2];
    const Index slabs = points / slab_size;
    matmul_into(half_mixed_.view().reshaped({groups, slab_size * points}), mix_,
                slab_gram_.view().reshaped({slabs, slab_size * points}));
    matmul_into(matrix_.view().slice(1, 0, size_).split(1, groups, slab_size), mix_,
                half_mixed_.view().split(1, slabs, slab_size));
  }

  void form_parameter_gram() {
    B::template for_each_point<T>(
        row_shape_[1], row_shape_[2], 0,
        ExpandKernel<T>{jacobian_->ref(), mix_.data(), mix_.shape()[1], expanded_.data(), expanded_.shape()[1]});
    const View<T, B> transposed = expanded_.view().slice(1, 0, row_shape_.size());
    // Only the upper triangle is read, so it is formed in a few panels of rows.
    const Index panel = std::max<Index>(padded(size_ / 8), 128);
    for (Index top = 0; top < size_; top += panel) {
      const Index height = std::min(panel, size_ - top);
      matmul_into(matrix_.view().slice(0, top, height).slice(1, top, size_ - top), transposed.slice(0, top, height),
                  transposed.slice(0, top, size_ - top).transposed());
    }
  }

  const Factored<T, B>* jacobian_;
  Tensor<T, B> mix_;
  bool mixed_;
  Shape row_shape_;
  bool in_sample_space_;
  Index size_;
  Tensor<T, B> matrix_;
  Tensor<T, B> vector_;
  Tensor<T, B> image_;
  Tensor<T, B> damping_;
  Tensor<T, B> expanded_;
  Tensor<T, B> slab_gram_;
  Tensor<T, B> half_mixed_;
};

}  // namespace heap::detail
