#pragma once

#include <heap/evolve/integrals/batch_multipliers.hpp>
#include <heap/evolve/stepping/rk4.hpp>
#include <heap/evolve/stepping/trajectory.hpp>
#include <heap/pde/time_marks.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace heap::detail {

/// A run that another ansatz or more damping may yet bring to its end.
class Divergence : public RunError {
 public:
  using RunError::RunError;
};

/// Integrates θ' = v(t, θ) for one problem. Each step draws fresh points and keeps them through its stages.
template <Real T, Backend B>
class TimeStepper {
 public:
  /// Solves the assembled QP into a view of the parameters' shape.
  using Velocity = std::function<void(const View<T, B>&)>;
  /// Called with the time after each step's first stage, when the QP is that of an accepted state. It may throw.
  using Inspect = std::function<void(double)>;
  /// Called after each adaptive step, with the velocity near its end.
  using Advance = std::function<void(ConstView<T, B>)>;

  /// How large the solution is at (t, θ), in any unit. A step's error is judged by that.
  using Size = std::function<double(double, const std::vector<double>&)>;

  TimeStepper(Assembler<T, B>& assembler, Velocity velocity, Inspect inspect, double horizon, std::uint64_t seed)
      : assembler_(assembler),
        integrals_(assembler),
        velocity_(std::move(velocity)),
        inspect_(std::move(inspect)),
        horizon_(horizon),
        random_{seed},
        shape_{1, 1, assembler.qp().parameters()},
        has_clock_(assembler.ansatz().traits().has_clock),
        stops_(TimeMarks(setting_of(assembler.members()[0])).stops()) {}

  HEAP_DIRECTS Trajectory with_equal_steps(std::span<const double> start, int steps) {
    return with_equal_steps(start, steps, {0, horizon_});
  }

  HEAP_DIRECTS Trajectory with_equal_steps(std::span<const double> start, int steps, Interval period) {
    Tensor<T, B> theta = to_tensor<T, B>(shape_, start);
    Trajectory path{{period.lower}, {to_doubles(theta)}, {}};
    const double length = (period.upper - period.lower) / horizon_ / steps;
    Rk4<T, B> rk4(shape_);
    for (int step = 0; step < steps; ++step) {
      const double progress = period.lower / horizon_ + step * length;
      begin_step(theta, progress, length);
      rk4.step(theta.view(), horizon_ * length, [&](ConstView<T, B> state, double share, View<T, B> out) {
        slope(state, share * length, out);
        if (share == 0) inspect_(progress * horizon_);
      });
      if (!all_finite(theta)) diverged(progress, "the parameters are no longer finite; try more time_steps");
      record(path, progress + length, theta, rk4.first_slope());
    }
    path.times.back() = period.upper;
    if (!setting_of(assembler_.members()[0]).timetable.empty()) path.slopes.push_back(path.slopes.back());
    return path;
  }

  /// Ralston's third-order method, with the midpoint rule inside it as the yardstick. Their difference is measured
  /// through J, that is in u: the parameters have many directions that hardly change the solution. Short steps then
  /// carry a kinked payoff through its stiff start, and lengthen as it smooths. They stop where a coefficient jumps.
  HEAP_DIRECTS Trajectory with_adaptive_steps(std::span<const double> start, Interval period, double tolerance,
                                              const Size& size, const Advance& advance = {}) {
    Tensor<T, B> theta = to_tensor<T, B>(shape_, start);
    Tensor<T, B> first(shape_);
    Tensor<T, B> second(shape_);
    Tensor<T, B> third(shape_);
    Tensor<T, B> stage(shape_);
    Tensor<T, B> image(Shape{1, 1, assembler_.qp().jacobian.points()});
    Trajectory path{{period.lower}, {to_doubles(theta)}, {}};
    if (period.lower == 0) first_size_ = size(0, path.states[0]) + 1e-100;
    std::vector<double> stops = stops_;
    std::erase_if(stops, [&](double t) { return t <= period.lower || t >= period.upper; });
    auto stop = stops.begin();
    const double finish = period.upper / horizon_;
    double share = 1e-3;
    for (double progress = period.lower / horizon_; progress < finish;) {
      const double end = stop != stops.end() ? *stop / horizon_ : finish;
      if (path.steps() >= most_steps + 2 * std::ssize(stops))
        diverged(progress, concat("it is too stiff to follow in ", most_steps, " steps"));
      begin_step(theta, progress, std::min(share, longest_share));
      slope(theta, 0, first.view());
      if (!all_finite(first)) diverged(progress, "the equation's right-hand side is not finite");
      inspect_(progress * horizon_);
      // A solution that has grown or decayed is judged by its present size.
      const double allowed = tolerance * (size(path.times.back(), path.states.back()) + 1e-100) / first_size_;
      for (bool accepted = false; !accepted;) {
        if (share < 1e-10) diverged(progress, "the step has shrunk to nothing, as it does when u blows up");
        share = std::min(share, longest_share);
        const double wished = share;
        const bool last = share * 1.01 >= end - progress;
        if (last) share = end - progress;
        const double length = share * horizon_;
        stage = theta + first * (length / 2);
        slope(stage, share / 2, second.view());
        stage = theta + second * (0.75 * length);
        slope(stage, 0.75 * share, third.view());
        stage = (first * 2 - second * 6 + third * 4) * (length / 9);
        multiply(assembler_.qp().jacobian, stage, image.view());
        const Index count = assembler_.qp().count;
        const double error = norm(image.view().slice(2, 0, count)) / std::sqrt(static_cast<double>(count)) / allowed;
        accepted = error <= 1;
        if (accepted) {
          theta += stage + second * length;
          progress = last ? end : progress + share;
          if (last && stop != stops.end()) ++stop;
          record(path, progress, theta, first);
          if (advance) advance(third);
        }
        share *= std::isfinite(error) ? std::clamp(0.8 / std::cbrt(error), 0.2, 2.5) : 0.2;
        if (accepted && last) share = wished;
      }
    }
    slope(theta, path.times.back() / horizon_ - path.times.end()[-2] / horizon_, first.view());
    path.slopes.push_back(all_finite(first) ? to_doubles(first) : path.slopes.back());
    path.times.back() = period.upper;
    return path;
  }

  /// The period after an event at the horizon.
  HEAP_DIRECTS Trajectory of_no_length(std::span<const double> start) {
    const Tensor<T, B> theta = to_tensor<T, B>(shape_, start);
    Tensor<T, B> velocity(shape_);
    begin_step(theta, 1, 0);
    slope(theta, 0, velocity.view());
    if (!all_finite(velocity)) diverged(1, "the equation's right-hand side is not finite");
    return {{horizon_}, {to_doubles(theta)}, {to_doubles(velocity)}};
  }

 private:
  static constexpr Index most_steps = 2000;
  static constexpr double longest_share = 0.1;

  void begin_step(ConstView<T, B> theta, double progress, double share) {
    assembler_.draw(random_.next_key(), progress, share);
    integrals_.begin_step(theta);
  }

  void slope(ConstView<T, B> theta, double elapsed, const View<T, B>& out) {
    assembler_.assemble(theta, elapsed);
    integrals_.keep(theta, elapsed == 0, out, [&] { velocity_(out); });
    if (has_clock_) out.slice(2, 0, 1).assign(1);
  }

  void record(Trajectory& path, double progress, const Tensor<T, B>& theta, const Tensor<T, B>& first) const {
    path.times.push_back(progress * horizon_);
    path.states.push_back(to_doubles(theta));
    path.slopes.push_back(to_doubles(first));
    path.keys.push_back(assembler_.key_of(0));
  }

  [[noreturn]] void diverged(double progress, const std::string& cause) const {
    throw Divergence(concat("the run diverged at t = ", progress * horizon_, ": ", cause));
  }

  Assembler<T, B>& assembler_;
  BatchMultipliers<T, B> integrals_;
  Velocity velocity_;
  Inspect inspect_;
  double horizon_;
  Random random_;
  Shape shape_;
  bool has_clock_;
  std::vector<double> stops_;
  double first_size_ = 1;
};

}  // namespace heap::detail
