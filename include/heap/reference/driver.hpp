#pragma once

#include <heap/reference/process.hpp>

#include <array>

namespace heap::detail {

/// What is left of F[u] once the process dX = b dt + σ dW has taken its part: F = ½ tr(σσᵀ∇²u) + b·∇u + f(t, x, u, ∇u).
class Driver {
 public:
  /// Refuses a problem that has no such form, as seen where paths from `x` lead.
  Driver(const Process& process, Point x, const char* method) : process_(process) {
    process.require_point(x);
    require(!process.is_constrained(), method, " cannot impose constraints");
    LocalState state{LocalState::repeated(x, 8 * point_group)};
    constexpr int steps = 32;
    for (int step = steps; step > 0; --step) {
      process.advance(process.horizon() * step / steps, state.x, process.horizon() / steps, step);
    }
    state.u = process.initial(state.x);
    const Tensor<double> rates = (*this)(process.horizon() / 2, state);
    size_ = maximum(abs(state.u) + abs(rates) * process.horizon());
    if (!(size_ > 0)) size_ = 1;
    // The values that u takes later may be far from g's.
    Tensor<double> values = random_uniform<double>(state.u.shape(), 3);
    values = state.u + values * size_;
    for (const double share : {0.1, 0.5, 1.0}) probe(share * process.horizon(), state, values, method);
  }

  /// f, at a state whose `diffusion` is zero.
  Tensor<double> operator()(double t, const LocalState& state) const {
    const Tensor<double> drift = process_.drift(t, state.x);
    const Tensor<double> transport = sum(drift * state.gradient, 0);
    const Tensor<double> whole = process_.rhs(t, state);
    return whole - transport[0];
  }

  /// The change in f over a change of `step` in u, per unit. `rates` is f at `state`, which is left as it was.
  Tensor<double> by_value(double t, LocalState& state, const Tensor<double>& rates, double step) const {
    const Tensor<double> held = state.u;
    state.u += step;
    const Tensor<double> moved = (*this)(t, state);
    state.u = held;
    return (moved - rates) / step;
  }

  /// The same for each entry of ∇u, [dim, points].
  Tensor<double> by_gradient(double t, LocalState& state, double step) const {
    const Tensor<double> whole = process_.rhs(t, state);
    Tensor<double> slopes = process_.drift(t, state.x);
    for (int i = 0; i < process_.dim(); ++i) {
      const Tensor<double> held = state.gradient[i];
      state.gradient[i] += step;
      const Tensor<double> moved = process_.rhs(t, state);
      slopes[i].assign((moved - whole) / step - slopes[i]);
      state.gradient[i].assign(held);
    }
    return slopes;
  }

  bool reads_gradient() const { return reads_gradient_; }
  bool is_linear() const { return linear_; }
  /// A typical |u|.
  double size() const { return size_; }

 private:
  void probe(double t, LocalState state, const Tensor<double>& values, const char* method) {
    const Tensor<double> noise = random_normal<double>(state.x.shape(), 2);
    const Tensor<double> slopes = noise * size_ / (abs(state.x) + 1);
    const auto at = [&](double value_share, double slope_share) {
      state.u = values * value_share;
      state.gradient = slopes * slope_share;
      return (*this)(t, state);
    };
    const Tensor<double> whole = at(1, 1);
    require(all_finite(whole), "the equation's right-hand side is not finite");
    const double rate = size_ / process_.horizon();
    const auto vanishes = [&](const Tensor<double>& gap) {
      return maximum(abs(gap)) <= 1e-9 * (maximum(abs(whole)) + rate);
    };
    const std::array others{at(1, 0), at(-0.4, 0.6), at(0.3, 0.1), at(0.3, 1.5)};
    reads_gradient_ = reads_gradient_ || !vanishes(whole - others[0]);
    linear_ = linear_ && vanishes(whole + others[1] - others[2] - others[3]);
    state.diffusion = noise[0] * rate;
    const Tensor<double> diffused = at(1, 1);
    require(vanishes(diffused - whole - state.diffusion), method,
            " needs a right-hand side that is at.diffusion plus terms without it");
  }

  const Process& process_;
  double size_ = 1;
  bool reads_gradient_ = false;
  bool linear_ = true;
};

}  // namespace heap::detail
