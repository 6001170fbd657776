#pragma once

#include <heap/solution/paths/inquiry.hpp>
#include <heap/solution/sensitivities/sensitivity_sums.hpp>

#include <algorithm>
#include <array>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Finds all the sensitivities at one point from one set of paths. It refers to its arguments.
class PathSensitivities {
 public:
  HEAP_DIRECTS PathSensitivities(const Inquiry& inquiry, const Wanted& wanted)
      : inquiry_(inquiry),
        wanted_(wanted),
        corrector_(*inquiry.corrector),
        steps_(std::max<Index>(corrector_.obstacle() ? 2 * usual_steps : usual_steps,
                               4 * std::ssize(corrector_.run().setting->timetable.up_to(corrector_.time())))),
        market_(*corrector_.run().setting),
        has_pairs_(wanted.correlations > 0),
        key_(split_key(inquiry.tally.key, 0x5E25)) {
    for (Vector& sums : sums_) sums.resize(SensitivitySums::size(wanted.dim, has_pairs_) * replicates);
  }

  /// Fills in those that `finding` lacks. The paths double until the bars meet the tolerance, or `work` is spent.
  HEAP_DIRECTS void complete(Finding& finding, double tolerance, double work) {
    const double cost = 1.5 * (corrector_.cost_of(corrector_.nested_grid(steps_, 0)) +
                               static_cast<double>(block_size * steps_ * overhead()));
    const auto most = static_cast<Index>(std::clamp(work / cost, 1.0, 1e7));
    Finding own(wanted_);
    for (Index blocks = std::min<Index>(most, 16);; blocks = std::min(2 * blocks, most)) {
      while (blocks_ < blocks && (blocks_ == 0 || corrector_.has_time())) add_batch(blocks - blocks_);
      const bool is_enough = conclude(own, tolerance);
      if (is_enough || blocks_ < blocks || blocks == most) break;
    }
    for (Index k = wanted_.size(); k < wanted_.with_sensitivities(); ++k) {
      if (own.bars[k] < finding.bars[k]) finding.values[k] = own.values[k], finding.bars[k] = own.bars[k];
    }
  }

 private:
  static constexpr Index usual_steps = 64;

  /// Of one step of one path, beside the walk's own work.
  Index overhead() const { return wanted_.dim * (2 * wanted_.dim + 200) + 10 * std::ssize(sums_[0]) / replicates; }

  void add_batch(Index most) {
    const Index blocks = std::clamp<Index>(std::min(blocks_ / 4, (1 << 18) / std::ssize(sums_[0]) * 8), 4, 64);
    std::vector<std::uint64_t> keys;
    for (Index k = 0; k < std::min(blocks, most); ++k) keys.push_back(split_key(key_, blocks_ + k));
    const TimeGrid grid = corrector_.nested_grid(steps_, blocks_);
    const StratifiedNormals normals(grid.times, static_cast<int>(std::ssize(market_.root) / wanted_.dim), blocks_, keys,
                                    key_);
    for (const Index stride : {1, 2}) {
      SensitivitySums sums(market_, has_pairs_, inquiry_.verdict.policy, normals, std::ssize(keys) * block_size);
      sums.finish(corrector_.walk(inquiry_.tally.x, keys, grid, stride, sums), sums_[stride - 1]);
    }
    blocks_ += std::ssize(keys);
  }

  /// What the value's bias may do to a sensitivity: a volatility or a correlation of order 1 changes u by about
  /// itself. Without scores, all of the field's error counts.
  double bias(Index k) const {
    const bool has_scores = !market_.precision.empty() && std::ranges::min(market_.volatilities) > 0;
    const Verdict& verdict = inquiry_.verdict;
    const double doubt =
        has_scores ? verdict.lasting : 3 * (std::abs(verdict.error) + verdict.bar() + inquiry_.field_error);
    const Setting& setting = *corrector_.run().setting;
    double spread = 1e-3;
    for (const AxisScales& axis : setting.scales) spread = std::max(spread, axis.together);
    const double share = 2 / std::sqrt(static_cast<double>(wanted_.dim));
    return doubt * (k < wanted_.dim    ? share / spread
                    : k == wanted_.dim ? 2 * std::sqrt(corrector_.time()) / spread
                                       : square(share) / 4);
  }

  /// True if more paths would gain little.
  bool conclude(Finding& finding, double tolerance) const {
    const Index dim = wanted_.dim;
    std::array<std::array<double, 2>, 3> squares{};  // of the noise and of the values, for each kind
    const auto set = [&](Index entry, Index k, int kind) {
      const auto count = static_cast<double>(2 * blocks_);
      Jackknife means = jackknife_means(&sums_[0][k * replicates], count);
      const Jackknife coarse = jackknife_means(&sums_[1][k * replicates], count);
      const double change = means.back() - coarse.back();
      for (Index r = 0; r <= replicates; ++r) means[r] += means[r] - coarse[r];
      if (!std::isfinite(total(means))) return;
      finding.values[entry] = means.back();
      finding.bars[entry] = noise_bar(means) + std::abs(change) + bias(k);
      squares[kind][0] += square(std::max(noise_bar(means) - bias(k), 0.0));
      squares[kind][1] += square(means.back());
    };
    for (Index i = 0; i < wanted_.vegas; ++i) set(wanted_.first_vega() + i, i, 0);
    if (wanted_.rhos > 0) set(wanted_.first_rho(), dim, 1);
    for (Index k = 0; k < wanted_.correlations; ++k) {
      const auto [j, i] = std::minmax({k / dim, k % dim});
      finding.bars[wanted_.first_correlation() + k] = i == j ? 0 : HUGE_VAL;
      if (i != j) set(wanted_.first_correlation() + k, dim + 1 + i * (i - 1) / 2 + j, 2);
    }
    return std::ranges::all_of(squares, [&](const auto& own) { return own[0] <= square(2 * tolerance) * own[1]; });
  }

  const Inquiry& inquiry_;
  const Wanted& wanted_;
  Corrector& corrector_;
  Index steps_;
  MarketFactors market_;
  bool has_pairs_;
  std::uint64_t key_;
  Index blocks_ = 0;
  std::array<Vector, 2> sums_;  // on the fine grid and on the coarse one
};

}  // namespace heap::HEAP_SIMD::detail
