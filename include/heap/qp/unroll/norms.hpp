#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/unroll/controls.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

namespace heap::detail {

/// Stores Jᵀ r / (count ‖r‖), which keeps the power iteration within the range of `float`.
template <Real T>
struct NormaliseFinish {
  const T* squares;
  Index columns;
  T count;
  Columns<T> out;

  HEAP_INLINE void operator()(Index member, Index column, Index parameter, T value) const {
    out(member, column)[parameter] = value / (count * heap::sqrt(squares[member * columns + column]) + T(1e-30));
  }
};

/// Keeps the residual points of column 0, which iterates on Q, and passes column 1 through the stencil and back.
template <Real T>
struct SelectRowsFinish {
  QpRows<T> qp;
  Columns<T> image;

  template <LaneType V>
  HEAP_INLINE void operator()(Index member, Index place, Rows<V> scratch) const {
    if (qp.slabs == 1) return;
    qp.reset(V::load(image(member, 0) + place), image(member, 0) + place);
    T* rows = image(member, 1) + place;
    for (Index c = 0; c < qp.constraints; ++c) scratch.set(c, qp.template apply<V>(c, rows));
    qp.reset(V(0), rows);
    for (Index c = 0; c < qp.constraints; ++c) qp.spread(c, scratch[c], rows);
  }
};

template <Real T>
struct FinishNormsKernel {
  QpRows<T> qp;
  const T* squares;
  T* norms;

  HEAP_INLINE void operator()(Index member) const {
    constexpr T margin = 1.1;  // power iteration underestimates
    constexpr T least = 1e-20;
    const bool one_slab = qp.slabs == 1;
    const T objective = margin * heap::sqrt(squares[one_slab ? member : 2 * member]) + least;
    T rows = 0;
    for (Index c = 0; c < qp.constraints; ++c) rows += square(qp.stencil(c, 0)) * objective;
    if (!one_slab) rows = margin * heap::sqrt(squares[2 * member + 1]);
    norms[2 * member] = objective;
    norms[2 * member + 1] = rows > 0 ? rows : objective;
  }
};

/// Estimates ‖Q‖ and ‖A‖² of each member by power iteration, on the device, with the rows of A divided by √count as
/// those of J are in Q. With one slab AᵀA is a multiple of Q, and one iteration serves both.
template <Real T, Backend B>
class NormEstimator {
 public:
  NormEstimator(const SampledQp<T, B>& like, Index iterations)
      : images_(Shape{iterations + 1, like.batch(), like.slabs() == 1 ? 1 : 2, like.jacobian.points()}),
        vectors_(images_.shape().with(0, iterations).with(3, like.parameters())),
        squares_(images_.shape().with(3, 1)),
        norms_(Shape{like.batch(), 2}) {
    // A network's leading direction is nearly constant over the points; the noise covers every other case.
    const Tensor<T, B> noise = random_normal<T, B>({like.jacobian.points()}, 1);
    images_[0].assign(1 + noise);
    squares_[0].assign(like.count);
  }

  /// `pulling` is J P for the norms in the metric of a preconditioner P, and otherwise J.
  void update(const SampledQp<T, B>& qp, const Factored<T, B>& pulling) {
    for (Index i = 0; i < iterations(); ++i) {
      multiply_transposed_then(pulling, images_[i], normaliser(i, qp.count, vectors_[i]));
      multiply(qp.jacobian, vectors_[i], images_[i + 1], qp.slabs(), qp.constraints(),
               SelectRowsFinish<T>{rows_of(qp), columns_of(images_[i + 1])});
      sum_into(squares_[i + 1], square(images_[i + 1]));
    }
    B::for_each(qp.batch(), FinishNormsKernel<T>{rows_of(qp), squares(iterations()).data(), norms_.data()});
  }

  /// [batch, 2]
  const Tensor<T, B>& norms() const { return norms_; }

  /// The last update, for its adjoint: iteration i turns image i into vector i, and that into image i + 1.
  Index iterations() const { return vectors_.shape()[0]; }
  View<const T, B> image(Index i) const { return images_[i]; }
  View<const T, B> vector(Index i) const { return vectors_[i]; }
  View<const T, B> squares(Index i) const { return squares_[i]; }
  NormaliseFinish<T> normaliser(Index i, Index count, const View<T, B>& out) const {
    return {squares(i).data(), images_.shape()[2], static_cast<T>(count), columns_of(out)};
  }

 private:
  Tensor<T, B> images_;
  Tensor<T, B> vectors_;
  Tensor<T, B> squares_;
  Tensor<T, B> norms_;
};

}  // namespace heap::detail
