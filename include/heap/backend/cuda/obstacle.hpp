#pragma once

#include <heap/backend/cuda/launch.hpp>

#include <string>

namespace heap::detail {

/// Never launched: the driver only says whether it has code for it.
struct ProbeKernel {
  static constexpr int threads = warp_lanes;
  static constexpr int resident = 1;

  __device__ void operator()() const {}
};

/// Why this build cannot run on the current card, or nothing if it can.
inline std::string cuda_obstacle() {
  if (std::string obstacle = driver_obstacle(); !obstacle.empty()) return obstacle;
  int device = 0;
  cudaDeviceProp card{};
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&card, device);
  if (status != cudaSuccess) return describe_status(status);

  const int architecture = 10 * card.major + card.minor;
  const std::string name = concat("the ", std::string(card.name), " (sm_", architecture, ")");
  if (card.sharedMemPerBlockOptin < least_shared_bytes)
    return name + " has less than 64 KiB of shared memory for a block";
  if (card.memoryPoolsSupported == 0) return name + " or its driver has no memory pools";
  cudaFuncAttributes attributes{};
  status = cudaFuncGetAttributes(&attributes, run_blocks<ProbeKernel>);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    forget_cuda_failure();
    return concat("this build has no code for ", name, "; build with -DCMAKE_CUDA_ARCHITECTURES=", architecture);
  }
  return status == cudaSuccess ? "" : concat(name, " cannot be used: ", describe_status(status));
}

/// Gives the reason before a thread's first launch would fail without one.
inline void require_usable_card() {
  thread_local bool usable = false;
  if (usable) return;
  if (const std::string obstacle = cuda_obstacle(); !obstacle.empty()) throw RunError("cannot use CUDA: " + obstacle);
  usable = true;
}

}  // namespace heap::detail
