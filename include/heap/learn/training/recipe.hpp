#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/training/train_options.hpp>
#include <heap/pde/constraints/stencils.hpp>

#include <string>
#include <vector>

/// What must be the same for training to go on from a model.
namespace heap::detail {

/// What a family is, beside its form and the ranges of its coefficients, in words.
inline std::vector<std::string> family_recipe(const Family& family) {
  std::vector<std::string> recipe{"the family"};
  for (const auto& [name, lower, upper] : family.ranges())
    recipe.back() += concat(" ", name, " in [", lower, ", ", upper, "]");
  const Problem centre = central_member(family);
  const Setting& setting = setting_of(centre);
  std::vector<double> x(setting.dim);
  recipe.emplace_back("an initial condition that takes the values");
  for (const double stride : {0.618, 0.137, 0.853}) {
    for (int i = 0; i < setting.dim; ++i) {
      x[i] = std::lerp(setting.region[i].lower, setting.region[i].upper, std::fmod((i + 1) * stride, 1));
    }
    recipe.back() += concat(" ", setting.initial(x));
  }
  // Two payoffs may both be zero at so few points.
  const auto add_sample = [&](const std::string& subject, const std::vector<double>& values) {
    const auto [mean, deviation] = moments_of(values);
    recipe.push_back(concat(subject, " of mean ", mean, " and deviation ", deviation, " on its sample"));
  };
  const PointSet points = sample(setting.sampler(0), 0xFA3, 256);
  add_sample("an initial condition", setting.initial(points));
  for (const ConstraintData& constraint : setting.constraints) {
    if (!constraint.field || constraint.follows_initial) continue;
    PointSet anchored = points;
    Stencils::move(anchored, Stencils::anchor_of(constraint, setting), setting.sampler(0), 0xFA3);
    add_sample("a level of " + constraint.name, constraint.field_at(anchored, setting.horizon / 2));
  }
  return recipe;
}

/// What a checkpoint must be resumed with, as "name value". Its own form and ansatz hold in any case.
inline std::vector<std::string> recipe_of(const TrainOptions& options, const Family& family) {
  std::vector<std::string> recipe;
#define HEAP_OPTION(path) recipe.push_back(concat(#path " ", options.path))
  HEAP_OPTION(seed), HEAP_OPTION(learning_rate), HEAP_OPTION(dropout), HEAP_OPTION(loss.pde);
  HEAP_OPTION(loss.constraint), HEAP_OPTION(loss.box), HEAP_OPTION(loss.clip_target), HEAP_OPTION(max_gradient_norm);
  HEAP_OPTION(validations), HEAP_OPTION(form.time_steps);
#undef HEAP_OPTION
  constexpr const char* gradients[] = {"local", "through_time", "continuous"};
  recipe.push_back(concat("gradient ", gradients[static_cast<int>(options.gradient)]));
  const auto spread = [](const WeightSpread& s) { return concat(s.variance, s.over_fan_in ? "/fan-in" : ""); };
  const auto& start = options.random_start;
  recipe.push_back("random_start " + (start ? concat(spread(start->training), " to ", spread(start->test)) : "none"));
  for (std::string& line : family_recipe(family)) recipe.push_back(std::move(line));
  return recipe;
}

/// What a checkpoint keeps of the run's options.
inline void note_run(TrainingState& state, const TrainOptions& options, const Family& family, double seconds) {
  state.seed = options.seed;
  state.batch = options.batch;
  state.recipe = recipe_of(options, family);
  state.budget_steps = options.steps;
  state.budget_minutes = options.steps > 0 ? 0 : options.minutes;
  state.seconds = seconds;
}

/// A file of an older format may list fewer.
inline void require_recipe(const std::vector<std::string>& stored, const std::vector<std::string>& recipe,
                           const char* subject) {
  for (std::size_t i = 0; i < stored.size(); ++i) {
    require(i < recipe.size() && stored[i] == recipe[i], subject, " was made with ", stored[i],
            i < recipe.size() ? ", not " + recipe[i] : "");
  }
}

inline void require_same_family(const Model& model, const Family& family) {
  const char* subject = model.is_checkpoint() ? "the checkpoint" : "the model to resume";
  const Model scope = scope_of(family);  // checks that the members agree in form
  const Problem centre = central_member(family);
  const Setting& setting = setting_of(centre);
  const Learned& learned = model.learned;
  require_same_form(model, setting, "the model to resume");
  require_same_space(learned.ansatz, setting, "the model to resume");
  require_recipe(learned.family, family_recipe(family), subject);
  // A checkpoint of format 2 may be of a model's further training on another family, which its own recipe then names.
  if (learned.family.empty() && learned.unfinished && learned.unfinished->step < model.training.steps) return;
  for (std::size_t i = 0; i < scope.coefficients.size(); ++i) {
    const auto& [name, lower, upper] = model.coefficients[i];
    require(lower == scope.coefficients[i].lower && upper == scope.coefficients[i].upper, subject, " was made with ",
            name, " in [", lower, ", ", upper, "], not [", scope.coefficients[i].lower, ", ",
            scope.coefficients[i].upper, "]");
  }
  if (!learned.family.empty() || learned.unfinished || learned.random_start) return;
  // All that a finished model of an older format has of its initial condition is the fit.
  const double error = Fitter<double, Cpu>(learned.ansatz, 1024)(setting.initial, setting.initial_points(),
                                                                 learned.base, {.iterations = 0})
                           .error;
  require(error <= 3 * learned.fit_error + 1e-4, subject, " was made with another initial condition: its fit is ",
          error, " off this one");
}

}  // namespace heap::detail
