#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/evolve/prepare.hpp>
#include <heap/learn/guide/guide_training.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/train.hpp>
#include <heap/learn/training/trainer.hpp>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

/// One ansatz that suits the family's centre, ends and a few other members, fitted to the centre.
template <Backend B>
Start fitted_base(const Family& family, const TrainOptions& options) {
  std::vector<Problem> members{central_member(family)};
  if (!family.ranges().empty()) {
    Random random{options.seed};
    for (const double end : {0.0, 1.0}) {
      members.push_back(member_at(family, std::vector<double>(family.ranges().size(), end)));
      members.push_back(random_member(family, random));
    }
  }
  SolveOptions settings{.ansatz = options.ansatz, .seed = options.seed};
  if (options.ansatz.widths.empty()) settings.ansatz.widths = {16, 16};
  Start start = prepare<double, B>(members, settings);
  // A narrow network makes the operator several times cheaper, but suits only a function of few features.
  if (options.ansatz.widths.empty() && start.ansatz.is_network() &&
      (start.ansatz.traits().features > 8 || start.fit.error > 0.01)) {
    settings.ansatz.widths = {};
    start = prepare<double, B>(members, settings);
  }
  return start;
}

/// A network on every coordinate, whose output has the offset and scale of the problem's own initial condition.
inline Start random_base(const Setting& setting, const TrainOptions& options) {
  require(!options.ansatz.own, "random_start draws networks, so it cannot take an own ansatz");
  const NetworkDesign design(setting, options.ansatz.widths);
  std::vector<int> axes(setting.dim);
  std::iota(axes.begin(), axes.end(), 0);
  const Ansatz ansatz = setting.period > 0 ? design.periodic(axes) : design.plain();
  ansatz.validate();
  return {ansatz, {random_network(ansatz, options.random_start->training, options.seed), 0, 0}};
}

/// A model without weights.
template <Backend B>
Model untrained_model(const Family& family, const TrainOptions& options) {
  Model model = scope_of(family);
  model.options = options.form;
  if (add_guide(family, options, model)) return model;
  require(setting_of(central_member(family)).timetable.empty(),
          "a family with events needs a guide, and so formulas that keep their form over the whole family (no number "
          "in an event may reach 0 or 1), at most ",
          Guide::most_periods - 1, " times of events, no boundary or integral constraint, and the default operator");
  Start start =
      options.random_start ? random_base(setting_of(central_member(family)), options) : fitted_base<B>(family, options);
  if (model.options.points == 0) {
    const Index points = start.ansatz.parameters() / (start.ansatz.is_network() ? 4 : 1);
    model.options.points = static_cast<int>(padded(std::clamp<Index>(points, 128, 1024)));
  }
  model.learned.ansatz = std::move(start.ansatz);
  // Processes with different numbers of threads may round differently, and a fit magnifies that.
  const Ansatz& ansatz = model.learned.ansatz;
  const std::vector<double> form{static_cast<double>(StoredAnsatz::of(ansatz).kind),
                                 static_cast<double>(ansatz.parameters())};
  if (agreed(options.team, form) != form)
    throw RunError("the processes chose different ansatzes; give each as many threads, or set ansatz.widths");
  model.learned.base = agreed(options.team, std::move(start.fit.theta));
  model.learned.fit_error = agreed(options.team, {start.fit.error})[0];
  model.learned.random_start = options.random_start.has_value();
  return model;
}

inline const Model& resumable(const Family& family, const TrainOptions& options) {
  const Model& model = *options.resume;
  require_trained_for(model, family);
  require(model.learned.random_start == options.random_start.has_value(), "the model to resume was trained ",
          model.learned.random_start ? "with" : "without", " random_start");
  if (!model.learned.unfinished) return model;
  const TrainingState& state = *model.learned.unfinished;
  require_recipe(state.recipe, recipe_of(options, family), "the checkpoint");
  require(state.batch == options.batch, "the checkpoint was made with batch ", state.batch, ", not ", options.batch);
  return model;
}

inline double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace detail

template <Backend B>
Model train(const Family& family, const TrainOptions& options) {
  using namespace detail;
  const std::function<double()> now = options.clock ? options.clock : wall_seconds;
  const auto clock = [&now, start = now()] { return now() - start; };
  validate(options);
  Model model = options.resume == nullptr ? untrained_model<B>(family, options) : resumable(family, options);
  if (!model.is_checkpoint()) {
    model.problem = central_member(family);
    model.learned.family = family_recipe(family);
  }
  if (model.learned.guide) return train_guide(family, std::move(model), options, clock);
  return Trainer<B>(family, std::move(model), options, clock).run();
}

#if defined(HEAP_COMPILED)
extern template Model train<Cpu>(const Family&, const TrainOptions&);
#endif

}  // namespace heap
