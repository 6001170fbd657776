#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cuda/context.hpp>
#include <heap/backend/cuda/factorise.hpp>
#include <heap/backend/cuda/gemm.hpp>
#include <heap/backend/cuda/obstacle.hpp>
#include <heap/backend/cuda/points.hpp>
#include <heap/backend/cuda/reduce.hpp>
#include <heap/backend/cuda/replay.hpp>
#include <heap/backend/cuda/transform.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace heap {

/// The GPU backend: a thread for each point or element. The `Backend` concept documents the members. Each host thread
/// queues on a stream of its own, so call `synchronize` before handing a tensor to another thread.
struct Cuda {
  static constexpr std::string_view name = "cuda";

  /// Whether there is a driver, and a card that this build can run on. If not, work on the card throws `RunError`.
  static bool available() { return obstacle().empty(); }
  /// Why `available()` is false, in words for the user; empty if it is true.
  static std::string obstacle() { return detail::cuda_obstacle(); }

  /// This thread's stream, for kernels of your own. It is not ordered with the default streams.
  static cudaStream_t stream() { return detail::CudaContext::current().stream(); }

  /// Lets this thread's `float` products run on tensor cores, which round each operand to 11 significant bits. A sum
  /// of products is then off by at most 2^-10 of the sum of their sizes, beyond the usual rounding. Off by default.
  static void use_tf32(bool enabled) { detail::CudaContext::current().set_tf32(enabled); }

  /// The most memory that this thread has held on the card, workspaces included.
  static std::size_t peak_bytes() { return detail::CudaContext::current().peak_bytes(); }

  static void* allocate(std::size_t bytes) {
    detail::require_usable_card();
    return detail::CudaContext::current().allocate(bytes);
  }
  static void release(void* memory) noexcept { detail::DestroyHandle<detail::free_on_card>{}(memory); }

  static void upload(void* to, const void* from, std::size_t bytes) {
    detail::CudaContext::current().upload(to, from, bytes);
  }

  static void download(void* to, const void* from, std::size_t bytes) {
    detail::CudaContext::current().forbid_in_capture("download");
    HEAP_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()));
    synchronize();
  }

  static void synchronize() {
    detail::CudaContext::current().forbid_in_capture("wait for the device");
    HEAP_CUDA_CHECK(cudaStreamSynchronize(stream()));
  }

  template <class Kernel>
  static void for_each(Index count, const Kernel& kernel) {
    detail::launch_each(count, kernel);
  }

  template <Real T, class Kernel>
  static void for_each_element(const detail::Coord& extents, const Kernel& kernel) {
    detail::launch_each(extents.volume(), detail::ElementKernel<T, Kernel>{kernel, extents});
  }

  template <Real T, class Kernel>
  static void for_each_point(Index batch, Index points, Index scratch_rows, const Kernel& kernel) {
    detail::launch_points<T>(batch, points, scratch_rows, kernel);
  }

  template <Real T, class Source, class Fold, class Sink>
  static void reduce(const detail::Coord& kept, const detail::Coord& folded, const Source& source, Fold /*fold*/,
                     const Sink& sink) {
    detail::launch_reduce<T, Fold>(kept, folded, source, sink);
  }

  /// `Sink` is the type that `reduce` is called with, so that both share one kernel.
  template <Real T, class Fold, class Sink, class Source>
  static T reduce_to_host(const detail::Coord& extents, const Source& source) {
    return detail::reduce_to_host<T, Fold, Sink>(extents, source);
  }

  template <Real T>
  static void gemm(const detail::Gemm<T>& product) {
    detail::cuda_gemm(product);
  }

  template <Real T>
  static void cholesky(T* matrix, Index n, Index pitch) {
    detail::cuda_cholesky(matrix, n, pitch);
  }

  template <Real T>
  static void cholesky_solve(const T* factor, Index n, Index pitch, T* vector) {
    detail::cuda_cholesky_solve(factor, n, pitch, vector);
  }

  template <Real T>
  static void invert_positive(T* matrices, Index count, Index n, Index stride) {
    detail::cuda_invert_positive(matrices, count, n, stride);
  }

  using Replay = detail::GraphReplay;
};

}  // namespace heap
