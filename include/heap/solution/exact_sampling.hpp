#pragma once

#include <heap/design/effort.hpp>
#include <heap/solution/answers.hpp>
#include <heap/solution/gaussian/estimator.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// What answers at points may spend, after a field that took `seconds`.
inline Budget budget_for_answers(const Request& request, double seconds, const AnswerOptions& options) {
  const tuning::Level& level = level_of(request.accuracy);
  const double more = request.setting->timetable.empty() ? 1 : tuning::budget_with_events;
  const double whole = request.seconds > 0 ? request.seconds : more * tuning::seconds_with_answers * level.seconds;
  Budget budget = options.seconds > 0
                      ? Budget(HUGE_VAL, options.seconds)
                      : Budget(request.seconds > 0 ? HUGE_VAL : more * tuning::work_for_answers * level.work,
                               std::max(whole - seconds, tuning::least_seconds_for_answers * whole));
  budget.progress = options.progress;
  return budget;
}

inline std::uint64_t key_for_answers(std::uint64_t solve_seed, const AnswerOptions& options) {
  return split_key(split_key(solve_seed, 9), options.seed);
}

/// The bar to aim for at each of some values: `share` of it. A value near zero is judged by the others, or by `least`.
inline Vector targets_for(const Vector& values, double share, double least) {
  least = std::max(0.3 * std::sqrt(inner(values, values) / static_cast<double>(values.size())), least);
  Vector targets;
  for (const double value : values) targets.push_back(share * std::max(std::abs(value), least));
  return targets;
}

/// What Sobol points have found at some points, and what is left of the budget.
struct SobolFindings {
  std::vector<Finding> findings;
  Budget budget;

  Vector values() const {
    Vector all;
    for (const Finding& finding : findings) all.push_back(finding.values[0]);
    return all;
  }
};

/// Nothing if the problem has no `PathLaw`. A bar far below a point's entry in `targets` is not pressed further.
HEAP_DIRECTS inline std::optional<SobolFindings> sample_exactly(const Request& request, std::span<const double> points,
                                                                const Wanted& wanted, const AnswerOptions& options,
                                                                const Vector& targets, Budget budget,
                                                                AddGaussianSums add) {
  const Setting& setting = *request.setting;
  std::optional<PathLaw> law = setting.constraints.empty() ? PathLaw::of(setting, *options.time) : std::nullopt;
  if (!law) return std::nullopt;
  // The jumps of events leave Sobol points little better than random ones, so the field may well do better.
  const double reserved = budget.work() * (law->payments ? 0.6 : 0.25);
  const GaussianEstimator estimate(setting, *std::move(law), wanted, add);
  std::vector<Finding> findings;
  for (Index p = 0, count = std::ssize(targets); p < count; ++p) {
    const double work = (budget.work() - reserved) / static_cast<double>(count - p);
    findings.push_back(estimate(points.subspan(p * wanted.dim, wanted.dim), options.tolerance, 0.02 * targets[p],
                                split_key(key_for_answers(request.seed, options), p), work, budget));
  }
  return SobolFindings{std::move(findings), std::move(budget)};
}

}  // namespace heap::HEAP_SIMD::detail
