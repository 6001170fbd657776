#pragma once

#include <heap/core/error.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace heap {

/// One validation during training.
struct TrainingPoint {
  int step = 0;
  double seconds = 0;
  double loss = 0;  // infinite if a solution diverged
  double learning_rate = 0;
  double gradient_norm = 0;  // of the last step, before clipping
  int skipped = 0;           // steps since the last validation whose gradient was not finite
};

/// What training did. The losses are those of fixed validation members along the operator's own solutions.
struct TrainingRecord {
  int steps = 0;
  double seconds = 0;
  double untrained_loss = 0;
  double loss = 0;  // of the weights that were kept
  std::vector<TrainingPoint> curve{};
};

namespace detail {

/// The cohorts that training draws its states from, oldest first. A guide has only the numbers of its lessons here, and
/// their values as the paths.
struct StoredCohorts {
  std::vector<int> numbers;  // each keys its members' random draws
  std::vector<int> steps;    // of its solutions; 0 for none
  std::vector<double> starts;
  std::vector<float> paths;
};

/// All that an unfinished run needs to go on as if it had never stopped. Every random number is a function of the seed
/// and of the counters here.
struct TrainingState {
  std::uint64_t seed = 0;
  int batch = 0;
  std::vector<std::string> recipe;  // the other options that must not change, as "name value"
  int budget_steps = 0;
  double budget_minutes = 0;

  int step = 0;
  int round = 0;
  int validated_at = 0;
  int explore_at = 0;
  int cohorts_drawn = 0;
  int refits = 0;
  int setbacks = 0;  // returns to the best weights; each halves the learning rate
  int skipped = 0;
  double seconds = 0;
  double opening_seconds = 0;  // before the first step
  double closing_seconds = 0;  // kept back for choosing the time steps at the end

  int adam_steps = 0;
  std::vector<float> weights;  // the latest; the model's own are the best
  std::vector<float> moments;
  StoredCohorts cohorts;
};

/// `lesson_size` is 0 but for a guide.
inline void validate(const TrainingState& state, Index weights, Index parameters, int lesson_size) {
  const auto require_size = [](const auto& array, double size, const char* name) {
    require(static_cast<double>(array.size()) == size, "the checkpoint's ", name, " has ", array.size(),
            " numbers, expected ", size);
  };
  require_between(state.batch, 1, 4096, "the checkpoint's batch");
  for (const double seconds : {state.seconds, state.opening_seconds, state.closing_seconds, state.budget_minutes}) {
    require_between(seconds, 0, 1e12, "a time in the checkpoint");
  }
  for (const int count : {state.step, state.validated_at, state.cohorts_drawn, state.refits, state.setbacks,
                          state.skipped, state.adam_steps}) {
    require_between(count, 0, 1e9, "a count in the checkpoint");
  }
  require_size(state.weights, static_cast<double>(weights), "weights");
  const StoredCohorts& cohorts = state.cohorts;
  const auto count = static_cast<double>(cohorts.numbers.size());
  for (const int number : cohorts.numbers) require_between(number, 0, 1e9, "a count in the checkpoint");
  if (lesson_size > 0) return require_size(cohorts.paths, count * lesson_size, "cohorts.paths");
  require_size(state.moments, 2.0 * static_cast<double>(weights), "moments");
  const double state_size = state.batch * static_cast<double>(parameters);
  double rows = 0;
  for (const int steps : cohorts.steps) rows += steps > 0 ? 2.0 * steps + 1 : 0;
  require_size(cohorts.steps, count, "cohorts.steps");
  require_size(cohorts.starts, count * state_size, "cohorts.starts");
  require_size(cohorts.paths, rows * state_size, "cohorts.paths");
}

}  // namespace detail
}  // namespace heap
