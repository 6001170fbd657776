#pragma once

#include <heap/solution/paths/outcomes.hpp>
#include <heap/solution/paths/witness.hpp>
#include <heap/solution/sensitivities/market_factors.hpp>
#include <heap/solution/sensitivities/stratified_normals.hpp>

#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Sums the sensitivities of u to the volatilities, the rate and the correlations over one walk.
///
/// A parameter acts through the normal law of each step. After the step u is the field v, plus the error that the rest
/// of the path finds. The mean of v is differentiated along the path, and that of the error by the law's score, which
/// holds across jumps and is quiet because the error is small. The policy stays where it is in x: being optimal, its
/// own change does not count. It refers to its arguments.
class SensitivitySums : public Witness {
 public:
  /// The vegas, rho, and the pairs below the diagonal if they are wanted.
  static Index size(Index dim, bool has_pairs) { return dim + 1 + (has_pairs ? dim * (dim - 1) / 2 : 0); }

  SensitivitySums(const MarketFactors& market, bool has_pairs, int policy, const StratifiedNormals& normals,
                  Index paths)
      : market_(market),
        normals_(normals),
        dim_(static_cast<int>(market.volatilities.size())),
        has_pairs_(has_pairs),
        policy_(policy),
        paths_(paths),
        state_(Index{state_rows} * dim_ + 4, paths),
        sums_(2 * size(dim_, has_pairs), paths) {
    sums_.coordinates.view().assign(0);
  }

  int policy() const override { return policy_; }

  V normal(Index block, Index first, Index step, int column) const override {
    return normals_(block, first, step, column);
  }

  void depart(const PointSet& places, const LocalRate& rate, const PointSet& normals, double length) override {
    length_ = length;
    parallel_for(paths_ / V::size, paths_ * dim_ * (10 + dim_), [&](Index packet) {
      const Index p = packet * V::size;
      const State at = state(p);
      const ConstRows<V> jet{rate.jets().data() + p, paths_};
      dense_into<V>(at.noises, {market_.root.data(), dim_, 1}, normals.dim(), dim_, normals.packet(p));
      if (!market_.precision.empty())
        dense_into<V>(at.duals, {market_.precision.data(), dim_, 1}, dim_, dim_, read_only(at.noises));
      V curvature = 2 * jet[diffusion_row];
      V variance = 1e-300;
      for (int i = 0; i < dim_; ++i) {
        const V local = rate.local().size() > 0 ? V::load(rate.local().data() + i * paths_ + p) : V(1);
        at.places.set(i, places.packet(p)[i]);
        at.slopes.set(i, jet[gradient_row + i] * at.places[i]);
        at.volatilities.set(i, local * market_.volatilities[i]);
        if (market_.precision.empty()) at.duals.set(i, 0);
        curvature += square(at.volatilities[i]) * at.slopes[i];
        variance += square(at.volatilities[i]);
      }
      at.others.set(value, jet[value_row]);
      at.others.set(root_time, sqrt(max(V::load(rate.by_diffusion.data() + p), 0) * length));
      at.others.set(mean_curvature, curvature / variance);
    });
  }

  void arrive(const Arrival& arrival) override {
    parallel_for(paths_ / V::size, 20 * paths_ * size(dim_, has_pairs_),
                 [&](Index packet) { add_step(arrival, packet * V::size); });
  }

  /// Adds each replicate's sums to `sums`, [size, replicates].
  void finish(const Outcomes& outcomes, std::span<double> sums) const {
    const Index count = size(dim_, has_pairs_);
    for (Index k = 0; k < count; ++k) {
      for (Index p = 0; p < paths_; ++p)
        sums[k * replicates + p % replicates] += sums_.row(k)[p] + sums_.row(count + k)[p] * outcomes.rows[policy_][p];
    }
  }

 private:
  static constexpr int state_rows = 6;
  enum Other : int { value, root_time, mean_curvature };

  /// Of the step under way. Slopes are by log x.
  struct State {
    Rows<V> noises;  // correlated, and of unit variance
    Rows<V> duals;   // the inverse of the correlation times those
    Rows<V> places;
    Rows<V> slopes;
    Rows<V> volatilities;
    Rows<V> changes;  // of the slopes
    Rows<V> others;
  };

  State state(Index p) {
    const auto part = [&](Index k) { return state_.packet(p).from(k * dim_); };
    return {part(0), part(1), part(2), part(3), part(4), part(5), part(state_rows)};
  }

  /// Where the field may have a jump, its tangent stands for it, and the rest joins the error.
  void add_step(const Arrival& arrival, Index p) {
    const State at = state(p);
    const ConstRows<V> jet{arrival.jets.data() + p, paths_};
    const ConstRows<V> x = arrival.places.packet(p);
    const V weight = V::load(&arrival.weights[p]);
    V smooth = arrival.is_smooth ? jet[value_row] : at.others[value];
    for (int i = 0; i < dim_; ++i) {
      at.changes.set(i, arrival.is_smooth ? jet[gradient_row + i] * x[i] - at.slopes[i] : V(0));
      if (!arrival.is_smooth) smooth += at.slopes[i] * log(x[i] / at.places[i]);
    }
    // The scores multiply the path's whole outcome in the end, so what it had found before is taken off now.
    const V scored = weight * (jet[value_row] - smooth) - V::load(&arrival.totals[p]);
    const Index count = size(dim_, has_pairs_);
    const auto add = [&](Index k, const V& along_path, const V& score) {
      sums_.packet(p).add(k, select(weight, weight * along_path + score * scored, 0));
      sums_.packet(p).add(count + k, select(weight, score, 0));
    };
    const V root = at.others[root_time];
    const double is_regular = market_.precision.empty() ? 0 : 1;
    V by_rate = -smooth;
    V rate_score = -1;
    for (int i = 0; i < dim_; ++i) {
      const V sigma = at.volatilities[i];
      const V over_sigma = select(sigma * root, is_regular / sigma, 0);
      const V slope = at.slopes[i] + at.changes[i];
      // The mean curvature takes the chance of the step's size out of the change of slope.
      const V chance = arrival.is_smooth ? at.others[mean_curvature] * (square(at.noises[i]) - 1) : V(0);
      add(i, root * (at.changes[i] * at.noises[i] - root * sigma * (slope + chance)),
          (at.noises[i] * at.duals[i] - 1) * over_sigma - root * at.duals[i]);
      by_rate += slope;
      rate_score += select(over_sigma, at.duals[i] * over_sigma / root, 0);
    }
    add(dim_, by_rate * length_, rate_score * length_);
    for (Index i = 1, k = dim_ + 1; i < dim_ && has_pairs_; ++i) {
      for (Index j = 0; j < i; ++j, ++k) {
        const V mixed =
            at.changes[i] * at.volatilities[i] * at.duals[j] + at.changes[j] * at.volatilities[j] * at.duals[i];
        add(k, mixed * root / 2, at.duals[i] * at.duals[j] - market_.precision[i * dim_ + j]);
      }
    }
  }

  const MarketFactors& market_;
  const StratifiedNormals& normals_;
  int dim_;
  bool has_pairs_;
  int policy_;
  Index paths_;
  double length_ = 0;
  PointSet state_;
  PointSet sums_;  // of each path: the sensitivities so far, and then the scores
};

}  // namespace heap::HEAP_SIMD::detail
