#pragma once

#include <heap/expr/bytecode.hpp>
#include <heap/expr/derivatives.hpp>

#include <mutex>
#include <vector>

namespace heap::detail {

inline constexpr int max_own_parameters = 4096;

/// Less than for other programs, as its third derivatives are some forty times as long.
inline constexpr Index max_own_operands = 1 << 18;

inline std::vector<Input> own_inputs(int parameters, int dim) { return {{"theta", parameters}, {"x", dim}}; }

/// A user's ansatz u(θ, x), and the derivatives of it that kernels run. Each is derived when it is first asked for.
class OwnCode {
 public:
  explicit OwnCode(Program program) : program_(std::move(program)), value_(lower(program_)) {}

  const Program& program() const { return program_; }
  int parameters() const { return program_.inputs[0].size; }
  int dim() const { return program_.inputs[1].size; }

  const Bytecode& value() const { return value_; }

  /// From θ and x it gives u, ∂u/∂θ and ∇u. Repeated for a direction in x, it gives the second derivative along that.
  const Bytecode& derivatives() const { return derived(derivatives_, false); }

  /// From θ, x and a tangent of both it gives ∂/∂θ of the derivative along that tangent. Repeated for a direction in x,
  /// it gives ∂/∂θ of the second derivative along that.
  const Bytecode& adjoint() const { return derived(adjoint_, true); }

 private:
  HEAP_SHARED const Bytecode& derived(Bytecode& code, bool is_adjoint) const {
    const std::lock_guard lock(mutex_);
    if (!code.words.empty()) return code;
    const int own = program_.entries;
    Recording recording({{"theta and x", own}, {"tangent", is_adjoint ? own : 0}, {"direction", dim()}}, any_operands);
    const std::span<const Symbol> entries = recording.entries();
    const std::span<const Symbol> x = entries.subspan(parameters(), dim());
    const Symbol u = call(program_, entries)[0];
    const Symbol second =
        directional_derivative(directional_derivative(u, x, entries.last(dim())), x, entries.last(dim()));
    std::vector<Symbol> outputs;
    const auto add_gradient = [&](const Symbol& of, int count) {
      for (const Symbol& slope : gradient(of, entries.first(count))) outputs.push_back(slope);
    };
    if (is_adjoint) {
      add_gradient(directional_derivative(u, entries.first(own), entries.subspan(own, own)), parameters());
      add_gradient(second, parameters());
    } else {
      outputs.push_back(u);
      add_gradient(u, own);
      outputs.push_back(second);
    }
    return code = lower(recording.finish(outputs), static_cast<int>(entries.size()) - dim());
  }

  Program program_;
  Bytecode value_;
  mutable std::mutex mutex_;
  mutable Bytecode derivatives_;
  mutable Bytecode adjoint_;
};

}  // namespace heap::detail
