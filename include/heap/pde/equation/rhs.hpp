#pragma once

#include <heap/expr/derivatives.hpp>
#include <heap/pde/equation/equation_data.hpp>

#include <algorithm>
#include <mutex>
#include <vector>

/// How kernels and host code run an equation's programs.
namespace heap::detail {

/// Where a state-dependent drift or diffusion is read: SIMD lanes on the CPU, one number on the GPU.
template <LaneType V>
struct Place {
  int dim;
  V t;
  ConstRows<V> x;
};

/// What a right-hand side is a function of.
template <LaneType V>
struct PointState {
  int dim;
  V t;
  V u;
  V diffusion;  // ½ tr(σσᵀ∇²u)
  ConstRows<V> x;
  ConstRows<V> gradient;
};

/// Writes the `count` outputs of a program with `place_inputs`.
template <LaneType V>
HEAP_HD void run_local(const Interpreter<V>& interpreter, const Place<V>& at, int count, Rows<V> out) {
  interpreter.rows.set(0, at.t);
  interpreter.set(1, at.dim, at.x);
  interpreter.run();
  for (int k = 0; k < count; ++k) out.set(k, interpreter.output(k));
}

/// Runs a program with `rhs_inputs`, and returns its first output.
template <LaneType V>
HEAP_HD V run_rhs(const Interpreter<V>& interpreter, const PointState<V>& at) {
  interpreter.rows.set(rhs_t, at.t);
  interpreter.rows.set(rhs_u, at.u);
  interpreter.rows.set(rhs_diffusion, at.diffusion);
  interpreter.set(rhs_x, at.dim, at.x);
  interpreter.set(rhs_x + at.dim, at.dim, at.gradient);
  interpreter.run();
  return interpreter.output(0);
}

/// The outputs of a linearised right-hand side. The derivative by the gradient takes `dim` of them.
enum RhsOutput : int { rhs_value, rhs_by_u, rhs_by_diffusion, rhs_by_gradient };

/// The bytecodes of a right-hand side. It refers to the equation.
class RhsCode {
 public:
  explicit RhsCode(const EquationData& equation) : equation_(equation), value_(lower(equation.rhs)) {}

  const Bytecode& value() const { return value_; }

  /// Derived on the first call, as only the error estimate and gradients through time need it.
  const Bytecode& linearised() const {
    const std::lock_guard lock(mutex_);
    if (!linearised_.words.empty()) return linearised_;
    Recording recording(equation_.rhs.inputs, any_operands);
    const std::span<const Symbol> entries = recording.entries();
    std::vector<Symbol> by{entries[rhs_u], entries[rhs_diffusion]};
    by.insert(by.end(), entries.end() - equation_.dim, entries.end());
    std::vector<Symbol> outputs = call(equation_.rhs, entries);
    for (const Symbol& slope : gradient(outputs[0], by)) outputs.push_back(slope);
    return linearised_ = lower(recording.finish(outputs));
  }

 private:
  const EquationData& equation_;
  Bytecode value_;
  mutable std::mutex mutex_;
  mutable Bytecode linearised_;
};

/// Whether u and its derivatives, and x too if `in_x`, enter through sums, products and quotients alone. Such an F
/// hides no kink from random states.
inline bool is_rational(const EquationData& equation, bool in_x) {
  using enum Operation;
  const Program& rhs = equation.rhs;
  std::vector<char> state(rhs.entries, in_x ? 1 : 0);
  state[rhs_t] = 0;
  state[rhs_u] = state[rhs_diffusion] = 1;
  std::fill(state.end() - equation.dim, state.end(), 1);
  const std::vector<char> reads_state = rhs.dependents(std::move(state));
  for (int value = rhs.entries; value < rhs.size(); ++value) {
    const ProgramNode& node = rhs.node(value);
    const Operation own = node.operation;
    if (reads_state[value] == 0 || own == linear || own == multiply || own == chain || own == divide) continue;
    if (own != select || reads_state[rhs.terms[node.first].node] != 0) return false;
  }
  return true;
}

}  // namespace heap::detail
