#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/factorise.hpp>
#include <heap/backend/cpu/gemm.hpp>
#include <heap/backend/cpu/invert.hpp>
#include <heap/backend/cpu/substitute.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>

namespace heap {
namespace detail {

/// With small pages, a pass over the hypernetwork's weights waits mostly for address translation.
inline void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t page = 2 << 20;
  if (std::align(page, page, memory, bytes) != nullptr) madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#endif
}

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

}  // namespace detail

/// The default backend: SIMD lanes on each of OpenMP's threads. The `Backend` concept documents the members.
struct Cpu {
  static constexpr std::string_view name = "cpu";

  static void* allocate(std::size_t bytes) {
    void* memory = ::operator new(bytes, detail::cache_line);
    detail::ask_for_huge_pages(memory, bytes);
    return memory;
  }
  static void release(void* memory) noexcept { ::operator delete(memory, detail::cache_line); }
  static void upload(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void synchronize() {}

  template <class Kernel>
  static void for_each(Index count, const Kernel& kernel) {
    detail::parallel_for(count, count * 8, kernel);
  }

  template <Real T, class Kernel>
  static void for_each_element(const detail::Coord& extents, const Kernel& shared_kernel) {
    using V = detail::HalfPacket<T>;
    detail::for_each_line(
        extents, 4096, extents.volume() * 2, &shared_kernel, [](const void* erased, detail::Coord at, Index last) {
          const Kernel kernel =
              *static_cast<const Kernel*>(erased);  // a local copy cannot alias what the kernel stores
          for (; at[3] + V::size <= last; at[3] += V::size) kernel.template at<V>(at);
          for (; at[3] < last; ++at[3]) kernel.template at<detail::Lane<T>>(at);
        });
  }

  template <Real T, class Kernel>
  static void for_each_point(Index batch, Index points, Index scratch_rows, const Kernel& kernel) {
    using V = detail::Packet<T>;
    const Index packets = points / V::size;
    detail::parallel_ranges(batch * packets, batch * points * (50 + 4 * scratch_rows), [&](Index begin, Index end) {
      const detail::Rows<V> scratch{detail::thread_scratch<T>(scratch_rows * V::size), V::size};
      for (Index task = begin; task < end; ++task) kernel(task / packets, task % packets * V::size, scratch);
    });
  }

  template <Real T, class Source, class Fold, class Sink>
  static void reduce(const detail::Coord& kept, const detail::Coord& folded, const Source& source, Fold fold,
                     const Sink& sink) {
    using V = detail::HalfPacket<T>;
    using One = detail::Lane<T>;
    const auto run = [&](detail::Coord out, Index end) {
      // The lanes run along the last axis: across outputs where it is kept, within one output where it is folded.
      const bool across = out[3] + V::size == end;
      const Index span = across ? V::size : folded[3];
      const Index lines = folded[0] * folded[1] * folded[2];
      for (const Index last = across ? out[3] + 1 : end; out[3] < last; ++out[3]) {
        V wide = Fold::template identity<T>;
        One narrow = Fold::template identity<T>;
        detail::Coord offset{};
        for (Index line = 0; line < lines; ++line, detail::next_line(offset, folded)) {
          detail::Coord at = out + offset;
          const Index stop = at[3] + span;
          for (; at[3] + V::size <= stop; at[3] += V::size) wide = fold(wide, source.template load<V>(at));
          for (; at[3] < stop; ++at[3]) narrow = fold(narrow, source.template load<One>(at));
        }
        if (across) return sink.put(out, wide);
        for (int lane = 0; lane < V::size; ++lane) narrow = fold(narrow, One(wide[lane]));
        sink.put(out, narrow);
      }
    };
    detail::for_each_line(kept, V::size, kept.volume() * folded.volume() * 2, &run,
                          [](const void* erased, detail::Coord out, Index end) {
                            (*static_cast<const decltype(run)*>(erased))(out, end);
                          });
  }

  template <Real T>
  static void gemm(const detail::Gemm<T>& product) {
    detail::cpu_gemm(product);
  }

  template <Real T>
  static void cholesky(T* matrix, Index n, Index pitch) {
    detail::CpuCholesky<T>{matrix, n, pitch}.run();
  }

  template <Real T>
  static void cholesky_solve(const T* factor, Index n, Index pitch, T* vector) {
    detail::CpuSubstitution<T>(factor, n, pitch, vector).run();
  }

  template <Real T>
  static void invert_positive(T* matrices, Index count, Index n, Index stride) {
    detail::parallel_for(count, count * n * n * n,
                         [&](Index i) { detail::cpu_invert_positive(matrices + i * stride, n); });
  }

  struct Replay {
    template <class Step>
    void operator()(const Step& step) const {
      step();
    }
  };
};

}  // namespace heap
