#pragma once

#include <heap/core/config.hpp>
#include <heap/core/math.hpp>

#include <concepts>
#include <cstddef>
#include <limits>
#include <string_view>

namespace heap {
namespace detail {

inline constexpr int max_rank = 4;

/// A position in, or the extents of, a four-dimensional index space. The last axis is the fast one.
struct Coord {
  Index at[max_rank];

  HEAP_INLINE Index operator[](int axis) const { return at[axis]; }
  HEAP_INLINE Index& operator[](int axis) { return at[axis]; }
  HEAP_INLINE Index volume() const { return at[0] * at[1] * at[2] * at[3]; }
  HEAP_INLINE Index dot(const Coord& b) const { return at[0] * b[0] + at[1] * b[1] + at[2] * b[2] + at[3] * b[3]; }
  HEAP_INLINE Coord operator+(const Coord& b) const {
    return {{at[0] + b[0], at[1] + b[1], at[2] + b[2], at[3] + b[3]}};
  }

  /// The position of element `flat` within these extents.
  HEAP_INLINE Coord unflatten(Index flat) const {
    Coord position{};
    for (int axis = max_rank - 1; axis > 0; --axis) {
      position[axis] = flat % at[axis];
      flat /= at[axis];
    }
    position[0] = flat;
    return position;
  }
};

template <class T>
struct StridedMatrices {
  T* data;
  Index batch_stride;  // 0 shares one matrix among the batch
  Index row_stride;
  Index column_stride;
};

/// c = alpha a b + beta c for each of `batch` matrices. `c` has a column stride of 1, and `a` and `b` each have one
/// stride of 1. With beta = 0, `c` is not read.
template <Real T>
struct Gemm {
  Index batch;
  Index rows;
  Index columns;
  Index depth;
  StridedMatrices<const T> a;
  StridedMatrices<const T> b;
  StridedMatrices<T> c;
  T alpha;
  T beta;
};

struct SumFold {
  template <Real T>
  static constexpr T identity = 0;
  template <class V>
  HEAP_INLINE V operator()(const V& a, const V& b) const {
    return a + b;
  }
};

struct MaxFold {
  template <Real T>
  static constexpr T identity = -std::numeric_limits<T>::infinity();
  template <class V>
  HEAP_INLINE V operator()(const V& a, const V& b) const {
    return heap::max(a, b);
  }
};

}  // namespace detail

/// Where numbers live and kernels run: `Cpu` or `Cuda`. Work is queued in order, and only `download` and `synchronize`
/// wait for it. A kernel is a trivially copyable struct with `HEAP_HD` members; `V` is the backend's choice of lanes.
///
///   for_each(count, kernel)                     kernel(i)
///   for_each_element<T>(extents, kernel)        kernel.at<V>(coord), V running along the last axis
///   for_each_point<T>(batch, points, rows, k)   k(member, point, Rows<V> scratch); `points` is padded, and the scratch
///                                               has `rows` uninitialised rows
///   reduce<T>(kept, folded, source, fold, sink) sink.put(k, V) of the fold of source.load<V>(k + f) over all f
///   reduce_to_host<T, Fold, Sink>(extents, src) the fold of everything, which it waits for; `Cpu` needs none
///   gemm(Gemm<T>)
///   cholesky(matrix, n, pitch)                  the upper triangle of a row-major matrix becomes U, with UᵀU the
///                                               matrix; NaN if it is not positive definite. `n` is padded, and the
///                                               lower triangle is scratch.
///   cholesky_solve(factor, n, pitch, vector)    in place
///   invert_positive(matrices, count, n, stride) inverts small contiguous positive definite matrices in place
///   Replay                                      replay(step) runs `step`, which queues the same work on every call
template <class B>
concept Backend = requires(void* memory, std::size_t bytes, const detail::Gemm<float>& product) {
  { B::name } -> std::convertible_to<std::string_view>;
  { B::allocate(bytes) } -> std::same_as<void*>;
  B::release(memory);
  B::upload(memory, memory, bytes);
  B::download(memory, memory, bytes);
  B::synchronize();
  B::gemm(product);
  typename B::Replay;
};

}  // namespace heap
