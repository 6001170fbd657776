#pragma once

#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <numeric>

namespace thrust {

template <class T, class Fold>
T reduce(cuda::Policy policy, const T* begin, const T* end, T total, Fold fold) {
  heap::emulation::enqueue([&] { total = std::accumulate(begin, end, total, fold); });
  const cudaError_t status = cudaStreamSynchronize(policy.stream);
  if (status != cudaSuccess) throw system_error(cudaGetErrorString(status));
  return total;
}

}  // namespace thrust
