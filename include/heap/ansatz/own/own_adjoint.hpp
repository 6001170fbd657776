#pragma once

#include <heap/ansatz/own/own_kernel.hpp>
#include <heap/ansatz/point_seeds.hpp>

namespace heap::detail {

/// The adjoint of `evaluate_own`, by `OwnCode::adjoint`. The results are over the weight, which is the block's only
/// delta.
template <LaneType V>
HEAP_OUTLINE void own_adjoint(const AdjointTask<V>& task, const Interpreter<V>& interpreter) {
  const auto& ansatz = task.ansatz;
  const int parameters = ansatz.blocks[0].inputs;
  const Rows<V> out = task.of_inputs(0);
  const Rows<V> tangent = interpreter.rows.from(parameters + ansatz.dim);
  start_own(interpreter, ansatz, task.theta, task.x);
  for (int k = 0; k < parameters; ++k) tangent.set(k, select(task.weight, out[k] / task.weight, 0));
  for (int i = 0; i < ansatz.dim; ++i)
    tangent.set(parameters + i, task.seeds.gradient.data != nullptr ? task.seeds.gradient[i] : V(0));
  interpreter.run();
  task.of_deltas(0).set(0, task.seeds.u * task.weight);
  for (int k = 0; k < parameters; ++k) out.set(k, interpreter.output(k));
  for_each_direction(interpreter, ansatz, task, tangent.from(parameters + ansatz.dim), [&](bool of_laplacian) {
    const V weight = of_laplacian ? task.seeds.laplacian : task.seeds.diffusion / 2;
    for (int k = 0; k < parameters; ++k) out.add(k, weighted(weight, interpreter.output(parameters + k)));
  });
}

}  // namespace heap::detail
