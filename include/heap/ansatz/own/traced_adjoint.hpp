#pragma once

#include <heap/ansatz/own/traced.hpp>
#include <heap/ansatz/point_seeds.hpp>

namespace heap::detail {

/// The adjoint of `Traced`. Derivatives commute, so the gradient by θ of a derivative of u along some direction is that
/// derivative of ∂u/∂θ: both of the program's sweeps run again, carrying two derivatives along the direction.
template <LaneType V>
class TracedAdjoint {
 public:
  using T = typename V::Scalar;

  HEAP_INLINE static Index work_rows(const AnsatzRef<T>& a) { return 2 * Index{a.work_rows} + a.factor_rows; }

  HEAP_HD TracedAdjoint(const AdjointTask<V>& task, Rows<V> work)
      : task_(task),
        again_{task.theta, task.metric, Order::factors, task.x, work.from(2 * task.ansatz.work_rows), {}, work, 1, 0},
        run_{task.ansatz, again_},
        bends_(work.from(task.ansatz.work_rows)),
        adjoint_tangents_(bends_.from(run_.nodes)),
        adjoint_bends_(adjoint_tangents_.from(run_.nodes)) {}

  /// The results are over the weight, which is the block's only delta.
  HEAP_OUTLINE void finish() const {
    const AnsatzRef<T>& ansatz = task_.ansatz;
    const PointSeeds<V>& seeds = task_.seeds;
    const Rows<V> out = task_.of_inputs(0);
    const Rows<V> direction = run_.tangents.from(run_.parameters);
    run_.evaluate();
    task_.of_deltas(0).set(0, seeds.u * task_.weight);
    for (int k = 0; k < run_.parameters; ++k) run_.tangents.set(k, select(task_.weight, out[k] / task_.weight, 0));
    for (int i = 0; i < ansatz.dim; ++i) direction.set(i, seeds.gradient.data != nullptr ? seeds.gradient[i] : V(0));
    sweep();
    for (int k = 0; k < run_.parameters; ++k) {
      out.set(k, adjoint_tangents_[k]);
      run_.tangents.set(k, 0);
    }

    const auto add_bend = [&](const V& weight) {
      sweep();
      for (int k = 0; k < run_.parameters; ++k) out.add(k, times(weight, adjoint_bends_[k]));
    };
    for (int k = 0; task_.order >= Order::diffusion && k < task_.metric.column_count(ansatz.dim); ++k) {
      task_.metric.column(k, ansatz.dim, task_.local, direction);
      for (int i = 0; ansatz.logarithmic && i < ansatz.dim; ++i) direction.set(i, direction[i] * task_.x[i]);
      add_bend(seeds.diffusion / 2);
    }
    for (int k = 0; task_.order == Order::laplacian && k < ansatz.dim; ++k) {
      for (int i = 0; i < ansatz.dim; ++i) direction.set(i, i == k ? 1 : 0);
      add_bend(seeds.laplacian);
    }
  }

 private:
  /// A node's derivative by one of its operands, with two derivatives of that along the direction.
  struct Partial {
    V value;
    V tangent;
    V bend;
  };

  HEAP_INLINE static V times(const V& a, const V& b) { return Traced<V>::times(a, b); }

  HEAP_HD V third_derivative(int node, const Instruction& at) const {
    const V first = run_.by_first[node];
    const V second_over_argument = run_.by_second[node] / run_.values[at.first];
    switch (at.operation) {
      case Operation::exp:
        return first;
      case Operation::sin:
      case Operation::cos:
        return -first;
      case Operation::tanh:
        return first * (4 - 6 * first);
      case Operation::log:
        return -2 * second_over_argument;
      case Operation::sqrt:
        return -1.5 * second_over_argument;
      default:  // the reciprocal
        return -3 * second_over_argument;
    }
  }

  HEAP_OUTLINE Partial partial(int node, const Instruction& at, bool by_second) const {
    const V value = by_second ? run_.by_second[node] : run_.by_first[node];
    if (at.is_function()) {
      const V along = run_.tangents[at.first];
      return {value, times(run_.by_second[node], along),
              times(run_.by_second[node], bends_[at.first]) + times(third_derivative(node, at), square(along))};
    }
    if (at.operation != Operation::multiply) return {value, 0, 0};
    const int other = by_second ? at.first : at.second;
    return {value, run_.tangents[other], bends_[other]};
  }

  /// From the inputs' tangents to the first two derivatives of their adjoints.
  HEAP_OUTLINE void sweep() const {
    for (int node = 0; node < run_.nodes; ++node) {
      bends_.set(node, 0);
      adjoint_tangents_.set(node, 0);
      adjoint_bends_.set(node, 0);
      if (node < run_.inputs) continue;
      run_.tangents.set(node, 0);
      for_each_operand(node, [&](int operand, const Partial& p) {
        run_.tangents.add(node, times(p.value, run_.tangents[operand]));
        bends_.add(node, times(p.value, bends_[operand]) + times(p.tangent, run_.tangents[operand]));
      });
    }
    for (int node = run_.nodes - 1; node >= run_.inputs; --node) {
      const V adjoint = run_.adjoints[node];
      const V tangent = adjoint_tangents_[node];
      for_each_operand(node, [&](int operand, const Partial& p) {
        adjoint_tangents_.add(operand, times(tangent, p.value) + times(adjoint, p.tangent));
        adjoint_bends_.add(
            operand, times(adjoint_bends_[node], p.value) + 2 * times(tangent, p.tangent) + times(adjoint, p.bend));
      });
    }
  }

  template <class Visit>
  HEAP_INLINE void for_each_operand(int node, const Visit& visit) const {
    const Instruction at = run_.instruction(node);
    const int operands = at.operation == Operation::constant ? 0 : at.is_function() ? 1 : 2;
    for (int k = 0; k < operands; ++k) visit(k == 0 ? at.first : at.second, partial(node, at, k == 1));
  }

  const AdjointTask<V>& task_;
  PointTask<V> again_;
  Traced<V> run_;
  Rows<V> bends_;
  Rows<V> adjoint_tangents_;
  Rows<V> adjoint_bends_;
};

}  // namespace heap::detail
