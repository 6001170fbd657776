#pragma once

#include <heap/learn/adam.hpp>
#include <heap/learn/cohort.hpp>
#include <heap/learn/train_options.hpp>

#include <chrono>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

namespace heap::detail {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A network whose outputs are zero but for two biases: y⁰ starts as the multiplier that clips the target, and the
/// columns start slightly apart, or they would stay equal for ever.
template <Backend B>
Hypernetwork<float, B> fresh_network(const Model& model, std::uint64_t seed) {
  Hypernetwork<float, B> network(hypernetwork_sizes(model), seed);
  const ControlLayout layout{model.options.iterations, model.options.columns};
  const View<float, B> bias = network.layer(network.weights(), model.options.blocks + 1)[model.options.width];
  bias.slice(0, layout.clip_weight(), 1).assign(1);
  if (layout.columns > 1) {
    const auto noise = random_normal<float, B>({layout.start() - layout.spread_x()}, split_key(seed, 1U << 20));
    bias.slice(0, layout.spread_x(), noise.size()).assign(0.02 / static_cast<double>(layout.columns) * noise);
  }
  return network;
}

/// Adam on local gradients at the states that the operator itself visits. The weights with the least validation loss
/// are kept, the starting ones included, so training never ends worse than it began.
template <Backend B>
class Trainer {
 public:
  /// `model` has its scope, form, ansatz and base, and weights if training resumes. `clock` started with the budget.
  Trainer(const InstanceFamily<B>& family, Model model, const TrainOptions& options, const Stopwatch& clock)
      : family_(family),
        options_(options),
        clock_(clock),
        model_(std::move(model)),
        given_time_steps_(options.form.time_steps),
        random_{split_key(options.seed, 1 + model_.training.steps)},
        network_(options.resume != nullptr ? network_of<float, B>(model_) : fresh_network<B>(model_, options.seed)),
        adam_(network_.weights().size(), {.beta2 = 0.99, .epsilon = 1e-12, .max_norm = 1}),
        fit_(model_.learned),
        validation_(validation_members()) {}

  Model run() && {
    const double before = clock_.seconds();
    choose_time_steps();
    if (options_.resume == nullptr) measure_scales();
    const double first_loss = validate(0, 0);
    if (options_.resume == nullptr) model_.training.untrained_loss = first_loss;
    const double begin = clock_.seconds();
    const double span = 60 * options_.minutes - begin - (begin - before);  // the same work closes the run

    int step = 0;
    const auto spent = [&] {
      if (options_.steps > 0) return static_cast<double>(step) / options_.steps;
      return span > 0 ? (clock_.seconds() - begin) / span : 1;
    };
    for (int round = 1; spent() < 1; ++round) {
      for (; spent() < static_cast<double>(round) / rounds; ++step) descend(step, spent());
      if (step < validated_at_ + least_round && spent() < 1) continue;
      const bool diverged = !std::isfinite(validate(step, std::min(spent(), 1.0)));
      // A more exact operator is also a stiffer one.
      const bool due = diverged || (round % 5 == 2 && step >= 10 * least_round);
      if (due && given_time_steps_ == 0 && spent() < 1) choose_time_steps();
    }

    network_.weights().assign(best_weights_);
    if (given_time_steps_ == 0) choose_time_steps();
    if (given_time_steps_ == 0 ? validation_.diverged() : std::isinf(best_loss_)) {
      throw RunError(
          concat("training failed: the operator's solutions diverge with ", model_.options.time_steps, " time steps"));
    }
    model_.learned.weights = best_weights_.to_vector();
    model_.training.steps += step;
    model_.training.seconds += clock_.seconds();
    model_.training.loss = best_loss_;
    return std::move(model_);
  }

 private:
  static constexpr int rounds = 20;
  static constexpr int least_round = 50;       // steps; a validation costs about half as much
  static constexpr int steps_per_polish = 25;  // keeps costly fits to a small share of the work
  static constexpr int most_accurate_steps = 32;
  static constexpr int most_time_steps = 256;  // only stability may ask for this many
  static constexpr std::uint64_t validation_seed = 0;

  Cohort<B> validation_members() {
    Random random{validation_seed};
    return {family_, fit_, options_.batch, random};
  }

  void rebuild() {
    rollout_.emplace(model_, network_, validation_.members, model_.options.time_steps, false);
    gradient_.emplace(model_, network_, validation_.members, options_.loss);
  }

  /// The least power of two whose doubling changes the validation members' answers by a small share of their movement,
  /// or by much less than the operator's own residual does. It leaves those members solved.
  void choose_time_steps() {
    int& steps = model_.options.time_steps;
    const auto movement = [&](int count) {
      steps = count;
      rebuild();
      validation_.solve(*rollout_, validation_seed);
      return validation_.movement(model_.learned.ansatz);
    };
    Tensor<double> coarse = movement(given_time_steps_ > 0 ? given_time_steps_ : 2);
    while (given_time_steps_ == 0 && steps < (validation_.diverged() ? most_time_steps : most_accurate_steps)) {
      const bool sound = !validation_.diverged();
      Tensor<double> fine = movement(2 * steps);
      const double residual = std::sqrt(validation_.loss(*gradient_, validation_seed + 1) / options_.loss.pde);
      const double allowed = std::clamp(0.25 * residual, 0.003, 0.1);
      const double size = maximum(abs(fine)) + 1e-300;  // squares of the movement itself may underflow
      if (sound && norm((fine - coarse) / size) <= allowed * norm(fine / size)) {
        movement(steps / 2);
        return;
      }
      coarse = std::move(fine);
    }
  }

  /// Sets the units of the hypernetwork's inputs and outputs from the untrained operator, which does not use them.
  void measure_scales() {
    Learned& learned = model_.learned;
    double distance = 0;
    double speed = 0;
    for (const Trajectory& path : validation_.paths) {
      const std::vector<double>& last = path.states[(sound_states(path) - 1) / 2];
      for (std::size_t i = 0; i < last.size(); ++i) {
        distance += square(last[i] - learned.base[i]);
        speed += square(path.slopes[0][i]);
      }
    }
    if (!std::isfinite(speed)) throw RunError("training failed: the equation's right-hand side is not finite at t = 0");
    const auto count = static_cast<double>(validation_.paths.size() * learned.base.size());
    learned.state_scale = 2 * std::sqrt(distance / count) + 1e-6;
    learned.velocity_scale = std::sqrt(speed / count) + 1e-20;
    rebuild();
  }

  void descend(int step, double spent) {
    // The states must keep up with the weights, most of all early on: on stale ones, training walks into instability.
    if (step >= explore_at_) {
      experience_.renew(*rollout_, random_.next_key(), fit_.polishes() * steps_per_polish <= step,
                        [&] { return Cohort<B>(family_, fit_, options_.batch, random_); });
      explore_at_ = step + static_cast<int>((1 + 4 * spent) * model_.options.time_steps);
    }
    const States<B> states = experience_.draw(options_.batch, random_);
    gradient_->accumulate(states, random_.next_key(), options_.dropout, adam_.gradient());
    const double warmed = std::min(1.0, (step + 1) / 30.0);
    adam_.step(network_.weights(), options_.learning_rate * warmed * square(std::cos(spent * std::numbers::pi / 2)));
  }

  double validate(int step, double spent) {
    if (step > 0) validation_.solve(*rollout_, validation_seed);
    const double loss = validation_.loss(*gradient_, validation_seed + 1);
    if (step == 0 || loss < best_loss_) {
      best_loss_ = loss;
      best_weights_ = network_.weights();
    }
    validated_at_ = step;
    if (options_.progress) options_.progress({step, clock_.seconds(), spent, loss, best_loss_});
    return loss;
  }

  const InstanceFamily<B>& family_;
  const TrainOptions& options_;
  Stopwatch clock_;
  Model model_;
  int given_time_steps_;
  Random random_;
  Hypernetwork<float, B> network_;
  Adam<float, B> adam_;
  MemberFitter<B> fit_;
  Cohort<B> validation_;
  Experience<B> experience_;
  std::optional<Rollout<B>> rollout_;
  std::optional<LocalGradient<float, B>> gradient_;
  Tensor<float, B> best_weights_;
  double best_loss_ = 0;
  int validated_at_ = 0;
  int explore_at_ = 0;
};

}  // namespace heap::detail
