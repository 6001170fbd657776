#pragma once

#include <heap/core/math.hpp>

#include <type_traits>

/// Lanes with one derivative each. Whatever is written for lanes with the functions of `core/math.hpp`, such as an
/// equation's `rhs`, runs on these as well. At a tie, `min` and `max` follow their second operand.
namespace heap {
namespace detail {

template <LaneType V>
struct Dual : Operand {
  using Scalar = typename V::Scalar;

  V value;
  V tangent;

  Dual() = default;
  HEAP_INLINE Dual(const V& number, const V& derivative) : value(number), tangent(derivative) {}

  template <class S, std::enable_if_t<std::is_convertible_v<S, V>, int> = 0>
  HEAP_INLINE Dual(const S& constant) : value(constant), tangent(0) {}  // NOLINT(google-explicit-constructor)

  /// f of this number, given f and f′ at its value. What does not move has no derivative even where f′ is infinite,
  /// as in sqrt(max(u, 0)).
  HEAP_INLINE Dual through(const V& result, const V& slope) const {
    return {result, heap::select(tangent, tangent * slope, 0)};
  }

  HEAP_INLINE friend Dual operator+(const Dual& a, const Dual& b) { return {a.value + b.value, a.tangent + b.tangent}; }
  HEAP_INLINE friend Dual operator-(const Dual& a, const Dual& b) { return {a.value - b.value, a.tangent - b.tangent}; }
  HEAP_INLINE friend Dual operator-(const Dual& a) { return {-a.value, -a.tangent}; }
  HEAP_INLINE friend Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
  }
  HEAP_INLINE friend Dual operator/(const Dual& a, const Dual& b) {
    const V quotient = a.value / b.value;
    return {quotient, (a.tangent - quotient * b.tangent) / b.value};
  }
  HEAP_INLINE friend Dual operator<(const Dual& a, const Dual& b) { return a.value < b.value; }
  HEAP_INLINE friend Dual operator<=(const Dual& a, const Dual& b) { return a.value <= b.value; }
  HEAP_INLINE friend Dual operator>(const Dual& a, const Dual& b) { return b < a; }
  HEAP_INLINE friend Dual operator>=(const Dual& a, const Dual& b) { return b <= a; }
  HEAP_INLINE Dual& operator+=(const Dual& other) { return *this = *this + other; }
  HEAP_INLINE Dual& operator-=(const Dual& other) { return *this = *this - other; }
  HEAP_INLINE Dual& operator*=(const Dual& other) { return *this = *this * other; }
  HEAP_INLINE Dual& operator/=(const Dual& other) { return *this = *this / other; }
};

template <class D>
inline constexpr bool is_dual = false;
template <class V>
inline constexpr bool is_dual<Dual<V>> = true;

/// Numbers, of which one at least is dual.
template <class... Ds>
concept DualOperands = (is_dual<Ds> || ...) && ((is_dual<Ds> || Number<Ds>)&&...);

}  // namespace detail

// `f` is the function's value, and `x` its argument's.
#define HEAP_DUAL(name, slope)                                 \
  template <detail::LaneType V>                                \
  HEAP_INLINE detail::Dual<V> name(const detail::Dual<V>& a) { \
    const V x = a.value;                                       \
    const V f = heap::name(x);                                 \
    return a.through(f, (slope));                              \
  }
HEAP_DUAL(exp, f)
HEAP_DUAL(log, 1 / x)
HEAP_DUAL(tanh, 1 - f * f)
HEAP_DUAL(sin, heap::cos(x))
HEAP_DUAL(cos, -heap::sin(x))
HEAP_DUAL(sqrt, 0.5 / f)
HEAP_DUAL(abs, (x > 0) - (x < 0))
HEAP_DUAL(square, 2 * x)
#undef HEAP_DUAL

template <class C, class A, class B>
requires detail::DualOperands<C, A, B> HEAP_INLINE auto select(const C& condition, const A& a, const B& b) {
  using D = decltype(condition + a + b);
  const auto chosen = D(condition).value;
  return D(heap::select(chosen, D(a).value, D(b).value), heap::select(chosen, D(a).tangent, D(b).tangent));
}

template <class A, class B>
requires detail::DualOperands<A, B> HEAP_INLINE auto min(const A& a, const B& b) {
  using D = decltype(a + b);
  return D(heap::min(D(a).value, D(b).value), heap::select(a < b, a, b).tangent);
}

template <class A, class B>
requires detail::DualOperands<A, B> HEAP_INLINE auto max(const A& a, const B& b) {
  using D = decltype(a + b);
  return D(heap::max(D(a).value, D(b).value), heap::select(a > b, a, b).tangent);
}

template <class X, class A, class B>
requires detail::DualOperands<X, A, B> HEAP_INLINE auto clamp(const X& x, const A& lowest, const B& highest) {
  return heap::min(heap::max(x, lowest), highest);
}

}  // namespace heap
