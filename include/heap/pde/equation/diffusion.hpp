#pragma once

#include <heap/pde/equation/correlation.hpp>

#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {

/// One number for all axes, or one for each.
class PerAxis {
 public:
  // NOLINTBEGIN(google-explicit-constructor): written as the number or the list
  PerAxis(double value = 0) : data_{value} {}
  PerAxis(std::initializer_list<double> values) : data_(values) {}
  PerAxis(std::vector<double> values) : data_(std::move(values)) {}
  // NOLINTEND(google-explicit-constructor)

  double operator[](int axis) const { return data_.at(data_.size() == 1 ? 0 : axis); }

 private:
  friend detail::Access;
  std::vector<double> data_;
};

namespace detail {

inline std::vector<double> on_each_axis(const PerAxis& numbers, int dim, std::string_view name) {
  const std::vector<double>& given = Access::data(numbers);
  require(given.size() == 1 || std::ssize(given) == dim, name, " has ", given.size(), " entries, expected 1 or ", dim);
  for (const double number : given) require_finite(number, name);
  return given.size() == 1 ? std::vector<double>(dim, given[0]) : given;
}

inline void require_spreads(const PerAxis& spreads, std::string_view name) {
  for (const double spread : Access::data(spreads)) {
    require(std::isfinite(spread) && spread >= 0, name, " must be finite and not negative, got ", spread);
  }
}

/// σ = diag(scales) · (a square root of the correlation)
struct DiffusionData {
  PerAxis scales;
  CorrelationData correlation;
  bool logarithmic = false;
};

}  // namespace detail

/// The constant σ of an equation's second-order term ½ tr(σσᵀ∇²u), made by the functions below.
class Diffusion {
 public:
  /// Whether σ is constant in log x rather than in x.
  bool is_logarithmic() const { return data_.logarithmic; }

 private:
  friend detail::Access;
  explicit Diffusion(detail::DiffusionData data) : data_(std::move(data)) {
    detail::require_spreads(data_.scales, data_.logarithmic ? "volatility" : "sigma");
  }
  detail::DiffusionData data_;
};

namespace detail {
inline Diffusion diffusion_of(DiffusionData data) { return Access::make<Diffusion>(std::move(data)); }
}  // namespace detail

/// ½ Σ σ_i σ_j ρ_ij ∂ij u
inline Diffusion correlated(const PerAxis& sigma, const Correlation& correlation) {
  return detail::diffusion_of({sigma, detail::Access::data(correlation)});
}

/// ½ σ² Δu
inline Diffusion isotropic(double sigma) { return correlated(sigma, 0); }

/// ½ Σ σ_i² ∂ii u
inline Diffusion diagonal(const PerAxis& sigma) { return correlated(sigma, 0); }

/// ½ Σ σ_i σ_j ρ_ij x_i x_j ∂ij u, on positive x
inline Diffusion lognormal(const PerAxis& volatility, const Correlation& correlation = 0) {
  return detail::diffusion_of({volatility, detail::Access::data(correlation), true});
}

/// ½ Σ C_ij ∂ij u, for a symmetric positive semi-definite C
inline Diffusion covariance(Matrix matrix) {
  detail::require_symmetric(matrix, "covariance");
  const int dim = static_cast<int>(matrix.size());
  std::vector<double> scales;
  for (int i = 0; i < dim; ++i) scales.push_back(matrix[i][i] > 0 ? std::sqrt(matrix[i][i]) : 1);
  for (int i = 0; i < dim; ++i) {
    for (int j = 0; j < dim; ++j) matrix[i][j] /= scales[i] * scales[j];
  }
  return detail::diffusion_of({scales, {.dim = dim, .root = detail::square_root(std::move(matrix), "covariance")}});
}

/// ½ tr(σσᵀ∇²u), for a σ with a row for each axis and a column for each source of noise
inline Diffusion diffusion_matrix(const Matrix& sigma) {
  detail::require_rectangular(sigma, sigma.empty() ? 0 : sigma[0].size(), "sigma");
  std::vector<double> columns;
  for (std::size_t k = 0; k < sigma[0].size(); ++k) {
    for (const std::vector<double>& row : sigma) columns.push_back(row[k]);
  }
  return detail::diffusion_of({1, {.dim = static_cast<int>(sigma.size()), .root = std::move(columns)}});
}

}  // namespace heap
