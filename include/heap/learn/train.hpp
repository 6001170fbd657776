#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/evolve/prepare.hpp>
#include <heap/learn/operator/scope.hpp>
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
Start fitted_base(const InstanceFamily<B>& family, const TrainOptions& options) {
  std::vector<Instance<B>> members{family.centre()};
  if (!family.ranges.empty()) {
    Random random{options.seed};
    for (const double end : {0.0, 1.0}) {
      members.push_back(family.at(std::vector<double>(family.ranges.size(), end)));
      members.push_back(family.draw(random));
    }
  }
  SolveOptions settings{.ansatz = options.ansatz, .seed = options.seed};
  if (options.ansatz.widths.empty()) settings.ansatz.widths = {16, 16};
  Start start = prepare<B>(members, settings);
  // A narrow network makes the operator several times cheaper, but suits only a function of few features.

  if (options.ansatz.widths.empty() && start.ansatz.is_network() &&
      (start.ansatz.traits().features > 8 || start.fit.error > 0.01)) {
    settings.ansatz.widths = AnsatzOptions{}.widths;
    start = prepare<B>(members, settings);
  }
  return start;
}

/// A network on every coordinate, whose output has the offset and scale of the problem's own initial condition.
inline Start random_base(const Setting& setting, const TrainOptions& options) {
  require(!options.ansatz.own, "random_start draws networks, so it cannot take an own ansatz");
  const NetworkDesign design(setting, options.ansatz.widths.empty() ? AnsatzOptions{}.widths : options.ansatz.widths);
  std::vector<int> axes(setting.dim);
  std::iota(axes.begin(), axes.end(), 0);
  const Ansatz ansatz = setting.period > 0 ? design.periodic(axes) : design.plain();
  ansatz.validate();
  return {ansatz, {random_network(ansatz, options.random_start->training, options.seed), 0, 0}};
}

/// A model without weights.
template <Backend B>
Model untrained_model(const InstanceFamily<B>& family, const TrainOptions& options) {
  Model model = scope_of(family);
  model.options = options.form;
  Start start = options.random_start ? random_base(*family.centre().setting, options) : fitted_base(family, options);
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

template <Backend B>
const Model& resumable(const InstanceFamily<B>& family, const TrainOptions& options) {
  const Model& model = *options.resume;
  const Model scope = scope_of(family);  // checks that the members agree in form
  require_same_form(model, *family.centre().setting, "the model to resume");
  require_same_space(model.learned.ansatz, *family.centre().setting, "the model to resume");
  require(model.learned.random_start == options.random_start.has_value(), "the model to resume was trained ",
          model.learned.random_start ? "with" : "without", " random_start");
  if (!model.learned.unfinished) return model;
  const TrainingState& state = *model.learned.unfinished;
  const std::vector<std::string> recipe = recipe_of(options, family);
  // An older checkpoint may list fewer.
  require(state.recipe.size() <= recipe.size(), "the checkpoint's list of options is damaged");
  for (std::size_t i = 0; i < state.recipe.size(); ++i) {
    require(state.recipe[i] == recipe[i], "the checkpoint was made with ", state.recipe[i], ", not ", recipe[i]);
  }
  for (std::size_t i = 0; i < scope.coefficients.size(); ++i) {
    const auto& [name, lower, upper] = model.coefficients[i];
    // A finished model that is trained further keeps its ranges, whatever the family.
    const bool same = lower == scope.coefficients[i].lower && upper == scope.coefficients[i].upper;
    require(same || state.step < model.training.steps, "the checkpoint was made with ", name, " in [", lower, ", ",
            upper, "]");
  }
  require(state.batch == options.batch, "the checkpoint was made with batch ", state.batch, ", not ", options.batch);
  return model;
}

inline double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <Backend B>
Model train_family(const InstanceFamily<B>& family, const TrainOptions& options) {
  const std::function<double()> now = options.clock ? options.clock : wall_seconds;
  const auto clock = [&now, start = now()] { return now() - start; };
  validate(options);
  Model model = options.resume == nullptr ? untrained_model(family, options) : resumable(family, options);
  return Trainer<B>(family, std::move(model), options, clock).run();
}

#if defined(HEAP_PRECOMPILED)
extern template Model train_family(const InstanceFamily<Cpu>&, const TrainOptions&);
#endif

}  // namespace detail

/// Trains an operator for a family of problems; `solve(problem, model)` then serves any member. Throws `InputError`
/// for bad input, and `RunError` if no operator was found whose solutions stay finite.
template <Backend B = Cpu, Equation E>
Model train(const Family<E>& family, const TrainOptions& options = {}) {
  const auto member = [&](const std::vector<double>& parameters) {
    return detail::differentiable_instance_of<float, B>(family(parameters));
  };
  return detail::train_family<B>({family.ranges(), member}, options);
}

}  // namespace heap
