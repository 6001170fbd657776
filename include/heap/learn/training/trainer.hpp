#pragma once

#include <heap/learn/training/adam.hpp>
#include <heap/learn/training/experience.hpp>
#include <heap/learn/training/recipe.hpp>
#include <heap/learn/training/standing.hpp>
#include <heap/learn/training/validation.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <utility>

namespace heap::detail {

/// Adam on the operator's own solutions. The weights with the least validation loss are kept, the starting ones
/// included, so training never ends worse than it began. Between two steps, all that matters is in `checkpoint()`.
template <Backend B>
class Trainer {
 public:
  /// `model` has its scope, form, ansatz and base, and weights if training resumes. `clock` started with the call.
  Trainer(const Family& family, Model model, const TrainOptions& options, std::function<double()> clock)
      : family_(family),
        options_(options),
        clock_(std::move(clock)),
        model_(std::move(model)),
        resumed_(model_.is_checkpoint()),
        state_(std::exchange(model_.learned.unfinished, {}).value_or(TrainingState{})),
        earlier_seconds_(model_.training.seconds),
        run_seconds_(state_.seconds),
        key_(split_key(options.seed, 1 + model_.training.steps - state_.step)),
        network_(options.resume != nullptr ? network_of<float, B>(model_) : fresh_network<B>(model_, options.seed)),
        adam_(network_.weights().size(), {.beta2 = 0.99, .epsilon = 1e-12, .max_norm = options.max_gradient_norm}),
        work_(options, model_.learned),
        validation_(draw_cohort(0, 0, &RandomStart::test).first, work_, model_, options) {}

  Model run() && {
    resumed_ ? restore() : open();
    double saved_at = resumed_ ? clock_() : -HUGE_VAL;
    for (;;) {
      const auto [share, stops] = standing_of(options_, state_, run_seconds_, clock_, options_.stop && options_.stop());
      if (share >= 1) return close();
      review_if_due(share);
      if (stops) return checkpoint();
      if (leads() && options_.checkpoint && clock_() - saved_at >= options_.checkpoint_seconds) {
        options_.checkpoint(checkpoint());
        saved_at = clock_();
      }
      descend(share);
    }
  }

 private:
  static constexpr int steps_per_refit = 25;  // keeps costly fits to a small share of the work

  bool leads() const { return options_.team.rank == 0; }
  bool is_local() const { return options_.gradient == Gradient::local; }
  bool chooses_time_steps() const { return options_.form.time_steps == 0; }

  double rate(double share) const {
    const double warmed = std::min(1.0, (state_.step + 1) / (is_local() ? 30.0 : 5.0));
    return std::ldexp(options_.learning_rate, -state_.setbacks) * warmed *
           square(std::cos(share * std::numbers::pi / 2));
  }

  /// With the number of its members that were costly to fit.
  std::pair<Cohort, int> draw_cohort(std::uint64_t key, int number, WeightSpread RandomStart::*spread) {
    Cohort cohort = Cohort::draw(family_, options_.batch, key, number);
    Random random{split_key(~key, number)};
    for (int m = 0; options_.random_start && m < options_.batch; ++m) {
      cohort.starts.push_back(random_network(model_.learned.ansatz, *options_.random_start.*spread, random.next_key()));
    }
    const int refits = options_.random_start ? 0 : work_.fit(cohort);
    return {std::move(cohort), refits};
  }

  void open() {
    const double before = clock_();
    if (options_.resume == nullptr) {
      // An untrained CSO stands still, so the scales of both kinds come from the untrained HEAP.
      const OperatorOptions form = model_.options;
      model_.options.kind = OperatorKind::heap;
      model_.options.width = 1;
      const Hypernetwork<float, B> neutral = fresh_network<B>(model_, options_.seed);
      validation_.choose_time_steps(neutral);
      validation_.measure_scales();
      model_.options.kind = form.kind;
      model_.options.width = form.width;
      validation_.adopt(network_);
    } else {
      validation_.choose_time_steps(network_);
    }
    state_.closing_seconds = chooses_time_steps() ? clock_() - before : 0;
    const double loss = validate(0);
    if (options_.resume == nullptr) model_.training.untrained_loss = loss;
    state_.opening_seconds = clock_();
  }

  void restore() {
    network_.weights().upload(std::exchange(state_.weights, {}));
    adam_.moments().upload(std::exchange(state_.moments, {}));
    adam_.resume_at(state_.adam_steps);
    experience_ = {std::exchange(state_.cohorts, {}), family_, options_.batch, key_};
    validation_.adopt(network_);
  }

  Model checkpoint() {
    Model saved = model_;
    saved.training.seconds = earlier_seconds_ + clock_();
    TrainingState& state = saved.learned.unfinished.emplace(state_);
    note_run(state, options_, family_, run_seconds_ + clock_());
    const AdamControl<float> adam = adam_.progress();
    state.adam_steps = static_cast<int>(adam.steps);
    state.skipped += static_cast<int>(adam.skipped);
    state.weights = network_.weights().to_vector();
    state.moments = adam_.moments().to_vector();
    state.cohorts = experience_.stored();
    return saved;
  }

  Model close() {
    if (state_.step > state_.validated_at) validate(1);
    network_.weights().upload(model_.learned.weights);
    if (chooses_time_steps()) validation_.choose_time_steps(network_);
    if (chooses_time_steps() ? validation_.diverged() : std::isinf(model_.training.loss)) {
      throw RunError(
          concat("training failed: the operator's solutions diverge with ", model_.options.time_steps, " time steps"));
    }
    model_.training.seconds = earlier_seconds_ + clock_();
    return std::move(model_);
  }

  /// New members, if their fits are affordable, and otherwise old ones.
  Cohort& next_cohort() {
    if (!experience_.empty() && state_.refits > state_.step / steps_per_refit) return experience_.revisit();
    auto [cohort, refits] = draw_cohort(key_, state_.cohorts_drawn++, &RandomStart::training);
    state_.refits += refits;
    return experience_.add(std::move(cohort));
  }

  void descend(double share) {
    Random random{split_key(split_key(key_, 1ULL << 32), state_.step)};
    if (is_local()) {
      // The states must keep up with the weights, most of all early on: on stale ones, training walks into instability.
      if (state_.step >= state_.explore_at || experience_.empty()) {
        work_.solve(next_cohort(), random.next_key());
        state_.explore_at = state_.step + static_cast<int>((1 + 4 * share) * model_.options.time_steps);
      }
      const States states = experience_.draw(options_.batch, random);
      work_.local_gradient(states, random.next_key(), adam_.gradient());
    } else {
      work_.path_gradient(next_cohort(), random.next_key(), adam_.gradient());
    }
    adam_.step(network_.weights(), rate(share));
    ++state_.step;
    ++model_.training.steps;
  }

  void review_if_due(double share) {
    const int rounds = options_.validations > 0 ? options_.validations : 20;
    const int cheap_gap = is_local() ? 50 : 2;  // steps; a validation costs about half as much
    const int round = static_cast<int>(share * rounds + 1e-9);
    const int steps = state_.step - state_.validated_at;
    if (round <= state_.round || steps < (options_.validations > 0 ? 1 : cheap_gap)) return;
    // A more exact operator is also a stiffer one, so the time steps are chosen again at 10%, 35%, 60% and 85%.
    const auto stage = [&](int at) { return (20 * at / rounds + 3) / 5; };
    const bool stiffer = stage(round) > stage(state_.round) && state_.step >= 10 * cheap_gap;
    state_.round = round;

    bool failed = std::isinf(validate(share));
    if (chooses_time_steps() && (failed || stiffer)) {
      validation_.choose_time_steps(network_);
      failed = validation_.diverged();
    }
    const bool stuck = 2 * model_.training.curve.back().skipped > steps;
    if ((failed || stuck) && std::isfinite(model_.training.loss)) fall_back();
  }

  /// Starts again from the best weights, at half the learning rate.
  void fall_back() {
    network_.weights().upload(model_.learned.weights);
    adam_.moments().assign(0);
    adam_.resume_at(0);
    experience_ = {};
    ++state_.setbacks;
    if (chooses_time_steps()) validation_.choose_time_steps(network_);
  }

  double validate(double share) {
    const auto [loss, step_sizes] = validation_.judge();
    TrainingRecord& record = model_.training;
    const bool is_best = state_.step == 0 || loss < record.loss;
    if (is_best) {
      record.loss = loss;
      model_.learned.weights = network_.weights().to_vector();
    }
    const AdamControl<float> adam = adam_.progress();
    adam_.resume_at(adam.steps);
    const int skipped = std::exchange(state_.skipped, 0) + static_cast<int>(adam.skipped);
    record.seconds = earlier_seconds_ + clock_();
    record.curve.push_back({record.steps, record.seconds, loss, share < 1 ? rate(share) : 0, adam.norm, skipped});
    state_.validated_at = state_.step;

    if (!leads() || !options_.progress) return loss;
    std::optional<Model> latest;
    if (!is_best) latest.emplace(model_).learned.weights = network_.weights().to_vector();
    const auto middle = step_sizes.begin() + std::ssize(step_sizes) / 2;
    options_.progress({state_.step,
                       run_seconds_ + clock_(),
                       share,
                       loss,
                       record.loss,
                       {step_sizes.begin(), middle},
                       {middle, step_sizes.end()},
                       latest ? &*latest : &model_});
    return loss;
  }

  const Family& family_;
  const TrainOptions& options_;
  std::function<double()> clock_;
  Model model_;  // with the best weights
  bool resumed_;
  TrainingState state_;
  double earlier_seconds_;  // of all training before this call
  double run_seconds_;      // of those, the ones that count against this budget
  std::uint64_t key_;
  Hypernetwork<float, B> network_;
  Adam<float, B> adam_;
  BatchWork<B> work_;
  Validation<B> validation_;
  Experience experience_;
};

}  // namespace heap::detail
