#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cuda/launch.hpp>

#include <algorithm>
#include <concepts>

namespace heap::detail {

/// How column-major cuBLAS reads the transpose of a `rows` by `columns` matrix. Contiguous rows are already that
/// transpose; contiguous columns need CUBLAS_OP_T. The leading dimension must reach the length of the contiguous axis
/// even when there is only one such line, whose stride is arbitrary.
struct BlasOperand {
  cublasOperation_t operation;
  int leading;

  template <class T>
  BlasOperand(const StridedMatrices<T>& matrix, Index rows, Index columns) {
    const bool by_rows = (matrix.column_stride == 1 || columns == 1) && (rows == 1 || matrix.row_stride >= columns);
    const Index lines = by_rows ? rows : columns;
    const Index length = std::max<Index>(by_rows ? columns : rows, 1);
    const Index stride = by_rows ? matrix.row_stride : matrix.column_stride;
    operation = by_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    leading = narrow(lines == 1 ? length : stride, "a matrix's stride");
  }
};

/// Row-major c = a b is column-major cᵀ = bᵀ aᵀ, so the operands swap places.
template <Real T>
void cuda_gemm(const Gemm<T>& product) {
  if (product.batch == 0 || product.rows == 0 || product.columns == 0) return;
  CudaContext& context = CudaContext::current();
  const BlasOperand a(product.a, product.rows, product.depth);
  const BlasOperand b(product.b, product.depth, product.columns);
  const BlasOperand c(product.c, product.rows, product.columns);
  constexpr cudaDataType type = std::same_as<T, float> ? CUDA_R_32F : CUDA_R_64F;
  const cublasComputeType_t single = context.tf32() ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  HEAP_CUDA_CHECK(cublasGemmStridedBatchedEx(
      context.blas(), b.operation, a.operation, narrow(product.columns, "columns"), narrow(product.rows, "rows"),
      narrow(product.depth, "depth"), &product.alpha, product.b.data, type, b.leading, product.b.batch_stride,
      product.a.data, type, a.leading, product.a.batch_stride, &product.beta, product.c.data, type, c.leading,
      product.c.batch_stride, narrow(product.batch, "batch"), std::same_as<T, float> ? single : CUBLAS_COMPUTE_64F,
      CUBLAS_GEMM_DEFAULT));
}

}  // namespace heap::detail
