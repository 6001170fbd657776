#pragma once

#include <heap/backend/cuda/launch.hpp>
#include <heap/backend/cuda/transform.hpp>

#include <thrust/reduce.h>

#include <algorithm>
#include <bit>

/// Reductions in a fixed order and without atomics, so a card gives the same bits on every run.
namespace heap::detail {

/// How a reduction is dealt out: each output's terms are cut into `splits` shares, and `lanes` neighbouring threads
/// fold one share. With more than one share, a second pass folds their partial results.
struct ReducePlan {
  Index outputs;
  Index terms;
  int lanes;
  Index splits;

  static int lanes_for(Index terms) { return std::bit_ceil<unsigned>(std::min<Index>(terms, warp_lanes)); }

  static ReducePlan choose(const Coord& kept, const Coord& folded) {
    constexpr Index busy_threads = 1024;
    constexpr Index least_terms = 32;  // for each thread; fewer would not pay for the second pass
    const Index terms = folded.volume();
    // Neighbouring threads read along the last axis, whether it is kept or folded.
    const int lanes = kept[3] > 1 ? 1 : lanes_for(terms);
    const Index wanted = ceil_div(CudaContext::current().multiprocessors() * busy_threads, kept.volume() * lanes);
    return {kept.volume(), terms, lanes, std::max<Index>(1, std::min(wanted, terms / (least_terms * lanes)))};
  }
};

template <Real T, class Source, class Fold, class Sink>
struct ReduceKernel {
  static constexpr int threads = 128;
  static constexpr int resident = 1;
  using V = Lane<T>;

  Source source;
  Sink sink;
  Coord kept;
  Coord folded;
  ReducePlan plan;
  const T* earlier;  // [terms, outputs]: the terms of a second pass
  T* partials;       // [splits, outputs]: where the results go instead of the sink

  __device__ void operator()() const {
    const Index group = (Index{block_index()} * threads + thread_index()) / plan.lanes;
    const int lane = thread_index() % plan.lanes;
    const Index output = group % plan.outputs;
    const Index split = group / plan.outputs;
    const Coord origin = position_of(output, kept);
    V total = Fold::template identity<T>;
    // The threads past the last share have no terms, but they must still reach the shuffles.
    const Index terms = split < plan.splits ? plan.terms : 0;
    for (Index term = split * plan.lanes + lane; term < terms; term += plan.splits * plan.lanes) {
      total = Fold{}(total, earlier != nullptr ? V::load(earlier + term * plan.outputs + output)
                                               : source.template load<V>(origin + position_of(term, folded)));
    }
    for (int distance = plan.lanes / 2; distance > 0; distance /= 2) {
      total = Fold{}(total, V(__shfl_xor_sync(whole_warp, total[0], distance)));
    }
    if (lane != 0 || split >= plan.splits) return;
    if (partials != nullptr) return total.store(partials + group);
    sink.put(origin, total);
  }

  void run() const { launch({ceil_div(plan.outputs * plan.splits * plan.lanes, threads), threads}, *this); }
};

template <Real T, class Fold, class Source, class Sink>
void launch_reduce(const Coord& kept, const Coord& folded, const Source& source, const Sink& sink) {
  if (kept.volume() == 0) return;
  using Kernel = ReduceKernel<T, Source, Fold, Sink>;
  const ReducePlan plan = ReducePlan::choose(kept, folded);
  T* partials = plan.splits > 1 ? CudaContext::current().workspace<T>(plan.splits * plan.outputs) : nullptr;
  Kernel{source, sink, kept, folded, plan, nullptr, partials}.run();
  if (partials == nullptr) return;
  const ReducePlan second{plan.outputs, plan.splits, ReducePlan::lanes_for(plan.splits), 1};
  Kernel{source, sink, kept, folded, second, partials, nullptr}.run();
}

/// Lends Thrust memory from the pool; its default would call `cudaMalloc` each time.
struct PoolAllocator {
  using value_type = char;

  static char* allocate(std::ptrdiff_t bytes) { return static_cast<char*>(CudaContext::current().allocate(bytes)); }
  static void deallocate(char* memory, std::size_t /*bytes*/) { DestroyHandle<free_on_card>{}(memory); }
};

/// The fold of everything, returned to the host. The expression is folded in shares as above and Thrust folds those,
/// so its slow-to-compile reduction is instantiated once and not for every expression.
template <Real T, class Fold, class Sink, class Source>
T reduce_to_host(const Coord& extents, const Source& source) {
  CudaContext& context = CudaContext::current();
  context.forbid_in_capture("wait for the device");
  constexpr Coord one{{1, 1, 1, 1}};
  const ReducePlan plan = ReducePlan::choose(one, extents);
  T* partials = context.workspace<T>(plan.splits);
  ReduceKernel<T, Source, Fold, Sink>{source, {}, one, extents, plan, nullptr, partials}.run();
  return checked_thrust("thrust::reduce", [&] {
    PoolAllocator pool;
    return thrust::reduce(thrust::cuda::par(pool).on(context.stream()), partials, partials + plan.splits,
                          T{Fold::template identity<T>}, Fold{});
  });
}

}  // namespace heap::detail
