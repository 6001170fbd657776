#pragma once

#include <heap/backend/cuda/launch.hpp>
#include <heap/backend/cuda/transform.hpp>

#include <limits>

/// The upper triangle of a row-major matrix is the lower one of the column-major matrix at the same address, so the
/// libraries' L, with L Lᵀ the matrix, is the backend's Uᵀ.
namespace heap::detail {

template <Real T>
struct Routines;

template <>
struct Routines<float> {
  static constexpr auto potrf_buffer_size = cusolverDnSpotrf_bufferSize;
  static constexpr auto potrf = cusolverDnSpotrf;
  static constexpr auto trsv = cublasStrsv;
};

template <>
struct Routines<double> {
  static constexpr auto potrf_buffer_size = cusolverDnDpotrf_bufferSize;
  static constexpr auto potrf = cusolverDnDpotrf;
  static constexpr auto trsv = cublasDtrsv;
};

/// Turns cuSOLVER's report of a failure into NaN on the diagonal, on the card, so that nobody waits to read it.
template <Real T>
struct SpoilFailedFactor {
  const int* info;
  T* matrix;
  Index pitch;

  HEAP_HD void operator()(Index row) const {
    if (*info != 0) matrix[row * pitch + row] = std::numeric_limits<T>::quiet_NaN();
  }
};

template <Real T>
void cuda_cholesky(T* matrix, Index size, Index pitch) {
  CudaContext& context = CudaContext::current();
  const int n = narrow(size, "the matrix");
  const int leading = narrow(pitch, "the pitch");
  int length = 0;
  HEAP_CUDA_CHECK(
      Routines<T>::potrf_buffer_size(context.solver(), CUBLAS_FILL_MODE_LOWER, n, matrix, leading, &length));
  T* work = context.workspace<T>(Index{length} + 1);
  int* info = reinterpret_cast<int*>(work + length);
  HEAP_CUDA_CHECK(Routines<T>::potrf(context.solver(), CUBLAS_FILL_MODE_LOWER, n, matrix, leading, work, length, info));
  launch_each(size, SpoilFailedFactor<T>{info, matrix, pitch});
}

/// Two triangular solves by cuBLAS, which unlike cuSOLVER's `potrs` may be captured.
template <Real T>
void cuda_cholesky_solve(const T* factor, Index size, Index pitch, T* vector) {
  for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    HEAP_CUDA_CHECK(Routines<T>::trsv(CudaContext::current().blas(), CUBLAS_FILL_MODE_LOWER, operation,
                                      CUBLAS_DIAG_NON_UNIT, narrow(size, "the matrix"), factor,
                                      narrow(pitch, "the pitch"), vector, 1));
  }
}

/// Gauss-Jordan elimination with a block for each matrix, which is copied to shared memory if it fits.
template <Real T>
struct InvertKernel {
  static constexpr int threads = 256;
  static constexpr int resident = 1;

  T* matrices;
  Index stride;
  int n;
  bool in_shared;

  __device__ void operator()() const {
    T* home = matrices + block_index() * stride;
    T* pivot_row = shared_array<T>();
    T* pivot_column = pivot_row + n;
    T* matrix = in_shared ? pivot_column + n : home;
    if (in_shared) copy(matrix, home);
    for (int k = 0; k < n; ++k) {
      __syncthreads();  // the last elimination is complete
      for (int i = thread_index(); i < n; i += block_threads()) {
        pivot_row[i] = (i == k ? 1 : matrix[k * n + i]) / matrix[k * n + k];
        pivot_column[i] = matrix[i * n + k];
      }
      __syncthreads();  // the pivot's row and column are saved
      for (int i = thread_index() / warp_lanes; i < n; i += block_threads() / warp_lanes) {
        for (int j = thread_index() % warp_lanes; j < n; j += warp_lanes) {
          T& entry = matrix[i * n + j];
          entry = i == k ? pivot_row[j] : (j == k ? 0 : entry) - pivot_column[i] * pivot_row[j];
        }
      }
    }
    __syncthreads();  // the inverse is complete
    if (in_shared) copy(home, matrix);
  }

  __device__ void copy(T* to, const T* from) const {
    for (int i = thread_index(); i < n * n; i += block_threads()) to[i] = from[i];
  }
};

template <Real T>
void cuda_invert_positive(T* matrices, Index count, Index n, Index stride) {
  if (n == 0) return;
  const Index pivot_bytes = 2 * n * Index{sizeof(T)};
  const Index all_bytes = pivot_bytes + narrow(n * n, "the matrix") * Index{sizeof(T)};
  const bool in_shared = all_bytes <= CudaContext::current().shared_limit();
  const auto threads = static_cast<int>(at_most(n * warp_lanes, InvertKernel<T>::threads));
  launch({count, threads, in_shared ? all_bytes : pivot_bytes},
         InvertKernel<T>{matrices, stride, static_cast<int>(n), in_shared});
}

}  // namespace heap::detail
