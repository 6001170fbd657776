#pragma once

#include <heap/core/lanes.hpp>
#include <heap/core/register_math.hpp>

#include <type_traits>

/// The elementary functions of kernels. Each takes a plain number or SIMD lanes, on the host or
/// the GPU. `min`, `max` and `clamp` pass a NaN on, so that a failure is never clipped into a plausible answer.
namespace heap {
namespace detail {

template <class V>
concept Number = std::is_arithmetic_v<V> || LaneType<V>;

/// Applies a function of registers to lanes, or to plain numbers.
template <class V, class F, class... Operands>
HEAP_INLINE V map_registers(const F& function, const Operands&... operands) {
  if constexpr (LaneType<V>) {
    V out;
    HEAP_UNROLL
    for (int r = 0; r < V::registers; ++r) out.part[r] = function(V(operands).part[r]...);
    return out;
  } else {
    return function(static_cast<V>(operands)...);
  }
}

template <class V>
struct MathOf : RegisterMath<V, 1> {};
template <class T, int Width, int Count>
struct MathOf<Lanes<T, Width, Count>> : RegisterMath<T, Width> {};

}  // namespace detail

#define HEAP_ELEMENTARY(name)                                                                    \
  template <class V>                                                                             \
  requires Real<V> || detail::LaneType<V> HEAP_INLINE V name(const V& x) {                       \
    return detail::map_registers<V>([](auto part) { return detail::MathOf<V>::name(part); }, x); \
  }
HEAP_ELEMENTARY(exp)
HEAP_ELEMENTARY(log)
HEAP_ELEMENTARY(tanh)
HEAP_ELEMENTARY(sin)
HEAP_ELEMENTARY(cos)
HEAP_ELEMENTARY(sqrt)
#undef HEAP_ELEMENTARY

template <detail::Number A, detail::Number B>
HEAP_INLINE auto min(const A& a, const B& b) {
  // NOLINTNEXTLINE(misc-redundant-expression): x != x finds NaN in every lane
  return detail::map_registers<decltype(a + b)>([](auto x, auto y) { return x != x ? x : (x < y ? x : y); }, a, b);
}

template <detail::Number A, detail::Number B>
HEAP_INLINE auto max(const A& a, const B& b) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return detail::map_registers<decltype(a + b)>([](auto x, auto y) { return x != x ? x : (x > y ? x : y); }, a, b);
}

template <detail::Number X, detail::Number A, detail::Number B>
HEAP_INLINE auto clamp(const X& x, const A& lowest, const B& highest) {
  return heap::min(heap::max(x, lowest), highest);
}

template <detail::Number V>
HEAP_INLINE V abs(const V& x) {
  return detail::map_registers<V>([](auto part) { return part < 0 ? -part : part; }, x);
}

template <detail::Number V>
HEAP_INLINE V square(const V& x) {
  return x * x;
}

/// The branch-free `condition ? a : b`, for a condition such as `at.u < 1`.
template <detail::Number C, detail::Number A, detail::Number B>
HEAP_INLINE auto select(const C& condition, const A& a, const B& b) {
  return detail::map_registers<decltype(condition + a + b)>([](auto c, auto x, auto y) { return c != 0 ? x : y; },
                                                            condition, a, b);
}

}  // namespace heap
