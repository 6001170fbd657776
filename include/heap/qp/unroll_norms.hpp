#pragma once

#include <heap/qp/products.hpp>
#include <heap/qp/unroll_controls.hpp>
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
      : iterations_(iterations),
        image_(Shape{like.batch(), like.slabs() == 1 ? 1 : 2, like.jacobian.points()}),
        first_(image_.shape()),
        vector_(image_.shape().with(2, like.parameters())),
        squares_(image_.shape().with(2, 1)),
        norms_(Shape{like.batch(), 2}) {
    // A network's leading direction is nearly constant over the points; the noise covers every other case.
    const Tensor<T, B> noise = random_normal<T, B>({like.jacobian.points()}, 1);
    first_.view().assign(1 + noise);
  }

  /// `pulling` is J P for the norms in the metric of a preconditioner P, and otherwise J.
  void update(const SampledQp<T, B>& qp, const Factored<T, B>& pulling) {
    const NormaliseFinish<T> normalise{squares_.data(), image_.shape()[1], static_cast<T>(qp.count),
                                       columns_of(vector_.view())};
    squares_.view().assign(qp.count);
    for (Index i = 0; i < iterations_; ++i) {
      multiply_transposed_then(pulling, i == 0 ? first_ : image_, normalise);
      multiply(qp.jacobian, vector_, image_.view(), qp.slabs(), qp.constraints(),
               SelectRowsFinish<T>{rows_of(qp), columns_of(image_.view())});
      sum_into(squares_.view(), square(image_));
    }
    B::for_each(qp.batch(), FinishNormsKernel<T>{rows_of(qp), squares_.data(), norms_.data()});
  }

  /// [batch, 2]
  const Tensor<T, B>& norms() const { return norms_; }

 private:
  Index iterations_;
  Tensor<T, B> image_;
  Tensor<T, B> first_;
  Tensor<T, B> vector_;
  Tensor<T, B> squares_;
  Tensor<T, B> norms_;
};

}  // namespace heap::detail
