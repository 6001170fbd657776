#pragma once

#include <heap/backend/cuda/status.hpp>

namespace heap::any_width {

/// The stream of the host thread that makes it. It does not block: while a blocking stream such as
/// `cudaStreamPerThread` is being captured, no thread of the program may use the legacy stream.
class ThreadStream {
 public:
  ThreadStream() { HEAP_CUDA_CHECK(cudaStreamCreateWithFlags(&of_this_thread(), cudaStreamNonBlocking)); }
  ThreadStream(const ThreadStream&) = delete;
  ThreadStream& operator=(const ThreadStream&) = delete;
  ~ThreadStream() {
    DestroyHandle<cudaStreamDestroy>{}(of_this_thread());
    of_this_thread() = cudaStreamPerThread;
  }

  /// A thread that has none has queued no work, and any stream serves it for releasing memory.
  static cudaStream_t current() { return of_this_thread(); }

 private:
  static cudaStream_t& of_this_thread() {
    thread_local cudaStream_t stream = cudaStreamPerThread;
    return stream;
  }
};

/// Needs no context, so a tensor may outlive the thread that made it.
inline cudaError_t free_on_card(void* memory) { return cudaFreeAsync(memory, ThreadStream::current()); }

}  // namespace heap::any_width
