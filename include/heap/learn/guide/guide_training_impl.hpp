#pragma once

#include <heap/learn/guide/guide_design.hpp>
#include <heap/learn/guide/guide_training.hpp>
#include <heap/learn/guide/imitation.hpp>
#include <heap/learn/guide/natural_descent.hpp>
#include <heap/learn/guide/unroll_tuning.hpp>
#include <heap/learn/training/recipe.hpp>
#include <heap/learn/training/standing.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace heap::detail {

/// Takes turns at teaching new members and at descending on all so far. The weights with the least validation error are
/// kept. Steps come in runs that share a metric, and between two runs all that matters is in `checkpoint()`.
class GuideTrainer {
 public:
  HEAP_DIRECTS GuideTrainer(const Family& family, Model model, const TrainOptions& options,
                            const std::function<double()>& clock)
      : family_(family),
        options_(options),
        clock_(clock),
        model_(std::move(model)),
        resumed_(model_.is_checkpoint()),
        state_(std::exchange(model_.learned.unfinished, {}).value_or(TrainingState{})),
        earlier_seconds_(model_.training.seconds),
        run_seconds_(state_.seconds),
        key_(split_key(options.seed, 1 + model_.training.steps - state_.step)),
        weights_(model_.learned.guide->weight_shape(model_.learned.ansatz.parameters())),
        lessons_(family, model_, split_key(key_, 0)),
        descent_(model_.learned, weights_, 2 * Index{options.batch}) {
    load(resumed_ ? state_.weights : model_.learned.weights);
    lessons_.restore(std::exchange(state_.cohorts, {}));
  }

  HEAP_DIRECTS Model run() && {
    lessons_.grow_to(0);
    if (!resumed_) {
      open();
      if (periods() == 1) {  // the unroll alone knows nothing of events
        Model alone = unaided();
        if (all_agree(is_accurate(alone))) return finished(imitated(std::move(alone)));
      }
      state_.opening_seconds = clock_();
    }
    for (double saved_at = resumed_ ? clock_() : -HUGE_VAL;;) {
      const auto [share, stops] = standing_of(options_, state_, run_seconds_, clock_, wants_stop_);
      if (share >= 1) return close();
      const int round = static_cast<int>(share * (options_.validations > 0 ? options_.validations : 20) + 1e-9);
      if (round > std::exchange(state_.round, round)) validate(share);
      if (stops) return checkpoint();
      if (leads() && options_.checkpoint && clock_() - saved_at >= options_.checkpoint_seconds) {
        options_.checkpoint(checkpoint());
        saved_at = clock_();
      }
      descend(share);
    }
  }

 private:
  static constexpr Index most_lessons = 4096;
  static constexpr int steps_per_lesson = 16;  // for each period; teaching then takes about half of the time
  static constexpr int longest_run = 32;

  bool leads() const { return options_.team.rank == 0; }
  bool all_agree(bool own) const { return agreed(options_.team, {own ? 1.0 : 0.0})[0] > 0; }
  int periods() const { return model_.learned.guide->periods; }

  double rate(double share) const {
    const double usual = 0.2 * options_.learning_rate / TrainOptions{}.learning_rate;
    return std::ldexp(usual, -state_.setbacks) * (1 - share);
  }

  std::vector<float> rounded() const { return {weights_.data(), weights_.data() + weights_.size()}; }
  void load(const std::vector<float>& weights) { std::ranges::copy(weights, weights_.data()); }

  void open() {
    const double before = clock_();
    const double loss = validate(0);
    if (options_.resume == nullptr) model_.training.untrained_loss = loss;
    state_.closing_seconds = 40 * (clock_() - before);
  }

  /// At first the metric changes with each step.
  void descend(double share) {
    const Index first_lessons = 2 * std::ssize(model_.learned.guide->reads) + 16;
    const Index each = state_.step / periods();
    lessons_.grow_to(
        std::min({8 * (2 + each), first_lessons + each / steps_per_lesson, most_lessons / periods() + 64}));
    const bool is_first_run = model_.training.steps == state_.step;
    Random random{split_key(key_, 1 + state_.step)};
    descent_.measure(lessons_.training(), random, is_first_run ? share : 1);
    int steps = std::min(1 + model_.training.steps / (8 * periods()), longest_run);
    if (options_.steps > 0) steps = std::min(steps, options_.steps - state_.step);
    const bool has_enough = share > 0.5 && std::ssize(lessons_.training()) >= first_lessons + weights_.shape()[1] / 2;
    for (int k = 0; k < steps; ++k) {
      descent_.step(lessons_.training(), random, rate(share), has_enough);
      wants_stop_ = wants_stop_ || (options_.stop && options_.stop());
    }
    state_.step += steps;
    model_.training.steps += steps;
    load(rounded());  // as a checkpoint has them
  }

  HEAP_DIRECTS double validate(double share) {
    Model latest = model_;
    latest.learned.weights = rounded();
    const double loss = judge(latest, lessons_.validation());
    TrainingRecord& record = model_.training;
    if (state_.step == 0 || loss < record.loss) {
      record.loss = loss;
      model_.learned.guide = latest.learned.guide;
      model_.learned.weights = latest.learned.weights;
    }
    if (!(loss < 100 * record.loss) && std::isfinite(record.loss)) {
      load(model_.learned.weights);
      ++state_.setbacks;
    }
    record.seconds = earlier_seconds_ + clock_();
    record.curve.push_back({record.steps, record.seconds, loss, rate(share)});
    if (leads() && options_.progress)
      options_.progress({state_.step, run_seconds_ + clock_(), share, loss, record.loss, {}, {}, &latest});
    return loss;
  }

  HEAP_DIRECTS Model unaided() const { return tuned_unaided(model_, options_.form, lessons_.validation()); }

  /// A guide that has learned the paths of `alone` needs a far lighter unroll. In each further round the full unroll
  /// starts from that guide, and so changes only what shows in u. It stays `alone` if no guide is accurate in time.
  HEAP_DIRECTS Model imitated(Model alone) {
    constexpr int rounds = 4;
    if (std::ssize(alone.learned.guide->reads) > Imitation::most_read) return alone;
    std::optional<Model> best;
    Model teacher = alone;
    for (int round = 0; round < rounds; ++round) {
      Imitation imitation(family_, std::move(teacher), split_key(~key_, round));
      for (; imitation.needs_more(); imitation.watch()) {
        const Standing now = standing_of(options_, state_, run_seconds_, clock_, options_.stop && options_.stop());
        if (now.share >= 1 || now.stops) return best.value_or(alone);
      }
      teacher = std::move(imitation).fitted();
      const Model guided = tuned_lightly(teacher, options_.form, restarted(lessons_.validation(), teacher));
      // A later one leaves less to the fit of each start.
      if (all_agree(is_accurate(guided) && (!best || guided.training.loss < 1.5 * best->training.loss))) best = guided;
      teacher.learned.guide->damping = Guide{}.damping;  // less would magnify the noise in what hardly shows
    }
    return best.value_or(alone);
  }

  /// The unroll alone takes the guide's place if it does better.
  HEAP_DIRECTS Model close() {
    if (state_.step > 0) validate(1);
    Model guided = tuned(model_, {0.0625, 0.25, 0.5, 1}, options_.form.time_steps, lessons_.validation());
    if (is_accurate(guided) || periods() > 1) return finished(std::move(guided));
    Model alone = unaided();
    return finished(std::move(alone.training.loss < guided.training.loss ? alone : guided));
  }

  Model finished(Model model) const {
    if (!std::isfinite(model.training.loss)) throw RunError("training failed: the operator's solutions are not finite");
    // Every process has done the same work, but for rounding.
    if (!leads()) model.learned.weights.assign(model.learned.weights.size(), 0);
    sum_over(options_.team, std::span(model.learned.weights));
    model.learned.start_slopes = agreed(options_.team, std::move(model.learned.start_slopes));
    Guide& guide = *model.learned.guide;
    const Vector pairs = agreed(options_.team, {guide.pairs.begin(), guide.pairs.end()});
    guide.pairs.assign(pairs.begin(), pairs.end());
    const Vector own =
        agreed(options_.team, {guide.gain, guide.damping, 1.0 * model.options.time_steps, 1.0 * model.options.points});
    guide.gain = own[0];
    guide.damping = own[1];
    model.options.time_steps = static_cast<int>(own[2]);
    model.options.points = static_cast<int>(own[3]);
    model.training.seconds = earlier_seconds_ + clock_();
    return model;
  }

  HEAP_DIRECTS Model checkpoint() const {
    Model saved = model_;
    saved.training.seconds = earlier_seconds_ + clock_();
    TrainingState& state = saved.learned.unfinished.emplace(state_);
    note_run(state, options_, family_, run_seconds_ + clock_());
    state.weights = rounded();
    state.cohorts = lessons_.stored();
    return saved;
  }

  const Family& family_;
  const TrainOptions& options_;
  const std::function<double()>& clock_;
  Model model_;  // with the best weights
  bool resumed_;
  TrainingState state_;
  double earlier_seconds_;  // of all training before this call
  double run_seconds_;      // of those, the ones that count against this budget
  std::uint64_t key_;
  Tensor<double> weights_;  // the latest
  Lessons lessons_;
  NaturalDescent descent_;
  bool wants_stop_ = false;  // after this run of steps
};

HEAP_API bool add_guide(const Family& family, const TrainOptions& options, Model& model) {
  return design_guide(family, options, model);
}

HEAP_API Model train_guide(const Family& family, Model model, const TrainOptions& options,
                           const std::function<double()>& clock) {
  return GuideTrainer(family, std::move(model), options, clock).run();
}

}  // namespace heap::detail
