#pragma once

#include <heap/solution/paths/nonlinearity.hpp>
#include <heap/solution/paths/ripple.hpp>
#include <heap/solution/paths/shift_groups.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// What the paths from one start say of the field's error there, and why that is uncertain.
struct Verdict {
  double error = 0;  // u − v, or log u − log v
  Interval range{};  // holds it 19 times in 20
  // The parts of the range's reach:
  double noise = 0;    // which more paths lower
  double steps = 0;    // which shorter steps do
  double lasting = 0;  // which only a better field does
  int policy = 0;

  double bar() const { return std::max(error - range.lower, range.upper - error); }
};

/// Sums the outcomes of one start's paths, on the fine grid and on the coarse one.
class Tally {
 public:
  Vector x;
  std::uint64_t key;
  Index grid = 0;  // the steps that its paths have taken

  Tally(Vector start, std::uint64_t own_key) : x(std::move(start)), key(own_key) {}

  Index blocks() const { return paths_ / block_size; }

  /// How many paths in effect carry the mean payoff.
  double paid_paths() const { return squared_payoffs_ > 0 ? payoffs_ / squared_payoffs_ * payoffs_ : 0; }

  /// Forgets all paths. `first` are some outcomes of those to come.
  void restart(const Nonlinearity& nonlinearity, std::span<const double> first) {
    nonlinearity_ = nonlinearity;
    typical_ = moments_of(first);
    if (std::abs(nonlinearity.lambda) * typical_.deviation < 1e-9) nonlinearity_.lambda = 0;
    sums_.clear();
    ripple_ = {};
    shifts_ = {};
    paths_ = 0;
    lost_ = payoffs_ = squared_payoffs_ = 0;
  }

  /// Two grids may agree by chance before either is fine enough. Their extrapolation then differs from that of the next
  /// coarser two, by more than its noise. It is called for the first paths, once they are added.
  void compare(const Outcomes& fine, const Outcomes& coarse, const Outcomes& coarsest, Index first, Index count) {
    Vector sums(replicates);
    for (Index p = first; p < first + count; ++p)
      sums[p % replicates] += 2 * fine.rows[0][p] - 3 * coarse.rows[0][p] + coarsest.rows[0][p];
    const Jackknife apart = jackknife_means(sums.data(), static_cast<double>(count) / replicates);
    unsettled_ = std::max(std::abs(apart.back()) - std::hypot(noise_bar(apart), 3 * ripple_.bar()), 0.0) / 2;
  }

  void add(const Outcomes& fine, const Outcomes& coarse, Index first, Index count) {
    const double lambda = nonlinearity_.lambda;
    layout_ = fine.layout;
    rows_ = layout_.size();
    sums_.resize(2 * replicates * rows_);
    for (int row = 0; row < 2 * rows_; ++row) {
      const Vector& outcomes = (row < rows_ ? fine : coarse).rows[row % rows_];
      for (Index p = 0; p < count; ++p) {
        const double own = outcomes[first + p] - typical_.mean;
        sums_[row * replicates + p % replicates] +=
            lambda != 0 ? std::expm1(std::min(lambda * own, 600.0)) / lambda : own;
      }
    }
    ripple_.add(fine, first, count);
    if (fine.shift) shifts_.add(*fine.shift, std::span(fine.rows[0]).subspan(first, count));
    lost_ += total(std::span(fine.lost).subspan(first, count));
    payoffs_ += total(std::span(fine.payoffs).subspan(first, count));
    squared_payoffs_ += dot_product(&fine.payoffs[first], &fine.payoffs[first], count);
    paths_ += count;
  }

  /// A row's mean on the fine grid, plus `reach` times its change from the coarse one. Euler's steps, and dates of
  /// exercise that are only a grid, err in proportion to the step, so a reach of 1 cancels that.
  Jackknife extrapolated(int row, double reach) const {
    Jackknife means = means_of(row);
    const Jackknife coarse = means_of(rows_ + row);
    for (Index r = 0; r <= replicates; ++r) means[r] += reach * (means[r] - coarse[r]);
    return means;
  }

  /// `sign` is the obstacle's, and `size` how far off a lost path may be.
  Verdict verdict(double sign, double size) const {
    const double doubt = nonlinearity_.rest + transform_doubt() + size * lost_ / static_cast<double>(paths_);
    Verdict verdict = layout_.stops ? with_obstacle(sign) : layout_.has_legs ? between_events() : without_obstacle();
    verdict.range = {verdict.range.lower - doubt, verdict.range.upper + doubt};
    verdict.lasting += doubt;
    if (!std::isfinite(verdict.error + verdict.bar())) return {0, {-HUGE_VAL, HUGE_VAL}, 0, 0, HUGE_VAL};
    return verdict;
  }

 private:
  /// What is left to go if the error falls only as the root of the step, as it does where a payoff has a ridge.
  static constexpr double longest_reach = 1 + std::numbers::sqrt2;
  static constexpr double shortest_reach = 0.5;
  /// Of the gap between a bracket's ends, where the value is taken to lie: hindsight gains more than a policy loses.
  static constexpr double hindsight_share = 0.2;

  Jackknife means_of(int row) const {
    const double lambda = nonlinearity_.lambda;
    Jackknife means = jackknife_means(&sums_[row * replicates], static_cast<double>(paths_) / replicates);
    for (double& mean : means) mean = typical_.mean + (lambda != 0 ? std::log1p(lambda * mean) / lambda : mean);
    return means;
  }

  double noise_of(const Jackknife& means) const {
    const std::optional<double> whole = shifts_.bar();
    return whole ? std::max(noise_bar(means), *whole) : std::hypot(noise_bar(means), ripple_.bar());
  }

  double change(int row) const { return means_of(row).back() - means_of(rows_ + row).back(); }

  /// Once the exponent spreads widely, a few paths carry its mean, and most samples lack them.
  double transform_doubt() const {
    const double spread = std::abs(nonlinearity_.lambda) * typical_.deviation;
    return spread * typical_.deviation / 2 * std::min(0.05 + square(spread) / 8, 2.0);
  }

  Verdict without_obstacle() const {
    const Jackknife best = extrapolated(0, 1);
    const double noise = noise_of(best);
    const double bar = noise + std::abs(change(0)) + unsettled_;
    const double steps =
        std::max(std::abs(change(0)) - noise / 2, 0.0) + unsettled_;  // the rest of the change may be noise
    return {best.back(), {best.back() - bar, best.back() + bar}, bar - steps, steps};
  }

  /// Only the tangents are extrapolated. The error of the sums can but widen the gaps from them to the bounds.
  Verdict between_events() const {
    const auto [best, range, noise, steps, lasting, policy] = without_obstacle();
    const auto bound = [&](int row) {
      Jackknife means = extrapolated(0, 1);
      for (Index r = 0; r <= replicates; ++r) means[r] += means_of(row)[r] - means_of(0)[r];
      return means;
    };
    const Jackknife lower = bound(layout_.inner());
    const Jackknife upper = bound(layout_.outer());
    const double below = std::max(best - lower.back(), 0.0);
    const double above = std::max(upper.back() - best, 0.0);
    const double bias = range.upper - best - noise_of(extrapolated(0, 1));
    return {best + hindsight_share * (above - below),
            {best - below - noise_of(lower) - bias, best + above + noise_of(upper) + bias},
            noise,
            steps,
            (1 - hindsight_share) * (above + below)};
  }

  double quadrature_change() const {
    return means_of(layout_.sparse()).back() - means_of(rows_ + layout_.outer()).back();
  }

  /// More dates and a finer sum of the residuals may pull opposite ways, so each has a reach of its own.
  Jackknife hindsight(double in_dates, double in_sum) const {
    Jackknife means = means_of(layout_.outer());
    const Jackknife sparse = means_of(layout_.sparse());
    const Jackknife coarse = means_of(rows_ + layout_.outer());
    for (Index r = 0; r <= replicates; ++r)
      means[r] += in_dates * (means[r] - sparse[r]) + in_sum * (sparse[r] - coarse[r]);
    return means;
  }

  /// Each bound goes on to a vanishing step by whichever order of convergence is the safer for it.
  Verdict with_obstacle(double sign) const {
    const auto worth = [&](int row) { return sign * extrapolated(row, shortest_reach).back(); };
    int policy = 0;
    for (int row = 1; row < policies; ++row) policy = worth(row) > worth(policy) ? row : policy;
    const Jackknife inner = extrapolated(policy, sign * change(policy) > 0 ? shortest_reach : longest_reach);
    const Jackknife outer = hindsight(longest_reach, sign * quadrature_change() > 0 ? 1 : 0);
    const double shortfall =
        std::max(sign * (means_of(layout_.middling()).back() - means_of(layout_.inner()).back()), 0.0);
    const double low = sign * inner.back() - noise_of(inner) - shortfall;
    const double high = std::max(sign * outer.back() + noise_of(outer), low);
    const double by_policy = sign * extrapolated(policy, 1).back();
    const double gap = std::max(sign * hindsight(1, 1).back() - by_policy, 0.0);
    const double best = std::clamp(by_policy + hindsight_share * gap - hindsight_share * shortfall, low, high);
    const double noise = std::max(noise_of(inner), noise_of(outer));
    return {sign * best,
            {sign > 0 ? low : -high, sign > 0 ? high : -low},
            noise,
            std::max(sign * (outer.back() - inner.back()) - gap, 0.0),
            (1 - hindsight_share) * (gap + shortfall),
            policy};
  }

  Nonlinearity nonlinearity_;
  Moments typical_{0, 0};
  OutcomeRows layout_;
  int rows_ = 1;
  Vector sums_;  // [2, rows, replicates]
  Ripple ripple_;
  ShiftGroups shifts_;
  Index paths_ = 0;
  double lost_ = 0;
  double payoffs_ = 0;
  double squared_payoffs_ = 0;
  double unsettled_ = 0;
};

}  // namespace heap::HEAP_SIMD::detail
