#pragma once

#include <heap/tensor/tensor.hpp>

#include <algorithm>
#include <type_traits>

namespace heap {
namespace detail {

/// The strides of a matrix or a batch of them, with the free stride of an axis of extent 1 chosen as BLAS expects.
template <class T, Backend B>
StridedMatrices<T> as_matrices(const View<T, B>& view) {
  const Coord& strides = view.memory().strides;
  StridedMatrices<T> matrices{view.data(), strides[1], strides[2], strides[3]};
  const Index rows = view.shape()[-2];
  const Index columns = view.shape()[-1];
  if (columns == 1) matrices.column_stride = 1;
  if (rows == 1) matrices.row_stride = matrices.column_stride == 1 ? std::max<Index>(columns, 1) : 1;
  return matrices;
}

inline Shape product_shape(const Shape& a, const Shape& b) {
  const auto is_matrices = [](const Shape& shape) { return shape.rank() == 2 || shape.rank() == 3; };
  require(is_matrices(a) && is_matrices(b) && a[-1] == b[-2], "matmul: the shapes ", a, " and ", b, " do not multiply");
  return broadcast(a.with(-1, 1), b.with(-2, 1));
}

}  // namespace detail

/// out = alpha a b + beta out, for matrices or batches of them; a single matrix is shared by the batch. Transposed and
/// sliced views multiply in place.
template <Real T, Backend B>
void matmul_into(const View<T, B>& out, ConstView<T, B> a, ConstView<T, B> b, std::type_identity_t<T> alpha = 1,
                 std::type_identity_t<T> beta = 0) {
  const Shape shape = detail::product_shape(a.shape(), b.shape());
  detail::require(shape == out.shape(), "matmul: out has the shape ", out.shape(), ", the product ", shape);
  if (out.size() == 0) return;
  if (a.shape()[-1] == 0) return beta == 0 ? out.assign(0) : out.assign(beta * out);

  const auto scattered = [](const View<const T, B>& view) {
    const auto matrices = detail::as_matrices(view);
    return matrices.row_stride != 1 && matrices.column_stride != 1;
  };
  if (scattered(a) || scattered(b)) {
    const Tensor<T, B> packed = scattered(a) ? a : b;
    return scattered(a) ? matmul_into(out, packed, b, alpha, beta) : matmul_into(out, a, packed, alpha, beta);
  }
  const detail::Footprint target(out.memory(), shape);
  if (detail::as_matrices(out).column_stride != 1 || target.overlaps({a.memory(), a.shape()}) ||
      target.overlaps({b.memory(), b.shape()})) {
    Tensor<T, B> copy = out;
    matmul_into(copy.view(), a, b, alpha, beta);
    return out.assign(copy);
  }
  B::gemm(detail::Gemm<T>{shape.extents()[1], shape[-2], shape[-1], a.shape()[-1], detail::as_matrices(a),
                          detail::as_matrices(b), detail::as_matrices(out), alpha, beta});
}

template <TensorLike A, TensorLike C>
auto matmul(const A& a, const C& b) {
  auto out =
      Tensor<detail::ScalarOf<A>, detail::DeviceOf<A>>::uninitialized(detail::product_shape(a.shape(), b.shape()));
  matmul_into(out.view(), a, b);
  return out;
}

}  // namespace heap
