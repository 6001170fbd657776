#pragma once

#include <heap/core/strict_arithmetic.hpp>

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

/// For functions that only direct the kernels. They are optimised for size, which is quicker to compile.
#define HEAP_DIRECTS [[gnu::cold]]

/// Unrolls a loop of fixed length, which keeps an array of accumulators in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define HEAP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define HEAP_UNROLL
#else
#define HEAP_UNROLL _Pragma("GCC unroll 32")
#endif

/// Stops nvcc from unrolling a loop so far that its addresses would not fit in the registers.
#if defined(__CUDA_ARCH__)
#define HEAP_ROLLED _Pragma("unroll 1")
#else
#define HEAP_ROLLED
#endif

/// The width of this unit's SIMD registers.
#if defined(__AVX512F__)
#define HEAP_SIMD_BYTES 64
#define HEAP_SIMD inline simd512
#elif defined(__AVX__)
#define HEAP_SIMD_BYTES 32
#define HEAP_SIMD inline simd256
#else
#define HEAP_SIMD_BYTES 16
#define HEAP_SIMD inline simd128
#endif

/// Private like `detail`, but the same for units of every width: the home of state that a program must have only once.
namespace heap::any_width {}

// The linker keeps one copy of each inline function, so code that knows the SIMD width has the width in its name. Every
// later `namespace heap::detail` extends this one, but clang goes by the spelling: a file that names a packet or a
// register spells it as here. What passes between units must not depend on the width.
namespace heap::HEAP_SIMD::detail {
using namespace any_width;
}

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
