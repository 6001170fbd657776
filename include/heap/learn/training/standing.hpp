#pragma once

#include <heap/learn/training/train_options.hpp>

#include <array>
#include <functional>
#include <span>

namespace heap::detail {

/// Where a training run stands, as all of its processes see it.
struct Standing {
  double share = 0;  // of the budget, that is spent
  bool stops = false;
};

/// `run_seconds` of the budget were spent before `clock` started.
inline double spent_share(const TrainOptions& options, const TrainingState& state, double run_seconds,
                          const std::function<double()>& clock) {
  if (options.steps > 0) return static_cast<double>(state.step) / options.steps;
  const double span = 60 * options.minutes - state.opening_seconds - state.closing_seconds;
  return span > 0 ? (run_seconds + clock() - state.opening_seconds) / span : 1;
}

/// The first process keeps the time, and any may ask to stop.
inline Standing standing_of(const TrainOptions& options, const TrainingState& state, double run_seconds,
                            const std::function<double()>& clock, bool wants_stop) {
  std::array<double, 2> news{0, wants_stop ? 1.0 : 0.0};
  if (options.team.rank == 0) news[0] = spent_share(options, state, run_seconds, clock);
  sum_over(options.team, std::span<double>(news));
  return {news[0], news[1] > 0};
}

}  // namespace heap::detail
