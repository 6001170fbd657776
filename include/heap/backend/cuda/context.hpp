#pragma once

#include <heap/backend/cuda/staging.hpp>
#include <heap/backend/cuda/status.hpp>
#include <heap/backend/cuda/stream.hpp>
#include <heap/core/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace heap::any_width {

/// Why there is no card to run on, or nothing if there is one.
inline std::string driver_obstacle() {
  int cards = 0;
  const cudaError_t status = cudaGetDeviceCount(&cards);
  if (status == cudaSuccess) return cards > 0 ? "" : "no card is visible";
  const char* hint = status == cudaErrorInsufficientDriver ? "the NVIDIA driver is missing or too old: " : "";
  return hint + describe_status(status);
}

/// What one host thread keeps on the card. All its work goes to its own stream, on the device that was current at its
/// first use.
class CudaContext {
 public:
  static CudaContext& current() {
    thread_local CudaContext context;
    return context;
  }

  CudaContext(const CudaContext&) = delete;
  CudaContext& operator=(const CudaContext&) = delete;
  ~CudaContext() {
    if (cudaStreamSynchronize(stream()) != cudaSuccess) forget_cuda_failure();  // copies may be under way
  }

  cudaStream_t stream() const { return stream_->current(); }
  Index multiprocessors() const { return multiprocessors_; }
  /// The most shared memory that a block may ask for, in bytes.
  Index shared_limit() const { return shared_limit_; }

  /// Changes whenever a graph captured so far may hold a stale address or setting. No two threads share a value.
  std::uint64_t epoch() const { return epoch_; }
  bool capturing() const { return capturing_; }
  void set_capturing(bool capturing) { capturing_ = capturing; }
  /// Counts the calls that are safe on a stream but not in a graph.
  std::uint64_t uncapturable_calls() const { return uncapturable_calls_; }

  bool tf32() const { return tf32_; }
  void set_tf32(bool enabled) {
    if (enabled != tf32_) epoch_ = next_epoch();
    tf32_ = enabled;
  }

  void forbid_in_capture(const char* action) const {
    if (capturing_) throw RunError(detail::concat("a replayed step must not ", action));
  }

  /// In stream order, from a pool that keeps what is released: neither call waits for the card.
  void* allocate(std::size_t bytes) {
    forbid_in_capture("allocate");
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream());
    if (status == cudaErrorMemoryAllocation) report_exhaustion(bytes);
    check_status(status, "cudaMallocFromPoolAsync", __FILE__, __LINE__);
    return memory;
  }

  std::size_t peak_bytes() const {
    std::uint64_t bytes = 0;
    HEAP_CUDA_CHECK(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemHigh, &bytes));
    return bytes;
  }

  void upload(void* to, const void* from, std::size_t bytes) {
    forbid_in_capture("upload");
    staging_.upload(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }

  /// Memory for the launches of one operation. The next call takes it back.
  template <class T>
  T* workspace(Index count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > workspace_bytes_) {
      workspace_.reset(allocate(bytes));
      workspace_bytes_ = bytes;
      epoch_ = next_epoch();
    }
    return static_cast<T*>(workspace_.get());
  }

  cublasHandle_t blas() {
    if (!blas_) {
      // With memory of its own cuBLAS allocates nothing inside a graph. This size is its advice for Hopper.
      constexpr std::size_t bytes = std::size_t{32} << 20;
      blas_workspace_.reset(allocate(bytes));
      cublasHandle_t handle = nullptr;
      HEAP_CUDA_CHECK(cublasCreate(&handle));
      Owned<cublasHandle_t, cublasDestroy> owned(handle);
      HEAP_CUDA_CHECK(cublasSetStream(handle, stream()));  // first, as it resets the workspace
      HEAP_CUDA_CHECK(cublasSetWorkspace(handle, blas_workspace_.get(), bytes));
      blas_ = std::move(owned);
    }
    return blas_.get();
  }

  cusolverDnHandle_t solver() {
    ++uncapturable_calls_;
    if (!solver_) {
      cusolverDnHandle_t handle = nullptr;
      HEAP_CUDA_CHECK(cusolverDnCreate(&handle));
      Owned<cusolverDnHandle_t, cusolverDnDestroy> owned(handle);
      HEAP_CUDA_CHECK(cusolverDnSetStream(handle, stream()));
      solver_ = std::move(owned);
    }
    return solver_.get();
  }

 private:
  CudaContext() {
    const std::string obstacle = driver_obstacle();
    if (!obstacle.empty()) throw RunError(detail::concat("cannot use CUDA: ", obstacle));
    int device = 0;
    HEAP_CUDA_CHECK(cudaGetDevice(&device));
    stream_.emplace();
    HEAP_CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device));
    HEAP_CUDA_CHECK(cudaDeviceGetAttribute(&shared_limit_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));

    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t pool = nullptr;
    HEAP_CUDA_CHECK(cudaMemPoolCreate(&pool, &properties));
    pool_.reset(pool);
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    HEAP_CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  }

  static std::uint64_t next_epoch() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
  }

  [[noreturn]] static void report_exhaustion(std::size_t bytes) {
    forget_cuda_failure();
    std::size_t free = 0;
    std::size_t total = 0;
    HEAP_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    throw RunError(detail::concat("the GPU is out of memory: ", bytes >> 20, " MiB were asked for, and ", free >> 20,
                                  " of ", total >> 20, " MiB are free; use a smaller batch or fewer points"));
  }

  std::optional<ThreadStream> stream_;  // first, as the members below release their memory on it
  int multiprocessors_ = 0;
  int shared_limit_ = 0;
  std::uint64_t epoch_ = next_epoch();
  std::uint64_t uncapturable_calls_ = 0;
  bool capturing_ = false;
  bool tf32_ = false;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  Staging staging_;
  Owned<void*, free_on_card> workspace_;
  std::size_t workspace_bytes_ = 0;
  Owned<void*, free_on_card> blas_workspace_;
  Owned<cublasHandle_t, cublasDestroy> blas_;
  Owned<cusolverDnHandle_t, cusolverDnDestroy> solver_;
};

}  // namespace heap::any_width
