#pragma once

#include <heap/design/options.hpp>
#include <heap/learn/family.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/learn/operator/random_start.hpp>
#include <heap/learn/training/loss.hpp>
#include <heap/learn/training/team.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace heap {

enum class Gradient {
  local,         // at each visited state on its own, with θ held fixed
  through_time,  // the exact adjoint of the RK4 steps
  continuous,    // the paper's: the adjoint equation, integrated backwards
};

struct TrainProgress {
  int step = 0;
  double seconds = 0;
  double share = 0;  // of the budget, from 0 to 1
  double loss = 0;   // on the validation members
  double best = 0;   // the loss of the weights that would be kept
  /// Each unrolled step's sizes, as a mean over the validation states, in units where ‖Q‖ = ‖A‖ = 1. Empty for CSO.
  std::vector<double> tau{};
  std::vector<double> sigma{};
  const Model* model = nullptr;  // with the latest weights; valid during the call
};

struct TrainOptions {
  double minutes = 1;  // the fitting included
  int steps = 0;       // if positive, this many steps instead; only then does a seed give the same bits
  std::uint64_t seed = 0;
  OperatorOptions form{};
  AnsatzOptions ansatz{};       // without widths, training chooses them
  int batch = 16;               // over the whole team
  double learning_rate = 2e-3;  // at its peak
  double dropout = 0;
  LossOptions loss{};
  Gradient gradient = Gradient::local;
  double max_gradient_norm = 1;  // a longer gradient is scaled down
  std::optional<RandomStart> random_start{};
  int validations = 0;  // evenly over the budget; 0 for as many as are cheap, up to 20
  /// A checkpoint goes on exactly where it stopped, and the budget is that of the whole run. A finished model is
  /// trained for a further budget; its ansatz holds, and its form but for `time_steps`.
  const Model* resume = nullptr;
  std::function<void(const TrainProgress&)> progress{};  // called after each validation
  std::function<void(const Model&)> checkpoint{};        // called before the first step, and then every so often
  double checkpoint_seconds = 30;
  std::function<bool()> stop{};     // asked before each step; on true, `train` returns a checkpoint
  std::function<double()> clock{};  // in seconds; by default wall time
  Team team{};                      // only its first process calls `progress` and `checkpoint`
};

/// The paper's operator, sizes and loss, with the time steps and learning rate of its Table 1. Set the budget
/// afterwards.
inline TrainOptions paper_preset(int dim = 20) {
  const double rate_above_ten = dim <= 15 ? 2e-4 : 3e-4;
  return {.form = {.points = 1000,
                   .iterations = 3,
                   .columns = 20,
                   .preconditioned = false,
                   .box = 1,
                   .width = 1000,
                   .blocks = 5,
                   .time_steps = dim <= 10 ? 10 : 20},
          .ansatz = {.widths = {40, 40}, .use_symmetry = false},
          .batch = 64,
          .learning_rate = dim <= 10 ? 5e-5 : rate_above_ten,
          .dropout = 0.3,
          .loss = {.pde = 0.01, .constraint = 1, .box = 10, .clip_target = false},
          .gradient = Gradient::continuous};
}

/// For random networks as initial conditions. They have none of the structure that lets a few steps do, so the unroll
/// is long.
inline TrainOptions random_start_preset() {
  return {.form = {.points = 1024, .iterations = 32, .damping = 0.7, .width = 32, .blocks = 1},
          .batch = 4,
          .random_start = RandomStart{}};
}

/// Throws the `InputError` that `train` would, for a caller who wants it sooner.
inline void validate(const TrainOptions& options) {
  using namespace detail;
  require_between(options.steps, 0, 1e9, "steps");
  if (options.steps == 0) require_positive(options.minutes, "minutes");
  validate(options.form);
  require_between(options.batch, 1, 4096, "batch");
  require_positive(options.learning_rate, "learning_rate");
  require(options.dropout >= 0 && options.dropout < 1, "dropout must be at least 0 and below 1, got ", options.dropout);
  validate(options.loss);
  require_between(static_cast<int>(options.gradient), 0, 2, "gradient");
  require(options.max_gradient_norm > 0, "max_gradient_norm must be positive, got ", options.max_gradient_norm);
  if (options.random_start) {
    require_positive(options.random_start->training.variance, "random_start.training.variance");
    require_positive(options.random_start->test.variance, "random_start.test.variance");
  }
  require_between(options.validations, 0, 1000, "validations");
  require(options.checkpoint_seconds >= 0, "checkpoint_seconds must not be negative, got ", options.checkpoint_seconds);
  validate(options.team);
  require(options.batch >= options.team.size, "batch must be at least the number of processes, ", options.team.size,
          "; got ", options.batch);
  if (options.resume != nullptr) validate(*options.resume);
}

}  // namespace heap
