#pragma once

#include <heap/backend/cuda/context.hpp>
#include <heap/core/config.hpp>

#include <algorithm>
#include <limits>
#include <type_traits>

// nvcc only warns when a `HEAP_HD` function calls one for the host alone, and leaves the call out of the kernel.
#if defined(__NVCC__)
#pragma nv_diag_error 20011, 20014
#endif

namespace heap::any_width {
/// The launch's shared memory. Each kernel lays it out for itself.
extern __shared__ __align__(32) unsigned char block_memory[];
}  // namespace heap::any_width

namespace heap::detail {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;
/// What a block gets on sm_75, the least of any card that heap runs on. A tile of fixed size must fit.
inline constexpr Index least_shared_bytes = 64 << 10;

template <class T>
__device__ inline T* shared_array() {
  return reinterpret_cast<T*>(block_memory);
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_threads() { return static_cast<int>(blockDim.x); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }

/// Plain `min`, which takes its arguments by value as device code needs for constants.
template <class I>
HEAP_HD constexpr I at_most(I value, std::type_identity_t<I> limit) {
  return value < limit ? value : limit;
}

/// For the arguments that CUDA and its libraries take as `int`.
inline int narrow(Index value, const char* name) {
  require(value <= std::numeric_limits<int>::max(), name, " is too large for the GPU: ", value);
  return static_cast<int>(value);
}

/// Every kernel is a struct that each thread calls. It states its largest block and how many of those must fit on a
/// multiprocessor, which caps its registers.
template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, Kernel::resident) run_blocks(const Kernel kernel) {
  kernel();
}

struct LaunchGrid {
  Index blocks;
  int threads;
  Index shared_bytes = 0;
};

template <class Kernel>
void launch(const LaunchGrid& grid, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel is copied to the card byte by byte");
  if (grid.blocks == 0) return;
  constexpr Index unasked_shared_bytes = 48 << 10;
  if (grid.shared_bytes > unasked_shared_bytes) {
    // Always the limit: the attribute is shared by all host threads, and by graphs captured earlier.
    const auto limit = static_cast<int>(CudaContext::current().shared_limit());
    HEAP_CUDA_CHECK(cudaFuncSetAttribute(run_blocks<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, limit));
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(narrow(grid.blocks, "the number of blocks"));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = CudaContext::current().stream();
  HEAP_CUDA_CHECK(cudaLaunchKernelEx(&config, run_blocks<Kernel>, kernel));
}

}  // namespace heap::detail
