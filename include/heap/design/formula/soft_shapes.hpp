#pragma once

#include <heap/expr/symbol.hpp>

#include <cmath>
#include <numbers>

/// Soft stand-ins for a formula's kinks and jumps. Their widths are √t times the rate at which the diffusion spreads
/// across them, so each is the hard one at t = 0, and solves the equation to leading order just after.
namespace heap::detail {

inline Symbol normal_cdf(const Symbol& z) { return 0.5 + 0.5 * erf(z * (1 / std::numbers::sqrt2)); }
inline Symbol normal_density(const Symbol& z) {
  return exp(-0.5 * (z * z)) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

/// Undoes an exponential where there is one.
inline Symbol logarithm_of(const Symbol& value) {
  if (value.is_constant()) return std::log(value.constant());
  Graph& graph = *value.graph();
  const Program& program = graph.program();
  const int index = value.value_in(graph);
  if (index < program.entries || program.node(index).operation != Operation::exp) return log(value);
  return {graph, program.terms_of(program.node(index))[0].node};
}

/// What a network may do to a soft kink: move it by so many widths, and multiply its width by an exponential.
struct Modulation {
  Symbol shift = 0;
  Symbol stretch = 0;
};

/// The place where `upper` overtakes `lower`, blurred by a normal distribution: of their difference, or, where both are
/// prices, of the logarithm of their ratio. The means over it are Bachelier's and Black's formulas.
struct SoftEdge {
  Symbol upper;
  Symbol lower;
  Symbol width;
  bool in_logarithms;

  SoftEdge modulated(const Modulation& by) const {
    const Symbol moved = in_logarithms ? upper * exp(width * by.shift) : upper + width * by.shift;
    return {moved, lower, width * exp(by.stretch), in_logarithms};
  }

  /// From the edge, in widths.
  Symbol distance() const {
    return (in_logarithms ? logarithm_of(upper) - logarithm_of(lower) : upper - lower) * (1 / width);
  }

  Symbol step() const { return normal_cdf(in_logarithms ? distance() - 0.5 * width : distance()); }

  /// (upper − lower)⁺
  Symbol ramp() const {
    if (in_logarithms) return upper * normal_cdf(distance() + 0.5 * width) - lower * step();
    return (upper - lower) * step() + width * normal_density(distance());
  }

  /// The greater of the two for a sign of 1, and the lesser for −1.
  Symbol extreme(double sign) const {
    if (!in_logarithms) return sign > 0 ? lower + ramp() : upper - ramp();
    return upper * normal_cdf(sign * (distance() + 0.5 * width)) +
           lower * normal_cdf(-sign * (distance() - 0.5 * width));
  }
};

/// A maximum or a minimum of many operands, as width · log Σ exp(operand / width).
struct SoftPool {
  Symbol value;  // or its logarithm
  Symbol width;
  bool in_logarithms;

  Symbol modulated(const Modulation& by) const {
    const Symbol moved = value + width * by.shift;
    return in_logarithms ? exp(moved) : moved;
  }
};

}  // namespace heap::detail
