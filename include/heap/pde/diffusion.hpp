#pragma once

#include <heap/ansatz/ansatz_ref.hpp>
#include <heap/core/error.hpp>

#include <cmath>

namespace heap {

/// The σ of an equation's second-order term ½ tr(σσᵀ∇²u). Made by `isotropic` or `lognormal`.
class Diffusion {
 public:
  friend Diffusion isotropic(double sigma);
  friend Diffusion lognormal(double volatility, double correlation);

  /// Whether σ is constant in log x rather than in x.
  bool is_logarithmic() const { return logarithmic_; }
  double volatility() const { return volatility_; }
  double correlation() const { return correlation_; }

 private:
  Diffusion(double volatility, double correlation, bool logarithmic)
      : volatility_(volatility), correlation_(correlation), logarithmic_(logarithmic) {}

  double volatility_;
  double correlation_;
  bool logarithmic_;
};

/// ½ σ² Δu
inline Diffusion isotropic(double sigma) {
  detail::require(std::isfinite(sigma) && sigma >= 0, "sigma must be finite and not negative, got ", sigma);
  return {sigma, 0, false};
}

/// ½ σ² Σ ρ_ij x_i x_j ∂ij u on positive x, with one correlation for all pairs.
inline Diffusion lognormal(double volatility, double correlation) {
  detail::require(std::isfinite(volatility) && volatility >= 0, "volatility must be finite and not negative, got ",
                  volatility);
  detail::require_between(correlation, -1, 1, "correlation");
  return {volatility, correlation, true};
}

inline Diffusion lognormal(double volatility) { return lognormal(volatility, 0); }

namespace detail {

/// The symmetric square root of the covariance.
inline Metric<double> metric_of(const Diffusion& diffusion, int dim) {
  const double along_diagonal = 1 + (dim - 1) * diffusion.correlation();
  require(along_diagonal >= -1e-12, "correlation must be at least ", -1.0 / (dim - 1), " for ", dim,
          " assets, or their correlation matrix is not positive semi-definite; got ", diffusion.correlation());
  const double own = diffusion.volatility() * std::sqrt(1 - diffusion.correlation());
  return {own, (diffusion.volatility() * std::sqrt(std::max(along_diagonal, 0.0)) - own) / dim};
}

}  // namespace detail
}  // namespace heap
