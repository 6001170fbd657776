#pragma once

#include <heap/core/math.hpp>
#include <heap/tensor/nodes.hpp>

#include <type_traits>
#include <utility>

/// Lazy element-wise arithmetic: `y = tanh(a * x + b)` builds a small tree, and the assignment runs it in one pass.
/// An expression refers to its tensors as a view does. A temporary tensor would dangle, so it does not compile as an
/// operand: name it first.
namespace heap {
namespace detail {

template <Real T, Backend B, class Root>
struct Expression : Operand {
  using Scalar = T;
  using Device = B;

  Root root;
  Shape extents;

  const Root& node() const { return root; }
  const Shape& shape() const { return extents; }
};

template <class E>
inline constexpr bool owns_memory = false;

}  // namespace detail

/// A tensor, a view or an expression of them.
template <class E>
concept TensorLike = requires(const std::remove_cvref_t<E>& e) {
  typename std::remove_cvref_t<E>::Scalar;
  typename std::remove_cvref_t<E>::Device;
  e.node();
  { e.shape() } -> std::convertible_to<Shape>;
};

namespace detail {

template <class E>
using ScalarOf = typename std::remove_cvref_t<E>::Scalar;
template <class E>
using DeviceOf = typename std::remove_cvref_t<E>::Device;

template <class E>
concept Arithmetic = std::is_arithmetic_v<std::remove_cvref_t<E>>;

/// May be kept in an expression: anything but a temporary that owns its numbers.
template <class E>
concept Lasting = TensorLike<E> &&(std::is_lvalue_reference_v<E> || !owns_memory<std::remove_cvref_t<E>>);

template <class E, class T, class B>
concept OperandOf = Arithmetic<E> ||(TensorLike<E>&& std::same_as<ScalarOf<E>, T>&& std::same_as<DeviceOf<E>, B>);

template <class... Es>
struct FirstTensor {};
template <class E, class... Es>
struct FirstTensor<E, Es...> : std::conditional_t<TensorLike<E>, std::type_identity<E>, FirstTensor<Es...>> {};

/// At least one tensor, all of one scalar type and backend, none dangling; the rest plain numbers.
template <class... Es>
concept Operands =
    (TensorLike<Es> || ...) && ((Arithmetic<Es> || Lasting<Es>)&&...) &&
    (OperandOf<Es, ScalarOf<typename FirstTensor<Es...>::type>, DeviceOf<typename FirstTensor<Es...>::type>> && ...);

template <Real T, class E>
auto node_of(const E& operand) {
  if constexpr (Arithmetic<E>) {
    return Constant<T>{static_cast<T>(operand)};
  } else {
    return operand.node();
  }
}

template <class E>
Shape shape_of(const E& operand) {
  if constexpr (Arithmetic<E>) {
    return {};
  } else {
    return operand.shape();
  }
}

template <class Function, class... Es>
auto combine(const Es&... operands) {
  using First = typename FirstTensor<Es...>::type;
  using T = ScalarOf<First>;
  using Root = Node<Function, decltype(node_of<T>(operands))...>;
  Shape shape;
  ((shape = broadcast(shape, shape_of(operands))), ...);
  return Expression<T, DeviceOf<First>, Root>{{}, Root{node_of<T>(operands)...}, shape};
}

}  // namespace detail

#define HEAP_LANE_FUNCTION(Name, result, ...)     \
  namespace detail {                              \
  struct Name {                                   \
    template <LaneType V>                         \
    HEAP_INLINE V operator()(__VA_ARGS__) const { \
      return (result);                            \
    }                                             \
  };                                              \
  }

#define HEAP_UNARY(function, Name, result)     \
  HEAP_LANE_FUNCTION(Name, result, const V& x) \
  template <class A>                           \
  requires detail::Operands<A>                 \
  auto function(A&& a) { return detail::combine<detail::Name>(a); }

#define HEAP_BINARY(function, Name, result)                \
  HEAP_LANE_FUNCTION(Name, result, const V& x, const V& y) \
  template <class A, class B>                              \
  requires detail::Operands<A, B>                          \
  auto function(A&& a, B&& b) { return detail::combine<detail::Name>(a, b); }

#define HEAP_TERNARY(function, Name, result)                           \
  HEAP_LANE_FUNCTION(Name, result, const V& x, const V& y, const V& z) \
  template <class A, class B, class C>                                 \
  requires detail::Operands<A, B, C>                                   \
  auto function(A&& a, B&& b, C&& c) { return detail::combine<detail::Name>(a, b, c); }

HEAP_UNARY(operator-, NegateOp, -x)
HEAP_UNARY(exp, ExpOp, heap::exp(x))
HEAP_UNARY(log, LogOp, heap::log(x))
HEAP_UNARY(tanh, TanhOp, heap::tanh(x))
HEAP_UNARY(sin, SinOp, heap::sin(x))
HEAP_UNARY(cos, CosOp, heap::cos(x))
HEAP_UNARY(sqrt, SqrtOp, heap::sqrt(x))
HEAP_UNARY(abs, AbsOp, heap::abs(x))
HEAP_UNARY(square, SquareOp, heap::square(x))
HEAP_UNARY(relu, ReluOp, heap::max(x, 0))
HEAP_BINARY(operator+, AddOp, x + y)
HEAP_BINARY(operator-, SubtractOp, x - y)
HEAP_BINARY(operator*, MultiplyOp, (x) * (y))
HEAP_BINARY(operator/, DivideOp, x / y)
HEAP_BINARY(operator<, LessOp, x < y)
HEAP_BINARY(operator>, GreaterOp, x > y)
HEAP_BINARY(operator<=, LessEqualOp, x <= y)
HEAP_BINARY(operator>=, GreaterEqualOp, x >= y)
HEAP_BINARY(min, MinOp, heap::min(x, y))
HEAP_BINARY(max, MaxOp, heap::max(x, y))
HEAP_TERNARY(clamp, ClampOp, heap::clamp(x, y, z))
HEAP_TERNARY(select, SelectOp, heap::select(x, y, z))

#undef HEAP_LANE_FUNCTION
#undef HEAP_UNARY
#undef HEAP_BINARY
#undef HEAP_TERNARY

}  // namespace heap
