#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

// Column-major reference code that refuses what the manuals of cuBLAS and cuSOLVER call an invalid value.

struct EmulatedHandle {
  cudaStream_t stream = cudaStreamLegacy;
  bool has_workspace = false;
};

using namespace heap::emulation;

template <class T>
struct Matrices {
  T* data;
  std::ptrdiff_t leading;
  std::ptrdiff_t stride = 0;
  cublasOperation_t operation = CUBLAS_OP_N;

  T& operator()(int row, int column, int member = 0) const {
    return data[member * stride + (operation == CUBLAS_OP_N ? row + column * leading : column + row * leading)];
  }

  bool holds(int rows, int columns) const {
    return on_device(data) && leading >= std::max(1, operation == CUBLAS_OP_N ? rows : columns);
  }
};

namespace {

/// A call on another stream would overtake the library's kernels, and one without a workspace allocates in a graph.
bool may_queue(cublasHandle_t handle) {
  counts().launches += capturing() ? 0 : 1;
  return launch_status(handle->stream) == cudaSuccess && (handle->has_workspace || !capturing());
}

struct Product {
  int m, n, k, batch;
  bool tf32;
};

template <class T>
cublasStatus_t gemm(Product size, T alpha, Matrices<const T> a, Matrices<const T> b, T beta, Matrices<T> c) {
  if (std::min({size.m, size.n, size.k, size.batch}) < 0 || !a.holds(size.m, size.k) || !b.holds(size.k, size.n) ||
      !c.holds(size.m, size.n) || (size.batch > 1 && c.stride == 0)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  enqueue([=] {
    const auto operand = [&](T value) { return size.tf32 ? T{round_to_tf32(static_cast<float>(value))} : value; };
    for (int member = 0; member < size.batch; ++member) {
      for (int entry = 0; entry < size.m * size.n; ++entry) {
        const int i = entry % size.m;
        const int j = entry / size.m;
        T total = 0;
        for (int p = 0; p < size.k; ++p) total += operand(a(i, p, member)) * operand(b(p, j, member));
        c(i, j, member) = alpha * total + (beta == 0 ? 0 : beta * c(i, j, member));
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "not supported";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (capturing()) return CUBLAS_STATUS_NOT_SUPPORTED;
  *handle = new EmulatedHandle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  spoil_captures();
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t /*bytes*/) {
  handle->has_workspace = on_device(workspace) && reinterpret_cast<std::size_t>(workspace) % 256 == 0;
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                          int m, int n, int k, const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, long long a_stride, const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int batch, cublasComputeType_t compute,
                                          cublasGemmAlgo_t /*algorithm*/) {
  const cudaDataType type = compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F;
  if (!may_queue(handle) || a_type != type || b_type != type || c_type != type) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto in = [&]<class T>(T /*type*/) {
    return gemm<T>({m, n, k, batch, compute == CUBLAS_COMPUTE_32F_FAST_TF32}, *static_cast<const T*>(alpha),
                   {static_cast<const T*>(a), lda, a_stride, transa}, {static_cast<const T*>(b), ldb, b_stride, transb},
                   *static_cast<const T*>(beta), {static_cast<T*>(c), ldc, c_stride});
  };
  return type == CUDA_R_64F ? in(0.0) : in(0.0F);
}

template <class T>
cublasStatus_t emulated_trsv(cublasHandle_t handle, cublasFillMode_t /*fill*/, cublasOperation_t trans,
                             cublasDiagType_t /*diagonal*/, int n, const T* a, int lda, T* x, int incx) {
  const Matrices<const T> matrix{a, lda, 0, trans};
  if (!may_queue(handle) || incx != 1) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (n < 0 || !matrix.holds(n, n) || !on_device(x)) return CUBLAS_STATUS_INVALID_VALUE;
  enqueue([=] {
    const auto index = [&](int step) { return trans == CUBLAS_OP_N ? step : n - 1 - step; };
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < i; ++j) x[index(i)] -= matrix(index(i), index(j)) * x[index(j)];
      x[index(i)] /= matrix(index(i), index(i));
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return cublasCreate(handle) == CUBLAS_STATUS_SUCCESS ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t emulated_potrf_size(cusolverDnHandle_t /*handle*/, cublasFillMode_t /*fill*/, int n, T* a, int lda,
                                     int* length) {
  *length = n + 1;
  return n >= 0 && Matrices<T>{a, lda}.holds(n, n) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

/// Like the real one, it stops at a pivot that is not positive and leaves finite numbers behind.
template <class T>
cusolverStatus_t emulated_potrf(cusolverDnHandle_t handle, cublasFillMode_t /*fill*/, int n, T* a, int lda, T* work,
                                int length, int* info) {
  const Matrices<T> l{a, lda};
  if (!may_queue(handle)) return CUSOLVER_STATUS_EXECUTION_FAILED;
  if (n < 0 || !l.holds(n, n) || length <= n || !on_device(work) || !on_device(info)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  enqueue([=] {
    *info = 0;
    std::fill_n(work, length, std::numeric_limits<T>::quiet_NaN());
    for (int j = 0; j < n; ++j) {
      for (int p = 0; p < j; ++p) {
        for (int i = j; i < n; ++i) l(i, j) -= l(i, p) * l(j, p);
      }
      if (!(l(j, j) > 0)) {
        *info = j + 1;
        return;
      }
      const T root = std::sqrt(l(j, j));
      for (int i = j; i < n; ++i) l(i, j) /= root;
    }
  });
  return CUSOLVER_STATUS_SUCCESS;
}

#define INSTANTIATE(T)                                              \
  template decltype(emulated_trsv<T>) emulated_trsv<T>;             \
  template decltype(emulated_potrf_size<T>) emulated_potrf_size<T>; \
  template decltype(emulated_potrf<T>) emulated_potrf<T>;
INSTANTIATE(float)
INSTANTIATE(double)
