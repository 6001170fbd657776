#pragma once

#include <cuda_runtime.h>

namespace thrust::cuda {

struct Policy {
  cudaStream_t stream = cudaStreamLegacy;

  static Policy on(cudaStream_t chosen) { return {chosen}; }
  template <class Allocator>
  Policy operator()(Allocator& /*allocator*/) const {
    return *this;
  }
};

inline constexpr Policy par, par_nosync;

}  // namespace thrust::cuda
