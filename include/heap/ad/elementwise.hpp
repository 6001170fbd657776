#pragma once

#include <heap/ad/tape.hpp>

#include <type_traits>

/// Element-wise operations on Vars and numbers, each beside its adjoint. In these, `x` and `y` are the operands'
/// values, `z` is the result and `g` its gradient. At a tie, `min` and `max` pass the gradient to their second operand.
namespace heap {
namespace detail {

template <class E>
inline constexpr bool is_var = false;
template <class T, class B>
inline constexpr bool is_var<Var<T, B>> = true;

template <class A, class C>
concept VarOperands = (is_var<A> && (std::same_as<A, C> || Arithmetic<C>)) || (Arithmetic<A> && is_var<C>);

/// forward(x) and share(g, x, z) return expressions.
template <Real T, Backend B, class Forward, class Share>
Var<T, B> unary_node(const Var<T, B>& a, const Forward& forward, const Share& share) {
  return a.tape().node(
      a.shape(), {a}, [&](const auto& z) { z.assign(forward(a.value())); },
      [a, share](const auto& z, const auto& g) { a.gradient() += share(g, a.value(), z); });
}

/// forward(x, y), left(g, x, y, z) and right(g, x, y, z) return expressions.
template <class A, class C, class Forward, class Left, class Right>
auto binary_node(const A& a, const C& b, const Forward& forward, const Left& left, const Right& right) {
  if constexpr (Arithmetic<C>) {
    const auto y = static_cast<ScalarOf<A>>(b);
    return unary_node(
        a, [&](const auto& x) { return forward(x, y); },
        [y, left](const auto& g, const auto& x, const auto& z) { return left(g, x, y, z); });
  } else if constexpr (Arithmetic<A>) {
    const auto x = static_cast<ScalarOf<C>>(a);
    return unary_node(
        b, [&](const auto& y) { return forward(x, y); },
        [x, right](const auto& g, const auto& y, const auto& z) { return right(g, x, y, z); });
  } else {
    return a.tape().node(
        broadcast(a.shape(), b.shape()), {a, b}, [&](const auto& z) { z.assign(forward(a.value(), b.value())); },
        [a, b, left, right](const auto& z, const auto& g) {
          a.accumulate(left(g, a.value(), b.value(), z));
          b.accumulate(right(g, a.value(), b.value(), z));
        });
  }
}

}  // namespace detail

#define HEAP_OPERAND [[maybe_unused]] const auto&

#define HEAP_UNARY(function, result, share)                                     \
  template <Real T, Backend B>                                                  \
  Var<T, B> function(const Var<T, B>& a) {                                      \
    return detail::unary_node(                                                  \
        a, [](const auto& x) { return (result); },                              \
        [](const auto& g, HEAP_OPERAND x, HEAP_OPERAND z) { return (share); }); \
  }

#define HEAP_BINARY(function, result, left, right)                                              \
  template <class A, class C>                                                                   \
  requires detail::VarOperands<A, C>                                                            \
  auto function(const A& a, const C& b) {                                                       \
    return detail::binary_node(                                                                 \
        a, b, [](const auto& x, const auto& y) { return (result); },                            \
        [](const auto& g, HEAP_OPERAND x, HEAP_OPERAND y, HEAP_OPERAND z) { return (left); },   \
        [](const auto& g, HEAP_OPERAND x, HEAP_OPERAND y, HEAP_OPERAND z) { return (right); }); \
  }

// clang-format off
HEAP_UNARY(operator-, -x,        -g)
HEAP_UNARY(exp,       exp(x),    g * z)
HEAP_UNARY(log,       log(x),    g / x)
HEAP_UNARY(tanh,      tanh(x),   g * (1 - square(z)))
HEAP_UNARY(sin,       sin(x),    g * cos(x))
HEAP_UNARY(cos,       cos(x),    -g * sin(x))
HEAP_UNARY(sqrt,      sqrt(x),   g / (2 * z))
HEAP_UNARY(abs,       abs(x),    g * ((x > 0) - (x < 0)))
HEAP_UNARY(square,    square(x), 2 * g * x)
HEAP_UNARY(relu,      relu(x),   select(x > 0, g, 0))

HEAP_BINARY(operator+, x + y,     g,                   g)
HEAP_BINARY(operator-, x - y,     g,                   -g)
HEAP_BINARY(operator*, x * y,     g * y,               g * x)
HEAP_BINARY(operator/, x / y,     g / y,               -g * z / y)
HEAP_BINARY(min,       min(x, y), select(x < y, g, 0), select(x < y, 0, g))
HEAP_BINARY(max,       max(x, y), select(x > y, g, 0), select(x > y, 0, g))
// clang-format on

#undef HEAP_OPERAND
#undef HEAP_UNARY
#undef HEAP_BINARY

template <Real T, Backend B, class Lowest, class Highest>
requires detail::VarOperands<Var<T, B>, Lowest> && detail::VarOperands<Var<T, B>, Highest> Var<T, B> clamp(
    const Var<T, B>& a, const Lowest& lowest, const Highest& highest) {
  return min(max(a, lowest), highest);
}

}  // namespace heap
