#pragma once

#include <heap/solution/answerer.hpp>
#include <heap/solution/european.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

namespace heap::HEAP_SIMD::detail {

inline void require_market(const Setting* setting, bool for_correlation) {
  constexpr int most_correlated = 256;
  require(
      setting != nullptr && setting->equation.has_volatilities(),
      "vega, rho and correlation need a problem with a lognormal diffusion, given by volatilities and a correlation");
  if (!for_correlation) return;
  require(setting->dim <= most_correlated, "correlation is for at most ", most_correlated, " assets, not ",
          setting->dim);
  require(!MarketFactors(*setting).precision.empty(), "correlation: a singular one cannot be moved both ways");
}

inline AnswerOptions completed(AnswerOptions options, const Solution& solution) {
  validate(options);
  const Request& request = Access::data(solution)->request();
  options.time = options.time.value_or(solution.horizon());
  require_between(*options.time, 0, solution.horizon(), "time");
  if (request.setting != nullptr) options.time = request.setting->timetable.snapped(*options.time);
  if (options.vega || options.rho || options.correlation) require_market(request.setting.get(), options.correlation);
  if (options.tolerance == 0)
    options.tolerance = request.tolerance > 0 ? request.tolerance : level_of(request.accuracy).tolerance;
  return options;
}

/// The values at a few points from a solution's sketch, if its first paths put them within the tolerance, or so near
/// it that more paths do.
HEAP_DIRECTS inline std::optional<Answers> from_sketch(const SolvedRun& solved, std::span<const double> points,
                                                       const Wanted& wanted, const AnswerOptions& asked,
                                                       const PathBackend& backend) {
  const Index count = std::ssize(points) / wanted.dim;
  if (solved.has_field() || solved.sketch() == nullptr || wanted.with_sensitivities() > 1) return std::nullopt;
  if (count == 0 || count > std::min<Index>(tuning::sketched_points, asked.most_points)) return std::nullopt;
  const auto sketch = Access::make<Solution>(solved.sketch());
  try {
    sketch.solve_field(asked.progress);
    AnswerOptions options = asked;
    for (const double tolerance : {std::max(tuning::draft.tolerance, asked.tolerance), asked.tolerance}) {
      options.tolerance = tolerance;
      Answers answers = Answerer(sketch, points, options, backend, std::nullopt)();
      const Vector targets = targets_for(answers.values, asked.tolerance, 0);
      double excess = 0;
      for (Index p = 0; p < count; ++p) excess = std::max(excess, answers.errors[p] / (targets[p] + 1e-300));
      if (excess <= 1) return answers;
      if (excess > tuning::sketch_excess) break;
    }
  } catch (const RunError&) {
    throw_if_stopped();
  }
  return std::nullopt;
}

HEAP_API Answers answers_at(const Solution& solution, std::span<const double> points, const AnswerOptions& options,
                            const PathBackend& backend) {
  const AnswerOptions asked = completed(options, solution);
  const Wanted wanted = wanted_by(asked, solution.dim());
  if (std::optional<Answers> found = from_sketch(*Access::data(solution), points, wanted, asked, backend))
    return *std::move(found);
  EuropeanAnswers european(*Access::data(solution), points, wanted, asked, backend.add_gaussian_sums);
  if (!european.suffice()) solution.solve_field(asked.progress);
  Answers answers =
      european.suffice() ? european() : Answerer(solution, points, asked, backend, std::move(european.sampled))();
  for (Index k = 0; k < std::ssize(points) && asked.hessian && asked.hessian_diagonal; ++k) {
    answers.hessian_diagonals.values.push_back(answers.hessians.values[k * wanted.dim + k % wanted.dim]);
    answers.hessian_diagonals.errors.push_back(answers.hessians.errors[k * wanted.dim + k % wanted.dim]);
  }
  return answers;
}

}  // namespace heap::HEAP_SIMD::detail
