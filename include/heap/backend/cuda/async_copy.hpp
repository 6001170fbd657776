#pragma once

#include <cuda_pipeline_primitives.h>
#include <heap/backend/cuda/launch.hpp>

/// Copies from device to shared memory that go on while their thread computes. On sm_75 they are ordinary ones.
namespace heap::detail {

/// Both addresses must be aligned like a `Pack<T, Count>`.
template <int Count, Real T>
__device__ void begin_copy(T* to, const T* from) {
  constexpr int piece = at_most(Count, 16 / sizeof(T));
  HEAP_UNROLL
  for (int first = 0; first < Count; first += piece)
    __pipeline_memcpy_async(to + first, from + first, piece * sizeof(T));
}

/// Waits for this thread's copies. Other threads see them after the next barrier.
__device__ inline void end_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

}  // namespace heap::detail
