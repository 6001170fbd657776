#pragma once

#include <heap/ansatz/ansatz_ref.hpp>

namespace heap::detail {

/// Zero times anything is zero, so that a padding point cannot spoil a sum.
template <LaneType V>
HEAP_INLINE V weighted(const V& weight, const V& value) {
  return select(weight, weight * value, 0);
}

template <LaneType V>
HEAP_HD void start_own(const Interpreter<V>& interpreter, const AnsatzRef<typename V::Scalar>& ansatz,
                       const typename V::Scalar* theta, ConstRows<V> x) {
  const int parameters = ansatz.blocks[0].inputs;
  for (int k = 0; k < parameters; ++k) interpreter.rows.set(k, theta[k]);
  interpreter.set(parameters, ansatz.dim, x);
}

/// Repeats the interpreter for each direction that the task's order needs, and calls visit(of_laplacian) after each:
/// the columns of σ, and then the axes.
template <LaneType V, class Task, class Visit>
HEAP_INLINE void for_each_direction(const Interpreter<V>& interpreter, const AnsatzRef<typename V::Scalar>& ansatz,
                                    const Task& task, Rows<V> direction, const Visit& visit) {
  const int columns = task.order >= Order::diffusion ? task.metric.column_count(ansatz.dim) : 0;
  for (int k = 0; k < columns + (task.order == Order::laplacian ? ansatz.dim : 0); ++k) {
    if (k < columns) task.metric.column(k, ansatz.dim, task.local, direction);
    for (int i = 0; i < ansatz.dim; ++i) {
      if (k >= columns) direction.set(i, i == k - columns ? 1 : 0);
      if (k < columns && ansatz.logarithmic) direction.set(i, direction[i] * task.x[i]);
    }
    interpreter.repeat();
    visit(k >= columns);
  }
}

/// Runs a user's ansatz at the points of `V`; `OwnCode` has the layout.
template <LaneType V>
HEAP_OUTLINE PointJet<V> evaluate_own(const AnsatzRef<typename V::Scalar>& ansatz, const PointTask<V>& task) {
  const Interpreter<V> interpreter{task.order == Order::value ? ansatz.own.value : ansatz.own.derivatives, task.work};
  start_own(interpreter, ansatz, task.theta, task.x);
  interpreter.run();
  PointJet<V> jet{interpreter.output(0), select(task.weight, task.weight, 1 / ansatz.scale) * task.live, 0, 0};
  if (task.order == Order::value) return jet;

  const int parameters = ansatz.blocks[0].inputs;
  const int entries = parameters + ansatz.dim;
  for (int k = 0; k < parameters; ++k) task.factors.set(k, weighted(task.live, interpreter.output(1 + k)));
  task.factors.set(parameters, jet.weight);
  for (int i = 0; task.order >= Order::gradient && i < ansatz.dim; ++i)
    task.gradient.set(i, interpreter.output(1 + parameters + i));
  for_each_direction(interpreter, ansatz, task, task.work.from(entries), [&](bool of_laplacian) {
    const V second = interpreter.output(1 + entries);
    of_laplacian ? jet.laplacian += second : jet.diffusion += second / 2;
  });
  return jet;
}

}  // namespace heap::detail
