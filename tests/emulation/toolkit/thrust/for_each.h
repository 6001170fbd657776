#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

namespace thrust {

template <class Integer, class Body>
void for_each_n(cuda::Policy policy, counting_iterator<Integer> from, Integer count, const Body& body) {
  if (const cudaError_t status = heap::emulation::launch_status(policy.stream)) {
    throw system_error(cudaGetErrorString(status));
  }
  if (count == 0) return;
  constexpr unsigned threads = 32;
  heap::emulation::inspect_argument(body);
  heap::emulation::enqueue([=] {
    heap::emulation::run_grid((count + threads - 1) / threads, threads, 0, [&] {
      const Integer index = Integer{blockIdx.x} * threads + threadIdx.x;
      if (index < count) body(from.first + index);
    });
  });
}

}  // namespace thrust
