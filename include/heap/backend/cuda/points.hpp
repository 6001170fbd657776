#pragma once

#include <heap/backend/cuda/launch.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>

namespace heap::detail {

/// The scratch rows of a launch, with a column for each of `width` threads of a block.
template <Real T>
struct BlockScratch {
  T* workspace;  // null when the rows are in shared memory
  Index rows;

  /// Shared memory is faster, unless the rows crowd out the warps that would hide each other's latency.
  static BlockScratch plan(Index blocks, int width, Index rows) {
    CudaContext& context = CudaContext::current();
    constexpr Index busy_threads = 256;
    const Index resident = std::min(ceil_div(blocks, context.multiprocessors()), ceil_div(busy_threads, width));
    const bool fits = resident * width * rows * Index{sizeof(T)} <= context.shared_limit();
    return {fits ? nullptr : context.workspace<T>(blocks * width * rows), rows};
  }

  Index shared_bytes(int width) const { return workspace == nullptr ? width * rows * Index{sizeof(T)} : 0; }

  __device__ Rows<Lane<T>> column(int width) const {
    T* first = workspace == nullptr ? shared_array<T>() : workspace + block_index() * rows * width;
    return {first + thread_index(), width};
  }
};

/// How many full blocks must fit on a multiprocessor. A body that can do with fewer registers may ask for more than
/// one.
template <class Body>
constexpr int resident_blocks() {
  if constexpr (requires { Body::resident; }) return Body::resident;
  return 1;
}

/// A thread for each point. A block stays within one member, so its threads share their weights in the first-level
/// cache.
template <Real T, class Body>
struct PointKernel {
  static constexpr int threads = 256;
  static constexpr int resident = resident_blocks<Body>();

  Body body;
  Index points;
  int tiles;  // of one member
  int first_task;
  BlockScratch<T> scratch;

  // One task for each block: around a loop over tasks, nvcc keeps so many addresses that it runs out of registers.
  __device__ void operator()() const {
    const int task = first_task + block_index();
    const Index point = Index{task % tiles} * block_threads() + thread_index();
    if (point < points) body(Index{task / tiles}, point, scratch.column(block_threads()));
  }
};

template <Real T, class Body>
void launch_points(Index batch, Index points, Index scratch_rows, const Body& body) {
  constexpr Index resident_threads = 2048;
  const Index multiprocessors = CudaContext::current().multiprocessors();
  int width = PointKernel<T, Body>::threads;
  // Narrower blocks spread a small batch over the card.
  while (width > warp_lanes && (width > points || batch * points < width * multiprocessors)) width /= 2;
  const int tiles = narrow(ceil_div(points, width), "the number of points");
  const int tasks = narrow(batch * tiles, "the batch");
  // The workspace serves as many blocks as the card can hold, and further ones follow in another launch.
  const auto wave = static_cast<int>(at_most<Index>(tasks, multiprocessors * resident_threads / width));
  const auto scratch = BlockScratch<T>::plan(wave, width, scratch_rows);
  const int most = scratch.workspace == nullptr ? tasks : wave;
  for (int first = 0; first < tasks; first += most) {
    launch({at_most(tasks - first, most), width, scratch.shared_bytes(width)},
           PointKernel<T, Body>{body, points, tiles, first, scratch});
  }
}

}  // namespace heap::detail
