#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/learn/operator/model.hpp>

namespace heap::detail {

inline constexpr int model_format_version = 3;

/// Calls visit(name, field) for every field that a model, const or not, has in a format version. `ansatz` stands
/// for the model's.
template <class AnyModel, class Visitor>
void visit_fields(AnyModel& model, StoredAnsatz& ansatz, Visitor&& visit, int version = model_format_version) {
#define HEAP_FIELD(path) visit(#path, model.path)
#define HEAP_LEARNED(path) visit(#path, model.learned.path)
  HEAP_FIELD(equation), HEAP_FIELD(dim), HEAP_FIELD(constraints), HEAP_FIELD(coefficients);
  HEAP_FIELD(options.points), HEAP_FIELD(options.iterations), HEAP_FIELD(options.columns);
  HEAP_FIELD(options.preconditioned), HEAP_FIELD(options.damping), HEAP_FIELD(options.box);
  HEAP_FIELD(options.width), HEAP_FIELD(options.blocks), HEAP_FIELD(options.time_steps);
  HEAP_FIELD(training.steps), HEAP_FIELD(training.seconds), HEAP_FIELD(training.untrained_loss);
  HEAP_FIELD(training.loss);
  ansatz.visit_fields(visit, version);
  HEAP_LEARNED(base), HEAP_LEARNED(fit_error), HEAP_LEARNED(state_scale), HEAP_LEARNED(velocity_scale);
  HEAP_LEARNED(weights);
  if (version >= 2) HEAP_FIELD(options.kind), HEAP_FIELD(training.curve), HEAP_LEARNED(random_start);
  if (version >= 3) {
    HEAP_LEARNED(family), HEAP_LEARNED(stated.form), HEAP_LEARNED(stated.lower), HEAP_LEARNED(stated.upper);
    HEAP_LEARNED(stated.causes), HEAP_LEARNED(stated.parameters), HEAP_LEARNED(start_slopes);
  }
#undef HEAP_FIELD
#undef HEAP_LEARNED
}

/// The same for what a checkpoint holds beside its model.
template <class AnyState, class Visitor>
void visit_checkpoint_fields(AnyState& state, Visitor&& visit) {
#define HEAP_FIELD(path) visit("checkpoint." #path, state.path)
  HEAP_FIELD(seed), HEAP_FIELD(batch), HEAP_FIELD(recipe), HEAP_FIELD(budget_steps), HEAP_FIELD(budget_minutes);
  HEAP_FIELD(step), HEAP_FIELD(round), HEAP_FIELD(validated_at), HEAP_FIELD(explore_at), HEAP_FIELD(cohorts_drawn);
  visit("checkpoint.polishes", state.refits), HEAP_FIELD(setbacks), HEAP_FIELD(skipped);
  HEAP_FIELD(seconds), HEAP_FIELD(opening_seconds), HEAP_FIELD(closing_seconds);
  HEAP_FIELD(adam_steps), HEAP_FIELD(weights), HEAP_FIELD(moments);
  HEAP_FIELD(cohorts.numbers), HEAP_FIELD(cohorts.steps), HEAP_FIELD(cohorts.starts), HEAP_FIELD(cohorts.paths);
#undef HEAP_FIELD
}

}  // namespace heap::detail
