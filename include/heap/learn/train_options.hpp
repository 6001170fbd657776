#pragma once

#include <heap/evolve/options.hpp>
#include <heap/learn/loss.hpp>
#include <heap/learn/model.hpp>

#include <cstdint>
#include <functional>

namespace heap {

struct TrainProgress {
  int step = 0;
  double seconds = 0;
  double share = 0;  // of the budget, from 0 to 1
  double loss = 0;   // on the validation members
  double best = 0;   // the loss of the weights that would be kept
};

struct TrainOptions {
  double minutes = 1;  // of wall time, the fitting included
  int steps = 0;       // if positive, this many steps instead; only then does a seed give the same bits
  std::uint64_t seed = 0;
  OperatorOptions form{};
  AnsatzOptions ansatz{.widths = {}};  // without widths, training chooses them
  int batch = 16;
  double learning_rate = 2e-3;  // at its peak
  double dropout = 0;
  LossOptions loss{};
  const Model* resume = nullptr;                         // go on from this model, whose form and ansatz then hold
  std::function<void(const TrainProgress&)> progress{};  // called after each validation
};

/// The paper's operator, sizes and loss. Set the budget afterwards.
inline TrainOptions paper_preset() {
  return {.form = {.points = 1000,
                   .iterations = 3,
                   .columns = 20,
                   .preconditioned = false,
                   .box = 1,
                   .width = 1000,
                   .blocks = 5,
                   .time_steps = 20},
          .ansatz = {.widths = {40, 40}, .use_symmetry = false},
          .batch = 64,
          .learning_rate = 1e-4,
          .dropout = 0.3,
          .loss = {.pde = 0.01, .constraint = 1, .box = 10, .clip_target = false}};
}

namespace detail {

inline void validate(const TrainOptions& options) {
  require(options.steps >= 0, "steps must not be negative, got ", options.steps);
  if (options.steps == 0) require_positive(options.minutes, "minutes");
  validate(options.form);
  require_between(options.batch, 1, 4096, "batch");
  require_positive(options.learning_rate, "learning_rate");
  require(options.dropout >= 0 && options.dropout < 1, "dropout must be at least 0 and below 1, got ", options.dropout);
  validate(options.loss);
  if (options.resume != nullptr) validate(*options.resume);
}

}  // namespace detail
}  // namespace heap
