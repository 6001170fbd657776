#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/math.hpp>
#include <heap/expr/program.hpp>

namespace heap::detail {

/// Runs a user's recorded ansatz at the points of `V`. One reverse sweep gives the row of J and the gradient, and each
/// direction of the second-order term then costs one forward sweep, as for the network.
template <LaneType V>
struct Traced {
  const AnsatzRef<typename V::Scalar>& ansatz;
  const PointTask<V>& task;
  int parameters = ansatz.blocks[0].inputs;
  int inputs = parameters + ansatz.dim;
  int nodes = inputs + ansatz.own.instructions;
  Rows<V> values = task.work;
  Rows<V> by_first = values.from(nodes);
  Rows<V> by_second = by_first.from(nodes);  // for a function of one operand, its second derivative
  Rows<V> adjoints = by_second.from(nodes);
  Rows<V> tangents = adjoints.from(nodes);

  HEAP_OUTLINE PointJet<V> evaluate() const {
    forward();
    PointJet<V> jet{values[nodes - 1], select(task.weight, task.weight, 1 / ansatz.scale) * task.live, 0, 0};
    if (task.order == Order::value) return jet;
    backward();
    for (int k = 0; k < parameters; ++k) task.factors.set(k, times(adjoints[k], task.live));
    task.factors.set(parameters, jet.weight);
    if (task.order == Order::factors) return jet;
    for (int i = 0; i < ansatz.dim; ++i) task.gradient.set(i, adjoints[parameters + i]);
    if (task.order == Order::gradient) return jet;

    for (int k = 0; k < parameters; ++k) tangents.set(k, 0);
    const Rows<V> direction = tangents.from(parameters);
    for (int k = 0; k < task.metric.column_count(ansatz.dim); ++k) {
      task.metric.column(k, ansatz.dim, task.local, direction);
      for (int i = 0; ansatz.logarithmic && i < ansatz.dim; ++i) direction.set(i, direction[i] * task.x[i]);
      jet.diffusion += curvature() / 2;
    }
    for (int k = 0; task.order == Order::laplacian && k < ansatz.dim; ++k) {
      for (int i = 0; i < ansatz.dim; ++i) direction.set(i, i == k ? 1 : 0);
      jet.laplacian += curvature();
    }
    return jet;
  }

  /// Zero times anything is zero, so what `select` leaves out cannot spoil a derivative.
  HEAP_INLINE static V times(const V& a, const V& b) { return select(a, select(b, a * b, 0), 0); }

  HEAP_INLINE Instruction instruction(int node) const { return Instruction::at(ansatz.own.program, node - inputs); }

 private:
  struct Step {
    V value;
    V by_first;
    V by_second;
  };

  HEAP_OUTLINE static Step apply(Operation operation, const V& a, const V& b) {
    switch (operation) {
      case Operation::add:
        return {a + b, 1, 1};
      case Operation::subtract:
        return {a - b, 1, -1};
      case Operation::multiply:
        return {a * b, b, a};
      case Operation::less:
        return {a < b, 0, 0};
      case Operation::less_or_equal:
        return {a <= b, 0, 0};
      case Operation::keep_if:
        return {select(b, a, 0), select(b, 1, 0), 0};
      case Operation::keep_unless:
        return {select(b, 0, a), select(b, 0, 1), 0};
      case Operation::exp: {
        const V y = exp(a);
        return {y, y, y};
      }
      case Operation::log:
        return {log(a), 1 / a, -1 / square(a)};
      case Operation::tanh: {
        const V y = tanh(a);
        return {y, 1 - square(y), 2 * y * (square(y) - 1)};
      }
      case Operation::sin:
      case Operation::cos: {
        const V sine = sin(a);
        const V cosine = cos(a);
        return operation == Operation::sin ? Step{sine, cosine, -sine} : Step{cosine, -sine, -cosine};
      }
      case Operation::sqrt: {
        const V y = sqrt(a);
        return {y, 0.5 / y, -0.25 / (y * a)};
      }
      default: {
        const V y = 1 / a;
        return {y, -square(y), 2 * y * square(y)};
      }
    }
  }

  HEAP_HD void forward() const {
    for (int k = 0; k < parameters; ++k) values.set(k, task.theta[k]);
    for (int i = 0; i < ansatz.dim; ++i) values.set(parameters + i, task.x[i]);
    for (int node = inputs; node < nodes; ++node) {
      const Instruction at = instruction(node);
      const Step step = at.operation == Operation::constant ? Step{ansatz.own.constants[at.first], 0, 0}
                                                            : apply(at.operation, values[at.first], values[at.second]);
      values.set(node, step.value);
      by_first.set(node, step.by_first);
      by_second.set(node, step.by_second);
    }
  }

  HEAP_HD void backward() const {
    for (int node = 0; node < nodes; ++node) adjoints.set(node, node == nodes - 1 ? 1 : 0);
    for (int node = nodes - 1; node >= inputs; --node) {
      const Instruction at = instruction(node);
      if (at.operation == Operation::constant) continue;
      adjoints.add(at.first, times(adjoints[node], by_first[node]));
      if (!at.is_function()) adjoints.add(at.second, times(adjoints[node], by_second[node]));
    }
  }

  /// The second derivative along the coordinates' tangents: each node's own curvature, weighted by its adjoint.
  HEAP_OUTLINE V curvature() const {
    V total = 0;
    for (int node = inputs; node < nodes; ++node) {
      const Instruction at = instruction(node);
      tangents.set(node, 0);
      if (at.operation == Operation::constant) continue;
      const V first = tangents[at.first];
      const V second = tangents[at.second];
      const V through_second = times(by_second[node], second);
      tangents.set(node, times(by_first[node], first) + (at.is_function() ? V(0) : through_second));
      if (at.is_function()) total += times(adjoints[node], through_second * first);
      if (at.operation == Operation::multiply) total += times(adjoints[node], 2 * first * second);
    }
    return total;
  }
};

}  // namespace heap::detail
