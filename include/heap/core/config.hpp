#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>

/// Marks a function that runs on the host and, under nvcc, on the GPU.
#if defined(__CUDACC__)
#define HEAP_HD __host__ __device__
#else
#define HEAP_HD
#endif

/// For the few-instruction functions that kernels are made of. Unoptimised builds stay small without it.
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define HEAP_INLINE HEAP_HD inline __attribute__((always_inline))
#define HEAP_INLINE_LAMBDA __attribute__((always_inline))
#else
#define HEAP_INLINE HEAP_HD inline
#define HEAP_INLINE_LAMBDA
#endif

/// For long functions with many callers. nvcc would copy them into each, and take minutes over one kernel.
#if defined(__CUDACC__)
#define HEAP_OUTLINE HEAP_HD __attribute__((noinline))
#else
#define HEAP_OUTLINE
#endif

/// For the host's bookkeeping of shapes and views. Copied into every expression, it would take a third of the time to
/// compile and gain nothing beside the loop that follows.
#define HEAP_SHARED [[gnu::noinline]]

/// Unrolls a loop of fixed length, which keeps an array of accumulators in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define HEAP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define HEAP_UNROLL
#else
#define HEAP_UNROLL _Pragma("GCC unroll 32")
#endif

/// Stops nvcc from unrolling a loop whose addresses would not fit in the registers.
#if defined(__CUDA_ARCH__)
#define HEAP_ROLLED _Pragma("unroll 1")
#else
#define HEAP_ROLLED
#endif

namespace heap {

inline constexpr std::string_view version = "0.1.0";

using Index = std::ptrdiff_t;

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

namespace detail {

/// A pack of these ends the template arguments that a caller may give. Without it, some compilers would try the `Cuda`
/// of `solve<float, Cuda>` as the equation of another overload, and stop there.
enum class ThenDeduced {};

HEAP_HD constexpr Index ceil_div(Index count, Index group) { return (count + group - 1) / group; }
HEAP_HD constexpr Index round_up(Index count, Index group) { return ceil_div(count, group) * group; }

}  // namespace detail
}  // namespace heap
