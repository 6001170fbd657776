#pragma once

#include <heap/design/sign.hpp>
#include <heap/solution/exact_sampling.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

namespace heap::HEAP_SIMD::detail {

/// Answers for a European option from Sobol points alone. They are the same whether or not its field has been solved.
/// It refers to its arguments.
class EuropeanAnswers {
 public:
  std::optional<SobolFindings> sampled;  // nothing for any other problem, or for too many points

  HEAP_DIRECTS EuropeanAnswers(const SolvedRun& solved, std::span<const double> points, const Wanted& wanted,
                               const AnswerOptions& options, AddGaussianSums add)
      : solved_(solved), points_(points), wanted_(wanted), options_(options) {
    const Request& request = solved.request();
    const Index count = std::ssize(points) / wanted.dim;
    if (request.setting == nullptr || !is_european(*request.setting)) return;
    if (count == 0 || count > options.most_points || *options.time == 0) return;
    solved.coverage().require_points(points);
    const Moments payoffs = moments_of(request.setting->initial(sample(request.setting->sampler(0), 0x512F, 64)));
    // The price is not yet known, and may be far below the payoffs that paths meet.
    least_ = 0.003 * std::hypot(payoffs.mean, payoffs.deviation);
    if (!std::isfinite(least_)) least_ = 0;
    sampled = sample_exactly(request, points, wanted, options, Vector(count, 15 * options.tolerance * least_),
                             budget_for_answers(request, 0, options), add);
  }

  /// Whether every number has a bar, and each value's is within the tolerance.
  bool suffice() const {
    if (!sampled) return false;
    const Vector targets = targets_for(sampled->values(), options_.tolerance, least_);
    for (std::size_t p = 0; p < targets.size(); ++p) {
      const Finding& own = sampled->findings[p];
      if (!(own.bars[0] <= targets[p]) || largest(own.bars) == HUGE_VAL) return false;
    }
    return true;
  }

  HEAP_DIRECTS Answers operator()() const {
    Answers answers{.is_refined = true};
    Estimates values;
    Estimates& curvatures = options_.hessian ? answers.hessians : answers.hessian_diagonals;
    Index first = 0;
    for (const auto& [estimates, width] :
         {std::pair(&values, Index{1}), std::pair(&answers.gradients, wanted_.slopes),
          std::pair(&curvatures, wanted_.curvatures), std::pair(&answers.rates, wanted_.rates),
          std::pair(&answers.vegas, wanted_.vegas), std::pair(&answers.rhos, wanted_.rhos),
          std::pair(&answers.correlations, wanted_.correlations)}) {
      for (const Finding& own : sampled->findings) {
        estimates->values.insert(estimates->values.end(), own.values.begin() + first,
                                 own.values.begin() + first + width);
        estimates->errors.insert(estimates->errors.end(), own.bars.begin() + first, own.bars.begin() + first + width);
      }
      first += width;
    }
    for (Index p = 0; p < std::ssize(values.values); ++p) {
      if (is_below_floor(p, values.values[p], values.errors[p])) values.values[p] = 0;
    }
    answers.values = std::move(values.values);
    answers.errors = std::move(values.errors);
    return answers;
  }

 private:
  /// Only a sample vouches for the floor of zero, so a value that is sure to be less overrules it.
  bool is_below_floor(Index p, double value, double bar) const {
    return value < 0 && value >= -bar && solved_.stays_nonnegative(stays_nonnegative) &&
           solved_.request().setting->initial(points_.subspan(p * wanted_.dim, wanted_.dim)) >= 0;
  }

  const SolvedRun& solved_;
  std::span<const double> points_;
  const Wanted& wanted_;
  const AnswerOptions& options_;
  double least_ = 0;  // by which a value near zero is judged
};

}  // namespace heap::HEAP_SIMD::detail
