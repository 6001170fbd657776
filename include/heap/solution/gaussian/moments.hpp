#pragma once

#include <heap/solution/gaussian/kernel.hpp>
#include <heap/solution/gaussian/path_law.hpp>
#include <heap/solution/sensitivities/market_factors.hpp>

#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Turns the means of the kernel's rows into the numbers that are wanted.
///
/// The derivative of a normal mean by its centre is E G, and by its covariance ½ E G sᵀ, for the gradient G and the
/// score s. Delta and gamma are those of the first period. Theta, the vegas, rho and the sensitivities to correlation
/// are sums of them, with the weights by which each changes the periods' centres and covariances. It refers to its
/// arguments.
class GaussianMoments {
 public:
  HEAP_DIRECTS GaussianMoments(const Setting& setting, const PathLaw& path, const Wanted& wanted)
      : setting_(setting), path_(path), first_(path.periods[0]), wanted_(wanted), dim_(setting.dim) {
    if (wanted.rates > 0 && first_.length > 0) rate_map_ = times_precision(first_.covariance_rate, first_);
    if (wanted.vegas == 0 || first_.lambda != 0) return;
    const Vector correlation = MarketFactors(setting).correlation;
    for (const GaussianLaw& law : path.periods) {
      Vector change = correlation;
      for (std::size_t k = 0; k < change.size(); ++k) change[k] *= law.volatility_sums[k % dim_];
      vega_maps_.push_back(times_precision(change, law));
    }
  }

  /// Sets what the kernel is to sum. A function with a jump has no slopes unless the law is regular.
  void plan(GaussianPlan& plan, bool is_continuous) const {
    const bool is_regular = path_.is_regular();
    plan.leading = dim_;
    plan.is_pathwise = is_continuous;
    plan.has_slopes = wanted_.with_sensitivities() > 1 && (is_continuous || is_regular);
    if (!plan.has_slopes) return;
    plan.curvatures = first_.is_regular ? static_cast<int>(wanted_.curvatures) : 0;
    plan.has_rate = !rate_map_.empty();
    plan.has_vegas = !vega_maps_.empty();
    plan.has_pairs = wanted_.correlations > 0 && is_regular && first_.lambda == 0;
    plan.has_timed = wanted_.rhos > 0 && path_.payments;
  }

  /// The matrices that the plan needs, for noises with this root.
  HEAP_DIRECTS void add_tables(const GaussianPlan& plan, const Vector& root, Vector& table) const {
    const auto add = [&](std::size_t periods, const auto& matrix_of) {
      for (Index k = 0; k < plan.noises; ++k) {
        for (std::size_t b = 0; b < periods; ++b) {
          const double* own = &root[k * plan.dim + b * dim_];
          for (Index i = 0; i < dim_; ++i) table.push_back(dot_product(&matrix_of(b)[i * dim_], own, dim_));
        }
      }
    };
    const std::size_t all = path_.periods.size();
    if (plan.has_scores()) add(all, [&](std::size_t b) -> const Vector& { return path_.periods[b].precision; });
    if (plan.has_rate) add(1, [&](std::size_t /*b*/) -> const Vector& { return rate_map_; });
    if (plan.has_vegas) add(all, [&](std::size_t b) -> const Vector& { return vega_maps_[b]; });
    for (std::size_t b = 0; b < all && plan.has_pairs; ++b)
      table.insert(table.end(), path_.periods[b].volatility_products.begin(),
                   path_.periods[b].volatility_products.end());
  }

  /// NaN for those that the rows do not give. `forwards` are the known means of the part that g has been spared.
  Vector operator()(Point x, const GaussianPlan& plan, const Vector& means, const Vector& forwards) const {
    const double lambda = first_.lambda;
    const double growth = path_.payments ? 1 : first_.growth;
    Vector found(wanted_.with_sensitivities(), std::nan(""));
    const double whole = plan.baseline + means[0];
    found[0] = lambda != 0 ? (plan.offset + std::log(whole)) / lambda : growth * (whole + total(forwards));
    if (!plan.has_slopes) return found;
    const double factor = lambda != 0 ? 1 / (lambda * whole) : growth;
    const double stein = plan.is_pathwise ? 0 : means[0];
    const auto unit = [&](Index i) { return setting_.logarithmic ? x[i] : 1; };
    Vector by_y;
    for (int i = 0; i < dim_; ++i) by_y.push_back(factor * (means[1 + i] + forwards[i]));
    for (Index i = 0; i < wanted_.slopes; ++i) found[1 + i] = by_y[i] / unit(i);
    const double* products = &means[0] + plan.curvature_row();
    for (Index k = 0; k < plan.curvatures; ++k) {
      const auto [i, j] = wanted_.axes(k);
      const double product = (products[k] + products[i == j ? k : j * dim_ + i]) / 2;
      double second = factor * (product - stein * first_.precision[i * dim_ + j]) - lambda * by_y[i] * by_y[j];
      if (i == j && setting_.logarithmic) second -= factor * means[1 + i];
      found[wanted_.first_curvature() + k] = second / (unit(i) * unit(j));
    }
    if (plan.has_rate) {
      double spread = means[plan.rate_row()];
      for (Index i = 0; i < dim_; ++i)
        spread += forwards[i] * first_.covariance_rate[i * (dim_ + 1)] - stein * rate_map_[i * (dim_ + 1)];
      found[wanted_.first_rate()] = first_.reaction * found[0] + inner(first_.drift, by_y) + factor * spread / 2;
    }
    if (lambda == 0) add_sensitivities(plan, means, factor, total(forwards), found);
    return found;
  }

 private:
  Vector times_precision(const Vector& matrix, const GaussianLaw& law) const {
    Vector product;
    for (std::size_t k = 0; k < matrix.size(); ++k)
      product.push_back(dot_product(&matrix[k / dim_ * dim_], &law.precision[k % dim_ * dim_], dim_));
    return product;
  }

  void add_sensitivities(const GaussianPlan& plan, const Vector& means, double factor, double forwards,
                         Vector& found) const {
    const double stein = plan.is_pathwise ? 0 : means[0];
    const std::vector<GaussianLaw>& periods = path_.periods;
    for (Index i = 0; i < wanted_.vegas; ++i) {
      double vega = means[plan.vega_row() + i];
      for (std::size_t b = 0; b < periods.size(); ++b)
        vega -= stein * vega_maps_[b][i * (dim_ + 1)] + periods[b].volatility_sums[i] * means[1 + b * dim_ + i];
      found[wanted_.first_vega() + i] = factor * vega;
    }
    if (wanted_.rhos > 0) {
      double by_drift = first_.length * forwards;
      for (std::size_t b = 0; b < periods.size(); ++b)
        by_drift += periods[b].length * total(std::span(means).subspan(1 + b * dim_, dim_));
      found[wanted_.first_rho()] =
          factor * by_drift - (plan.has_timed ? means[plan.timed_row()] : first_.length * found[0]);
    }
    for (Index k = 0; k < wanted_.correlations && plan.has_pairs; ++k) {
      const Index mirrored = k % dim_ * dim_ + k / dim_;
      double sum = (means[plan.pair_row() + k] + means[plan.pair_row() + mirrored]) / 2;
      for (const GaussianLaw& law : periods) sum -= stein * law.volatility_products[k] * law.precision[k];
      found[wanted_.first_correlation() + k] = k == mirrored ? 0 : factor * sum;
    }
  }

  const Setting& setting_;
  const PathLaw& path_;
  const GaussianLaw& first_;
  const Wanted& wanted_;
  int dim_;
  Vector rate_map_;                // Σ(t) times the precision
  std::vector<Vector> vega_maps_;  // for each period: row i of ∂covariance/∂σ_i, times the precision
};

}  // namespace heap::HEAP_SIMD::detail
