#pragma once

#include <heap/expr/operation.hpp>

#include <numbers>

namespace heap::detail {

/// The first and second derivatives of f(a, b), or of f(a).
template <LaneType V>
struct Partials {
  V a;
  V b = 0;
  V aa = 0;
  V ab = 0;
  V bb = 0;
};

/// Of any function but `multiply` and `tanh`, which are so common that the sweeps have them inline.
template <LaneType V>
HEAP_OUTLINE Partials<V> partials_at(Operation operation, V a, V b, V f) {
  switch (operation) {
    case Operation::chain:
      return {b, a, 0, 1};
    case Operation::divide: {
      const V inverse = 1 / b;
      return {inverse, -f * inverse, 0, -square(inverse), 2 * f * inverse * inverse};
    }
    case Operation::power: {
      const V lower = power_of(a, b - 1);
      const V logarithm = select(a > 0, log(a), 0);
      return {b * lower, f * logarithm, b * (b - 1) * lower / a, lower * (1 + b * logarithm), f * square(logarithm)};
    }
    case Operation::abs:
      return {(a > 0) - (a < 0)};
    case Operation::exp:
      return {f, 0, f};
    case Operation::log:
      return {1 / a, 0, -square(1 / a)};
    case Operation::sqrt:
      return {0.5 / f, 0, -0.25 / (f * a)};
    case Operation::sin:
      return {cos(a), 0, -f};
    case Operation::cos:
      return {-sin(a), 0, -f};
    case Operation::erf: {
      const V slope = 2 * std::numbers::inv_sqrtpi * exp(-a * a);
      return {slope, 0, -2 * a * slope};
    }
    default:
      return {0};
  }
}

}  // namespace heap::detail
