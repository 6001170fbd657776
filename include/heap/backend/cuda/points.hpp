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

/// A thread for each point. A block stays within one member, so its threads share their weights in the first-level
/// cache.
template <Real T, class Body>
struct PointKernel {
  static constexpr int threads = 256;
  static constexpr int resident = 1;

  Body body;
  Index points;
  Index tiles;  // of one member
  Index tasks;
  BlockScratch<T> scratch;

  __device__ void operator()() const {
    for (Index task = block_index(); task < tasks; task += grid_blocks()) {
      const Index point = task % tiles * block_threads() + thread_index();
      if (point < points) body(task / tiles, point, scratch.column(block_threads()));
    }
  }
};

template <Real T, class Body>
void launch_points(Index batch, Index points, Index scratch_rows, const Body& body) {
  constexpr Index resident_threads = 2048;  // more blocks would only enlarge the workspace
  const Index multiprocessors = CudaContext::current().multiprocessors();
  int width = PointKernel<T, Body>::threads;
  // Narrower blocks spread a small batch over the card.
  while (width > warp_lanes && (width > points || batch * points < width * multiprocessors)) width /= 2;
  const Index tiles = ceil_div(points, width);
  const Index blocks = std::min(batch * tiles, multiprocessors * resident_threads / width);
  const auto scratch = BlockScratch<T>::plan(blocks, width, scratch_rows);
  launch({blocks, width, scratch.shared_bytes(width)},
         PointKernel<T, Body>{body, points, tiles, batch * tiles, scratch});
}

}  // namespace heap::detail
