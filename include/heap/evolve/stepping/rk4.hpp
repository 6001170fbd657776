#pragma once

#include <heap/tensor/tensor.hpp>

namespace heap::detail {

/// The classical fourth-order Runge-Kutta step. It neither allocates nor waits for the device, so it can be replayed.
template <Real T, Backend B>
class Rk4 {
 public:
  explicit Rk4(const Shape& shape) : first_(shape), slope_(shape), total_(shape), stage_(shape) {}

  /// Advances `state` by `length`, a number or a tensor that broadcasts to the state. velocity(state, share, out)
  /// writes the slope at `share` (0, 1/2 or 1) of the way through the step.
  template <class Length, class Velocity>
  void step(const View<T, B>& state, const Length& length, const Velocity& velocity) {
    velocity(View<const T, B>(state), 0.0, first_.view());
    total_ = first_;
    for (int stage = 0; stage < 3; ++stage) {
      const double share = stage < 2 ? 0.5 : 1.0;
      stage_ = state + (stage == 0 ? first_ : slope_) * length * share;
      velocity(View<const T, B>(stage_.view()), share, slope_.view());
      total_ += slope_ * (1 / share);
    }
    state += total_ * length * (1.0 / 6);
  }

  /// The slope at the start of the last step.
  const Tensor<T, B>& first_slope() const { return first_; }

 private:
  Tensor<T, B> first_;
  Tensor<T, B> slope_;
  Tensor<T, B> total_;
  Tensor<T, B> stage_;
};

}  // namespace heap::detail
