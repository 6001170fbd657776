#pragma once

#include <heap/solution/gaussian/moments.hpp>
#include <heap/solution/gaussian/proposal.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

using AddGaussianSums = decltype(&add_gaussian_sums<Cpu>);

/// Answers from a `PathLaw`, by scrambled Sobol points on the payments. They have no bias and owe nothing to the field.
/// It refers to the setting.
class GaussianEstimator {
 public:
  HEAP_DIRECTS GaussianEstimator(const Setting& setting, PathLaw path, const Wanted& wanted, AddGaussianSums add)
      : setting_(setting),
        path_(std::move(path)),
        wanted_(wanted),
        add_(add),
        dim_(setting.dim),
        noises_(path_.root.ref().noises),
        forwards_(growing_slopes()),
        terrain_(path_.payments ? Terrain(*path_.payments)
                                : Terrain(setting, forwards_, setting.period / 2 + 12 * largest_deviation())),
        moments_(setting, path_, wanted_),
        directions_(sobol_directions(noises_)) {}

  GaussianEstimator(const GaussianEstimator&) = delete;  // its parts refer to each other
  GaussianEstimator& operator=(const GaussianEstimator&) = delete;

  /// Doubles the samples until each bar is within the tolerance, or within `enough`, or `work` is spent.
  HEAP_DIRECTS Finding operator()(Point x, double tolerance, double enough, std::uint64_t key, double work,
                                  Budget& budget) const {
    Vector centre = path_.shift;
    for (int i = 0; i < dim_; ++i) centre[i] += setting_.logarithmic ? std::log(x[i]) : x[i];
    for (double& y : centre) y = setting_.period > 0 ? std::remainder(y, setting_.period) : y;
    const Proposal proposal(terrain_, centre, path_.root, law_.lambda, key);
    const GaussianTask task = task_of(centre, proposal, key);
    const Index parts = std::bit_ceil(proposal.components.size());
    const double cost = replicates * sample_cost(task);
    double spent = 200 * cost;
    budget.spend(spent);
    Vector sums(task.plan.rows() * replicates);
    Finding finding(wanted_);
    for (Index done = 0, more = first_samples;; more = done) {
      std::vector<SobolRange> ranges{{0, done, more}};
      for (int c = 1; c < task.plan.components; ++c) ranges.push_back({c, done / parts, more / parts});
      add_(task, ranges, sums);
      done += more;
      const double count = static_cast<double>(done) * total_share(proposal);
      const double round = count * cost * static_cast<double>(more) / static_cast<double>(done);
      spent += round;
      budget.spend(round);
      finding = conclude(x, task, sums, count);
      // A jump beside the edge of a stratum may look the same in every replicate.
      const double unit =
          law_.lambda != 0 ? 1 / std::abs(law_.lambda * (proposal.baseline + total(std::span(sums).first(replicates)) /
                                                                                 (count * replicates)))
          : path_.payments ? 1
                           : law_.growth;
      if (!terrain_.is_continuous) finding.bars[0] += 2 * unit * proposal.span / (count * replicates);
      const double next = spent + count * cost;
      const bool needs_more =
          misses(finding, 0, 1, tolerance / 2, done < 8 * first_samples ? 0 : enough) ||
          misses(finding, 1, wanted_.slopes, 2 * tolerance, 0) ||
          misses(finding, wanted_.first_vega(), wanted_.vegas, 3 * tolerance, 0) ||
          (next < work / 3 && misses(finding, wanted_.first_rho(), wanted_.rhos, 3 * tolerance, 0)) ||
          (next < work / 3 && misses(finding, wanted_.first_correlation(), wanted_.correlations, 10 * tolerance, 0)) ||
          (next < work / 3 && misses(finding, wanted_.first_curvature(), wanted_.curvatures, 10 * tolerance, 0)) ||
          (next < work / 3 && misses(finding, wanted_.first_rate(), wanted_.rates, 5 * tolerance, 0));
      if (!needs_more || next > work || next - spent > budget.work() || done >= Index{1} << (sobol_bits - 1)) break;
    }
    return finding;
  }

 private:
  static constexpr double skew = 1.25;  // widens a bar, as one stratum in the tail holds most of a replicate's error
  static constexpr Index first_samples = 256;  // of each replicate

  double variance(int axis) const {
    double sum = 0;
    for (std::size_t k = axis; k < law_.root.rows().size(); k += dim_) sum += square(law_.root.rows()[k]);
    return sum;
  }

  double largest_deviation() const {
    double most = 0;
    for (int i = 0; i < dim_; ++i) most = std::max(most, variance(i));
    return std::sqrt(most);
  }

  /// The slope of g far up the axis of each price that spreads widely. The mean of that part is known, as in the parity
  /// of a call and a put, and the rest has no heavy tail.
  Vector growing_slopes() const {
    Vector slopes(dim_);
    Vector x;
    for (int i = 0; i < dim_; ++i) x.push_back(setting_.region[i].upper);
    for (int i = 0; i < dim_ && setting_.logarithmic && law_.lambda == 0 && !path_.payments; ++i) {
      if (variance(i) < 1) continue;
      const auto slope_at = [&](double factor) {
        Vector far = x;
        far[i] *= factor;
        return setting_.initial(far) / far[i];
      };
      const double slope = slope_at(1e30);
      if (std::abs(slope - slope_at(1e20)) < 1e-9 * std::abs(slope)) slopes[i] = slope;
    }
    return slopes;
  }

  /// The other components together get up to as many samples as the standard normal.
  static double total_share(const Proposal& proposal) {
    const std::size_t others = proposal.components.size();
    return 1 + static_cast<double>(others) / static_cast<double>(std::bit_ceil(others));
  }

  GaussianTask task_of(const Vector& centre, const Proposal& proposal, std::uint64_t key) const {
    GaussianPlan plan{static_cast<int>(centre.size()),
                      noises_,
                      1 + static_cast<int>(proposal.components.size()),
                      proposal.baseline,
                      law_.lambda,
                      proposal.offset};
    plan.root = proposal.root.ref();
    moments_.plan(plan, terrain_.is_continuous);
    GaussianTask task{plan, plan.has_slopes && plan.is_pathwise ? &terrain_.gradient_code : &terrain_.value_code,
                      centre, directions_};
    const auto append = [&](const Vector& numbers) {
      task.table.insert(task.table.end(), numbers.begin(), numbers.end());
    };
    const auto append_component = [&](double share, const Proposal::Component& component) {
      task.table.push_back(std::log(share / total_share(proposal)));
      for (const double deviation : component.deviations) task.table.back() -= std::log(deviation);
      append(component.mean);
      append(component.deviations);
    };
    append(proposal.root.numbers());
    append_component(1, {Vector(noises_), Vector(noises_, 1)});
    for (const auto& component : proposal.components)
      append_component(1.0 / static_cast<double>(std::bit_ceil(proposal.components.size())), component);
    moments_.add_tables(plan, proposal.root.rows(), task.table);
    Random random{split_key(key, 2)};
    for (Index k = 0; k < replicates * noises_ * task.plan.components; ++k)
      task.words.push_back(static_cast<std::uint32_t>(random.next_key()));
    return task;
  }

  double sample_cost(const GaussianTask& task) const {
    const GaussianPlan& plan = task.plan;
    return noises_ * (50.0 + 5 * plan.components + 0.5 * plan.mapped()) +
           (plan.root.rank == NoiseRootRef::dense ? 0.5 : 1.5) * plan.root.size() + 8.0 * plan.rows() +
           (plan.has_pairs ? 4.0 * plan.dim * plan.leading : 0) + 4.0 * static_cast<double>(task.code->words.size()) +
           0.5 * static_cast<double>(task.code->numbers.size());
  }

  /// Whether the bars of some entries are above the tolerance, in the Euclidean norm. Unknown ones are not.
  static bool misses(const Finding& finding, Index first, Index count, double tolerance, double enough) {
    const auto length = [&](const Vector& all) {
      return std::sqrt(dot_product(all.data() + first, all.data() + first, count));
    };
    const double bar = length(finding.bars);
    return bar < HUGE_VAL && bar > std::max(tolerance * length(finding.values), enough);
  }

  Finding conclude(Point x, const GaussianTask& task, const Vector& sums, double count) const {
    Vector forwards = forwards_;
    for (int i = 0; i < dim_; ++i) forwards[i] *= forwards[i] == 0 ? 0 : std::exp(task.table[i] + variance(i) / 2);
    std::vector<Vector> means(replicates + 1);
    for (Index row = 0; row < task.plan.rows(); ++row) {
      const Jackknife own = jackknife_means(&sums[row * replicates], count);
      for (Index r = 0; r <= replicates; ++r) means[r].push_back(own[r]);
    }
    for (Vector& own : means) own = moments_(x, task.plan, own, forwards);
    Finding finding(wanted_);
    for (Index k = 0; k < wanted_.with_sensitivities(); ++k) {
      Jackknife estimates{};
      for (Index r = 0; r <= replicates; ++r) estimates[r] = means[r][k];
      if (!std::isfinite(total(estimates))) continue;
      finding.values[k] = estimates.back();
      finding.bars[k] =
          skew * noise_bar(estimates) + 1e-8 * std::abs(estimates.back());  // as the normal's quantile allows
    }
    finding.bars[0] += law_.lambda != 0 ? 1e-14 / std::abs(law_.lambda) : 1e-13 * law_.growth * largest(forwards);
    return finding;
  }

  const Setting& setting_;
  PathLaw path_;
  const GaussianLaw& law_ = path_.periods[0];
  Wanted wanted_;
  AddGaussianSums add_;
  int dim_;
  int noises_;
  Vector forwards_;  // the slopes that the terrain lacks
  Terrain terrain_;
  GaussianMoments moments_;
  std::vector<std::uint32_t> directions_;
};

}  // namespace heap::HEAP_SIMD::detail
