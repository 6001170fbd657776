#pragma once

#include <heap/backend/backend.hpp>
#include <heap/backend/cpu/factorise.hpp>
#include <heap/backend/cpu/gemm.hpp>
#include <heap/backend/cpu/invert.hpp>
#include <heap/backend/cpu/loops.hpp>
#include <heap/backend/cpu/substitute.hpp>
#include <heap/backend/cpu/threads.hpp>
#include <heap/core/rows.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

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

}  // namespace detail

/// The default backend: SIMD lanes on each of a pool's threads. The `Backend` concept documents the members.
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
  static void for_each_element(const detail::Coord& extents, const Kernel& kernel) {
    detail::cpu_for_each_element<T>(extents, kernel);
  }

  template <Real T, class Kernel>
  static void for_each_point(Index batch, Index points, Index scratch_rows, const Kernel& kernel) {
    detail::cpu_for_each_point<T>(batch, points, scratch_rows, kernel);
  }

  template <Real T, class Source, class Fold, class Sink>
  static void reduce(const detail::Coord& kept, const detail::Coord& folded, const Source& source, Fold fold,
                     const Sink& sink) {
    detail::cpu_reduce<T>(kept, folded, source, fold, sink);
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
