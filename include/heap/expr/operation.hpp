#pragma once

#include <heap/core/math.hpp>

#include <cmath>

namespace heap::detail {

/// What a node of a program computes from its operands a, b, c, …. Files store these numbers.
enum class Operation : int {
  constant = 0,
  linear = 1,   // a number plus a weighted sum of any number of operands
  maximum = 2,  // of any number of operands
  minimum = 3,
  select = 4,  // b where a is not zero, and elsewhere c
  multiply = 5,
  chain = 6,  // a b, but 0 where either is 0, so that what `select` leaves out cannot spoil a derivative
  divide = 7,
  power = 8,
  less = 9,  // 1 or 0
  less_or_equal = 10,
  abs = 11,
  exp = 12,
  log = 13,
  sqrt = 14,
  sin = 15,
  cos = 16,
  tanh = 17,
  erf = 18,
  // Only a formula ansatz has the next two, and the interpreter does not run them.
  log_sum_exp = 19,  // of any number of operands
  unit = 20,         // like a linear node, but its weights and offset are parameters; it may have no operands
};

inline bool is_reduction(Operation operation) {
  return operation >= Operation::linear && operation <= Operation::minimum;
}

/// The number of operands of anything but a reduction.
inline int arity(Operation operation) {
  if (operation == Operation::constant) return 0;
  return operation == Operation::select ? 3 : operation < Operation::abs ? 2 : 1;
}

/// By value, like the next, or a GPU would keep the caller's operands on a stack.
template <LaneType V>
HEAP_OUTLINE V power_of(V base, V exponent) {
  if (V::size > 1 && sum_lanes((base > 0) * (base < HUGE_VAL)) == V::size) return exp(exponent * log(base));
  return V::generate([&](int lane) { return std::pow(base[lane], exponent[lane]); });
}

template <LaneType V>
HEAP_OUTLINE V erf_of(V x) {
  return map_registers<V>([](auto part) { return MathOf<V>::erf(part); }, x);
}

/// An operation of one operand, which ignores `b`, or of two.
template <LaneType V>
HEAP_INLINE V apply_operation(Operation operation, const V& a, const V& b) {
  switch (operation) {
    case Operation::maximum:
      return max(a, b);
    case Operation::minimum:
      return min(a, b);
    case Operation::multiply:
      return a * b;
    case Operation::chain:
      return select(a, select(b, a * b, 0), 0);
    case Operation::divide:
      return a / b;
    case Operation::power:
      return power_of(a, b);
    case Operation::less:
      return a < b;
    case Operation::less_or_equal:
      return a <= b;
    case Operation::abs:
      return abs(a);
    case Operation::exp:
      return exp(a);
    case Operation::log:
      return log(a);
    case Operation::sqrt:
      return sqrt(a);
    case Operation::sin:
      return sin(a);
    case Operation::cos:
      return cos(a);
    case Operation::tanh:
      return tanh(a);
    default:
      return erf_of(a);
  }
}

}  // namespace heap::detail
