#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cuda/launch.hpp>

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

namespace heap::detail {

/// `extents.unflatten(flat)` without the divisions by 1, as a card has no instruction that divides integers.
HEAP_INLINE Coord position_of(Index flat, const Coord& extents) {
  Coord position{};
  HEAP_UNROLL
  for (int axis = max_rank - 1; axis > 0; --axis) {
    if (extents[axis] == 1) continue;
    const Index above = flat < extents[axis] ? 0 : flat / extents[axis];
    position[axis] = flat - above * extents[axis];
    flat = above;
  }
  position[0] = flat;
  return position;
}

template <Real T, class Body>
struct ElementKernel {
  Body body;
  Coord extents;

  __device__ void operator()(Index flat) const { body.template at<Lane<T>>(position_of(flat, extents)); }
};

/// Thrust turns off nvcc's check on what it calls, and a host function would become a kernel that does nothing.
template <class Body>
struct OnCardOnly {
  Body body;

  __device__ void operator()(Index index) const { body(index); }
};

/// Gives Thrust's failures the type and the wording of the library's own.
template <class Call>
auto checked_thrust(const char* name, const Call& call) {
  CudaContext::current();  // says so if there is no card
  try {
    return call();
  } catch (const thrust::system_error& failure) {
    throw RunError(concat(name, " failed: ", failure.what()));
  }
}

/// One launch that neither allocates nor waits, so it can be captured.
template <class Body>
void launch_each(Index count, const Body& body) {
  checked_thrust("thrust::for_each_n", [&] {
    thrust::for_each_n(thrust::cuda::par_nosync.on(CudaContext::current().stream()),
                       thrust::counting_iterator<Index>(0), count, OnCardOnly<Body>{body});
  });
}

}  // namespace heap::detail
