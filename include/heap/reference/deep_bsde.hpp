#pragma once

#include <heap/ad/operations.hpp>
#include <heap/learn/training/adam.hpp>
#include <heap/reference/driver.hpp>
#include <heap/reference/estimate.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace heap::reference {

struct DeepBsdeOptions {
  int time_steps = 20;  // the bias is of first order in the step
  int iterations = 500;
  int batch = 64;  // paths in an iteration, rounded up to a multiple of 32
  int width = 0;   // of each step's two hidden layers; 0 takes dim + 10
  double learning_rate = 1e-2;
  std::uint64_t seed = 0;
};

struct DeepBsdeResult {
  double value = 0;
  std::vector<double> gradient;  // much rougher than the value
  /// How far the last paths end from g, in the root mean square, over g's own spread: 0 for a perfect hedge, and about
  /// 1 for none.
  double mismatch = 0;
};

}  // namespace heap::reference

namespace heap::detail {

/// The method of E, Han and Jentzen (2017). Along a path X, Y = u(T − s, X_s) obeys dY = −f ds + ∇u·σ dW and ends at
/// g(X_T). The start Y₀ is a parameter, a network for each time step gives ∇u, and Adam closes the gap at the end.
/// Fixed means and spreads from a pilot sample take the place of their batch normalisation.
template <Real T = double>
class DeepBsde {
 public:
  DeepBsde(const Process& process, Point x, const reference::DeepBsdeOptions& options)
      : process_(process),
        driver_(process, x, "deep_bsde"),
        start_(x),
        options_(options),
        steps_(options.time_steps),
        length_(process.horizon() / options.time_steps),
        sizes_{process.dim(), width(), width(), process.dim()},
        weights_(Shape{1 + offset(layers)}),
        adam_(weights_.size(), {.beta2 = 0.99}),
        random_{options.seed} {
    for (int index = 0; index + 1 < layers; ++index) {  // the last layer starts at zero
      const View<T> matrix = layer(weights_.view(), index).slice(2, 0, sizes_[index]);
      matrix.assign(random_normal<T>(matrix.shape(), random_.next_key()));
      matrix *= std::sqrt(2.0 / sizes_[index]);
    }
    measure_units();
  }

  reference::DeepBsdeResult operator()() {
    SampleMean late_loss;
    reference::DeepBsdeResult result;
    for (int iteration = 0; iteration < options_.iterations; ++iteration) {
      tape_.clear();
      draw(padded(options_.batch));
      const Var<T> flat = tape_.parameter(weights_, adam_.gradient());
      const Var<T> slopes = gradients(flat);
      const Var<T> hedges = sum(slopes * tape_.constant(shocks_), 1);
      Var<T> y = flat.slice(0, offset(layers), 1) * spread_ + guess_ + tape_.constant(zeros_);
      result.value = y.value().data()[0];
      result.gradient = slopes.value()[0].pick(1, 0).to_vector();
      for (Index step = 0; step < steps_; ++step) y = y + hedges[step][0] - drive(step, y, slopes[step]) * length_;
      const Var<T> loss = mean(square((y - tape_.constant(ends_)) / spread_));
      if (!std::isfinite(loss.value().item())) throw RunError("deep_bsde diverged; try a lower learning_rate");
      tape_.backward(loss);
      const double share = static_cast<double>(iteration) / options_.iterations;
      adam_.step(weights_.view(), options_.learning_rate * square(std::cos(share * std::numbers::pi / 2)));
      if (iteration >= options_.iterations - 20) late_loss.add(loss.value().item());
    }
    result.mismatch = std::sqrt(late_loss.mean());
    return result;
  }

 private:
  static constexpr int layers = 3;

  Index width() const { return options_.width > 0 ? options_.width : process_.dim() + 10; }

  Index offset(int index) const {
    return index == 0 ? 0 : offset(index - 1) + steps_ * sizes_[index] * (sizes_[index - 1] + 1);
  }

  /// [steps, outputs, inputs + 1], with the bias last.
  template <class Flat>
  Flat layer(const Flat& flat, int index) const {
    return flat.slice(0, offset(index), offset(index + 1) - offset(index))
        .reshaped({steps_, sizes_[index + 1], sizes_[index] + 1});
  }

  void draw(Index paths) {
    if (zeros_.size() != paths) {
      places_ = shocks_ = Tensor<T>(Shape{steps_, process_.dim(), paths});
      zeros_ = Tensor<T>(Shape{paths});
    }
    Tensor<T> x = LocalState::repeated(start_, paths);
    for (Index step = 0; step < steps_; ++step) {
      places_[step].assign(x);
      shocks_[step].assign(process_.advance(time_at(step), x, length_, random_.next_key()));
    }
    ends_ = process_.initial(x);
  }

  void measure_units() {
    constexpr Index paths = 1024;
    draw(paths);
    const auto root_mean_square = [&](const Tensor<T>& x) -> Tensor<T> {
      const Tensor<T> squares = sum(square(x), 2);
      return sqrt(squares / paths);
    };
    centres_ = sum(places_ / paths, 2);
    const Tensor<T> moves = root_mean_square(shocks_);
    const Tensor<T> spreads = root_mean_square(places_ - centres_);
    gains_ = select(moves > 0, 1 / (spreads + moves), 0);

    SampleMean payoff;
    for (const double value : ends_.to_vector()) payoff.add(value);
    guess_ = payoff.mean();
    for (Index step = steps_ - 1; step >= 0; --step) {
      LocalState state{places_[step]};
      state.u += guess_;
      guess_ += length_ * sum(driver_(time_at(step), state)) / paths;
    }
    spread_ = std::max({payoff.deviation(), std::abs(guess_ - payoff.mean()), 1e-6 * driver_.size()});
    // Outputs of order 1 then hedge g's spread.
    slope_units_ = select(moves > 0, spread_ / std::sqrt(steps_ * process_.dim()) / moves, 0);
  }

  double time_at(Index step) const { return static_cast<double>(steps_ - step) * length_; }

  /// ∇u at every step of every path, [steps, dim, paths].
  Var<T> gradients(const Var<T>& flat) {
    const View<T> inputs = tape_.scratch(places_.shape());
    inputs.assign((places_ - centres_) * gains_);
    Var<T> hidden = tape_.constant(inputs);
    for (int index = 0; index < layers; ++index) {
      const Var<T> matrix = layer(flat, index);
      const Var<T> product = matmul(matrix.slice(2, 0, sizes_[index]), hidden);
      // Adam moves each weight by about its rate, so the last layer's many inputs are scaled down.
      const Var<T> bias = matrix.slice(2, sizes_[index], 1);
      hidden = index + 1 < layers ? relu(product + bias) : product / std::sqrt(sizes_[index]) + bias;
    }
    return hidden * tape_.constant(slope_units_);
  }

  /// f as a node of the tape. Its adjoint takes differences of the user's right-hand side.
  Var<T> drive(Index step, const Var<T>& y, const Var<T>& slopes) {
    const auto state = [=, this] { return LocalState{places_[step], slopes.value(), y.value()}; };
    const double t = time_at(step);
    return tape_.node(
        y.shape(), {y, slopes}, [&](const View<T>& out) { out.assign(driver_(t, state())); },
        [=, this](const auto& out, const auto& seed) {
          LocalState at = state();
          const Tensor<T> by_value = driver_.by_value(t, at, out, 1e-6 * driver_.size());
          y.accumulate(seed * by_value);
          if (!driver_.reads_gradient()) return;
          const Tensor<T> by_gradient = driver_.by_gradient(t, at, 1e-6 * maximum(slope_units_[step]) + 1e-300);
          slopes.accumulate(seed * by_gradient);
        });
  }

  const Process& process_;
  Driver driver_;
  Point start_;
  reference::DeepBsdeOptions options_;
  Index steps_;
  double length_;
  std::array<Index, layers + 1> sizes_;
  Tensor<T> weights_;  // the layers, then Y₀
  Adam<T> adam_;
  Random random_;
  Tape<T> tape_;
  Tensor<T> places_;  // X, [steps, dim, paths]
  Tensor<T> shocks_;  // σ ΔW
  Tensor<T> ends_;    // g(X_T)
  Tensor<T> zeros_;
  Tensor<T> centres_;  // [steps, dim, 1], like the next two
  Tensor<T> gains_;
  Tensor<T> slope_units_;
  double guess_ = 0;
  double spread_ = 1;
};

}  // namespace heap::detail

namespace heap::reference {

/// u(x) at the horizon, for an equation without constraints that may be nonlinear in u and ∇u.
inline DeepBsdeResult deep_bsde(const Problem& problem, Point x, const DeepBsdeOptions& options = {}) {
  detail::require_between(options.time_steps, 1, 1e4, "time_steps");
  detail::require_between(options.iterations, 1, 1e9, "iterations");
  detail::require_between(options.batch, 1, 1e6, "batch");
  detail::require_between(options.width, 0, 1e4, "width");
  detail::require_positive(options.learning_rate, "learning_rate");
  const detail::Process process(problem);
  return detail::DeepBsde<>(process, x, options)();
}

}  // namespace heap::reference
