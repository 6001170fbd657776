#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#include <algorithm>

/// Runs a kernel over an index space, a packet at a time.
namespace heap::HEAP_SIMD::detail {

/// Moves to the next position of the first three axes.
inline void next_line(Coord& at, const Coord& extents) {
  for (int axis = 2; axis >= 0 && ++at[axis] == extents[axis]; --axis) at[axis] = 0;
}

/// Shares out an index space in pieces of the last axis, at most `chunk` long: call(body, first position, end).
HEAP_SHARED inline void for_each_line(const Coord& extents, Index chunk, Index work, const void* body,
                                      void (*call)(const void*, Coord, Index)) {
  const Coord tasks{{extents[0], extents[1], extents[2], ceil_div(extents[3], chunk)}};
  parallel_ranges(tasks.volume(), work, [&](Index begin, Index end) {
    Coord at = begin == 0 ? Coord{} : tasks.unflatten(begin);
    at[3] *= chunk;
    for (Index task = begin; task < end; ++task) {
      call(body, at, std::min(at[3] + chunk, extents[3]));
      at[3] += chunk;
      if (at[3] < extents[3]) continue;
      at[3] = 0;
      next_line(at, extents);
    }
  });
}

template <Real T, class Kernel>
void cpu_for_each_element(const Coord& extents, const Kernel& shared_kernel) {
  using V = HalfPacket<T>;
  for_each_line(extents, 4096, extents.volume() * 2, &shared_kernel, [](const void* erased, Coord at, Index last) {
    const Kernel kernel = *static_cast<const Kernel*>(erased);  // a local copy cannot alias what the kernel stores
    for (; at[3] + V::size <= last; at[3] += V::size) kernel.template at<V>(at);
    for (; at[3] < last; ++at[3]) kernel.template at<Lane<T>>(at);
  });
}

template <Real T, class Kernel>
void cpu_for_each_point(Index batch, Index points, Index scratch_rows, const Kernel& kernel) {
  using V = Packet<T>;
  const Index packets = points / V::size;
  parallel_ranges(batch * packets, batch * points * (50 + 4 * scratch_rows), [&](Index begin, Index end) {
    const Rows<V> scratch{thread_scratch<T>(scratch_rows * V::size), V::size};
    for (Index task = begin; task < end; ++task) kernel(task / packets, task % packets * V::size, scratch);
  });
}

template <Real T, class Source, class Fold, class Sink>
void cpu_reduce(const Coord& kept, const Coord& folded, const Source& source, Fold fold, const Sink& sink) {
  using V = HalfPacket<T>;
  using One = Lane<T>;
  const auto run = [&](Coord out, Index end) {
    // The lanes run along the last axis: across outputs where it is kept, within one output where it is folded.
    const bool across = out[3] + V::size == end;
    const Index span = across ? V::size : folded[3];
    const Index lines = folded[0] * folded[1] * folded[2];
    for (const Index last = across ? out[3] + 1 : end; out[3] < last; ++out[3]) {
      V wide = Fold::template identity<T>;
      One narrow = Fold::template identity<T>;
      Coord offset{};
      for (Index line = 0; line < lines; ++line, next_line(offset, folded)) {
        Coord at = out + offset;
        const Index stop = at[3] + span;
        for (; at[3] + V::size <= stop; at[3] += V::size) wide = fold(wide, source.template load<V>(at));
        for (; at[3] < stop; ++at[3]) narrow = fold(narrow, source.template load<One>(at));
      }
      if (across) return sink.put(out, wide);
      for (int lane = 0; lane < V::size; ++lane) narrow = fold(narrow, One(wide[lane]));
      sink.put(out, narrow);
    }
  };
  for_each_line(kept, V::size, kept.volume() * folded.volume() * 2, &run, [](const void* erased, Coord out, Index end) {
    (*static_cast<const decltype(run)*>(erased))(out, end);
  });
}

}  // namespace heap::HEAP_SIMD::detail
