#pragma once

#include <heap/backend/cpu/invert.hpp>
#include <heap/design/noise_root.hpp>
#include <heap/pde/time_marks.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Where the paths of an equation end, if in y (x, or log x) it is
///
///     ∂t u = ½ Σ(t) : ∇²u + b(t)·∇u + c(t) u + ½ λ ∇uᵀ Σ(t) ∇u,      with c = 0 or λ = 0.
///
/// Then u(y) = growth · E g(y + shift + Σ z_k root_k) for a standard normal z, with no time steps. With λ, the same
/// holds of exp(λ u), by Cole and Hopf's transform.
struct GaussianLaw {
  Vector shift;
  NoiseRoot root;
  double growth = 1;
  double lambda = 0;
  double length = 0;   // of the period
  Vector precision{};  // the inverse of the covariance; a generalised one unless it is regular
  bool is_regular = false;
  // At the later end of the period:
  Vector drift{};
  double reaction = 0;
  Vector covariance_rate{};
  // For a market: ∫ σ_i dt and ∫ σ_i σ_j dt, each with the equation's factor on its second-order term.
  Vector volatility_sums{};
  Vector volatility_products{};
};

/// Finds an equation's `GaussianLaw`. It refers to the setting.
class LawFinder {
 public:
  explicit LawFinder(const Setting& setting) : setting_(setting), dim_(setting.dim), marks_(setting) {}

  /// Of the equation alone, whatever the constraints.
  HEAP_DIRECTS std::optional<GaussianLaw> operator()(Interval period) const {
    const double t = period.upper;
    const EquationData& equation = *Access::data(setting_.equation);
    const bool has_local_sigma = equation.varying != Varying::no;
    if (dim_ > most_dimensions || !setting_.initial.is_recorded()) return std::nullopt;
    if (!is_rational(equation, true) || (has_local_sigma && equation.local_sigma.reads(1, 1 + dim_)))
      return std::nullopt;
    std::vector<double> ends{period.lower};
    std::ranges::copy_if(marks_.zeros, std::back_inserter(ends),
                         [&](double mark) { return mark > period.lower && mark < t; });
    ends.push_back(t);
    const std::optional<double> lambda = common_lambda(ends);
    if (!lambda) return std::nullopt;

    const Vector now = rates_at(t - std::min(2 * marks_.margin(), (t - period.lower) / 2));
    Vector sums(now.size());
    if (is_autonomous(setting_)) add_scaled(sums.data(), t - period.lower, now.data(), std::ssize(now));
    for (std::size_t k = 1; k < ends.size() && !is_autonomous(setting_); ++k) integrate(ends[k - 1], ends[k], sums);
    if (!std::isfinite(total(sums))) return std::nullopt;
    GaussianLaw law{Vector(&sums[1], &sums[1 + dim_]), {}, std::exp(sums[0]), *lambda, t - period.lower};
    law.drift.assign(&now[1], &now[1 + dim_]);
    law.reaction = now[0];
    const Index entries = Index{dim_} * dim_;
    const auto covariances = sums.begin() + 1 + dim_;
    const Vector covariance(covariances, covariances + entries);
    law.covariance_rate.assign(now.begin() + 1 + dim_, now.begin() + 1 + dim_ + entries);
    if (setting_.equation.has_volatilities()) {
      law.volatility_sums.assign(covariances + entries, covariances + entries + dim_);
      law.volatility_products.assign(covariances + entries + dim_, sums.end());
    }
    return factorise(covariance, law) ? std::optional(law) : std::nullopt;
  }

  static bool is_autonomous(const Setting& setting) {
    const EquationData& equation = *Access::data(setting.equation);
    return !equation.rhs.reads(0, 1) && (equation.varying == Varying::no || !equation.local_sigma.reads(0, 1));
  }

 private:
  using V = Lane<double>;
  static constexpr int most_dimensions = 1024;  // beyond, the covariance takes minutes to factorise

  /// σσᵀ, with these rows of the metric.
  Vector sigma_squared(const Vector& local) const {
    const Metric<double>& metric = setting_.metric;
    Vector product;
    if (metric.matrix == nullptr && metric.varying != Varying::entries) {
      const double shared = metric.common * (2 * metric.own + metric.common * dim_);
      const auto factor = [&](Index i) {
        return (local.empty() ? 1 : local[i]) * (metric.scales != nullptr ? metric.scales[i] : 1);
      };
      for (Index i = 0; i < dim_; ++i) {
        for (Index j = 0; j < dim_; ++j)
          product.push_back(factor(i) * factor(j) * (shared + (i == j ? square(metric.own) : 0)));
      }
      return product;
    }
    const Index columns = metric.column_count(dim_);
    Vector sigma;
    for (int i = 0; i < dim_; ++i) {
      for (int k = 0; k < columns; ++k) sigma.push_back(metric.entry<V>(i, k, dim_, {local.data(), 1})[0]);
    }
    for (Index i = 0; i < dim_; ++i) {
      for (Index j = 0; j < dim_; ++j)
        product.push_back(dot_product(&sigma[i * columns], &sigma[j * columns], columns));
    }
    return product;
  }

  /// c, b and Σ, one after another, as they are at x = 1 and u = 0, and for a market then σ_i and σ_i σ_j. Without
  /// `ito`, b lacks Itô's term, and the factor on the second-order term follows.
  Vector rates_at(double t, bool ito = true) const {
    const Vector ones(dim_, 1);
    const Vector zeros(dim_);
    const Interpreter<V> rhs = host_interpreter<V>(setting_.rhs_code->linearised());
    run_rhs<V>(rhs, {dim_, t, 0, 0, {ones.data(), 1}, {zeros.data(), 1}});
    const double diffusivity = rhs.output(rhs_by_diffusion)[0];
    Vector rates{rhs.output(rhs_by_u)[0]};
    for (int i = 0; i < dim_; ++i) rates.push_back(rhs.output(rhs_by_gradient + i)[0]);

    Vector local(setting_.metric.local_rows(dim_));
    if (!local.empty())
      run_local<V>(host_interpreter<V>(*setting_.dynamics->local_sigma_code()), {dim_, t, {ones.data(), 1}},
                   static_cast<int>(local.size()), {local.data(), 1});
    for (const double entry : sigma_squared(local)) rates.push_back(diffusivity * entry);
    for (Index i = 0; i < dim_ && ito && setting_.logarithmic; ++i)
      rates[1 + i] -= rates[1 + dim_ + i * (dim_ + 1)] / 2;
    if (setting_.equation.has_volatilities()) {
      Vector volatilities = on_each_axis(Access::data(setting_.equation)->diffusion.scales, dim_, "volatility");
      for (std::size_t i = 0; i < local.size(); ++i) volatilities[i] *= local[i];
      for (const double own : volatilities) rates.push_back(diffusivity * own);
      for (Index k = 0; k < Index{dim_} * dim_; ++k)
        rates.push_back(diffusivity * volatilities[k / dim_] * volatilities[k % dim_]);
    }
    if (!ito) rates.push_back(diffusivity);
    return rates;
  }

  /// λ, if the equation has the form above at random states between each two of the times `ends`.
  std::optional<double> common_lambda(const std::vector<double>& ends) const {
    Random random{0x6A55};
    std::optional<double> lambda;
    const std::size_t pieces = ends.size() - 1;
    for (std::size_t k = 0; k < (is_autonomous(setting_) ? 1 : std::max<std::size_t>(pieces, 4)); ++k) {
      const double t = random.uniform(ends[k % pieces], ends[k % pieces + 1]);
      const Vector rates = rates_at(t, false);
      if (!(rates.back() >= 0)) return std::nullopt;
      for (const double size : {1e6, 1e3, 1.0, 1e-3, 1e-9}) {
        if (!has_form(t, rates, size, random, lambda) || (*lambda != 0 && rates[0] != 0)) return std::nullopt;
      }
    }
    return lambda;
  }

  /// At one random state of that size. The first sets λ.
  bool has_form(double t, const Vector& rates, double size, Random& random, std::optional<double>& lambda) const {
    const double u = size * random.normal();
    const double diffusion = size * random.normal();
    Vector x;
    Vector by_x;
    Vector by_y;
    double linear = rates[0] * u + rates.back() * diffusion;
    double sizes = std::abs(rates[0] * u) + std::abs(rates.back() * diffusion);
    for (int i = 0; i < dim_; ++i) {
      x.push_back(random.uniform(0.5, 2) * (setting_.length_scale(i) + std::abs(setting_.region[i].upper)));
      by_y.push_back(size * random.normal());
      by_x.push_back(setting_.logarithmic ? by_y[i] / x[i] : by_y[i]);
      linear += rates[1 + i] * by_y[i];
      sizes += std::abs(rates[1 + i] * by_y[i]);
    }
    double quadratic = 0;
    for (Index i = 0; i < dim_; ++i)
      quadratic += by_y[i] * dot_product(&rates[1 + dim_ + i * dim_], by_y.data(), dim_) / 2;
    const double rest = run_rhs<V>(host_interpreter<V>(setting_.rhs_code->value()),
                                   {dim_, t, u, diffusion, {x.data(), 1}, {by_x.data(), 1}})[0] -
                        linear;
    constexpr double rounding = 1e-11;
    if (!lambda) lambda = std::abs(rest) > rounding * sizes && quadratic > 0 ? rest / quadratic : 0;
    return std::abs(rest - *lambda * quadratic) <= rounding * (sizes + std::abs(*lambda * quadratic));
  }

  /// Adds the integral of the rates, by Simpson's rule on halves until they agree. The ends lie just inside.
  void integrate(double from, double to, Vector& sums) const {
    struct Piece {
      double from, to;
      int depth;
    };
    const double inset = std::min(1e-14 * setting_.horizon, (to - from) / 4);
    const auto count = std::ssize(sums);
    Index evaluations = 0;
    for (std::vector<Piece> open{{from, to, 0}}; !open.empty(); evaluations += 5 * count) {
      const Piece piece = open.back();
      open.pop_back();
      const double length = piece.to - piece.from;
      Vector whole(count);
      Vector miss(count);
      for (int k = 0; k < 5; ++k) {
        constexpr double boole[] = {7, 32, 12, 32, 7};
        constexpr double fourth_difference[] = {1, -4, 6, -4, 1};
        const Vector rates = rates_at(std::clamp(piece.from + length * k / 4, from + inset, to - inset));
        add_scaled(whole.data(), boole[k] / 90, rates.data(), count);
        add_scaled(miss.data(), fourth_difference[k], rates.data(), count);
      }
      bool is_rough = piece.depth < 2;
      for (Index j = 0; j < count; ++j)
        is_rough |= std::abs(miss[j]) * length > 1e-9 * (to - from) * std::abs(whole[j]) + 1e-200;
      if (is_rough && piece.depth < 30 && evaluations < 20'000'000) {
        open.push_back({piece.from, piece.from + length / 2, piece.depth + 1});
        open.push_back({piece.from + length / 2, piece.to, piece.depth + 1});
      } else {
        add_scaled(sums.data(), length, whole.data(), count);
      }
    }
  }

  /// L (LᵀL)⁻² Lᵀ, for the columns of an L that is of full rank. That is the pseudo-inverse of L Lᵀ.
  Vector pseudo_inverse(const Vector& columns) const {
    const Index rank = std::ssize(columns) / dim_;
    Vector gram;
    for (Index k = 0; k < rank * rank; ++k)
      gram.push_back(dot_product(&columns[k / rank * dim_], &columns[k % rank * dim_], dim_));
    cpu_invert_positive(gram.data(), rank);
    Vector inverse(static_cast<std::size_t>(dim_) * dim_);
    for (Index k = 0; k < rank; ++k) {
      Vector dual(dim_);
      for (Index m = 0; m < rank; ++m) add_scaled(dual.data(), gram[k * rank + m], &columns[m * dim_], dim_);
      for (Index i = 0; i < dim_; ++i) add_scaled(&inverse[i * dim_], dual[i], dual.data(), dim_);
    }
    return inverse;
  }

  /// Of all pairs, if there are so many that this saves time, and the matrix is far from singular.
  std::optional<double> common_correlation(const Matrix& correlation) const {
    constexpr int many_axes = 64;
    if (dim_ < many_axes) return std::nullopt;
    const double common = correlation[0][1];
    for (int i = 0; i < dim_; ++i) {
      for (int j = 0; j < dim_; ++j) {
        if (!(std::abs(correlation[i][j] - (i == j ? 1 : common)) < 1e-13)) return std::nullopt;
      }
    }
    return std::min(1 - common, 1 + (dim_ - 1) * common) > 1e-6 ? std::optional(common) : std::nullopt;
  }

  /// The symmetric root and the inverse of such a matrix are each a multiple of I plus one of 11ᵀ.
  void equicorrelate(double common, Vector deviations, GaussianLaw& law) const {
    const double apart = 1 - common;  // this and the next are the eigenvalues
    const double together = 1 + (dim_ - 1) * common;
    law.is_regular = true;
    law.precision.assign(square(deviations.size()), (1 / together - 1 / apart) / dim_);
    for (Index i = 0; i < dim_; ++i) law.precision[i * (dim_ + 1)] += 1 / apart;
    for (double& deviation : deviations) deviation *= std::sqrt(apart);
    law.root = NoiseRoot::diagonal(deviations);
    if (common != 0) law.root.add_outer_product(Vector(dim_, (std::sqrt(together / apart) - 1) / dim_), deviations);
  }

  /// Sets the root and the precision. False if the paths would run backwards somewhere.
  bool factorise(const Vector& covariance, GaussianLaw& law) const {
    Vector deviations;
    Matrix correlation(dim_);
    for (Index i = 0; i < dim_; ++i) {
      if (covariance[i * (dim_ + 1)] < 0) return false;
      deviations.push_back(std::sqrt(covariance[i * (dim_ + 1)]));
    }
    const auto over_deviations = [&](double entry, Index k) {
      return entry == 0 ? 0 : entry / deviations[k / dim_] / deviations[k % dim_];
    };
    for (Index k = 0; k < std::ssize(covariance); ++k)
      correlation[k / dim_].push_back(over_deviations(covariance[k], k));
    if (const std::optional<double> common = common_correlation(correlation)) {
      equicorrelate(*common, deviations, law);
    } else {
      Vector root = square_root(correlation, "the covariance");
      law.is_regular = root.size() == covariance.size() && largest(deviations) > 0;
      law.precision = largest(deviations) > 0 ? pseudo_inverse(root) : Vector(covariance.size());
      for (std::size_t k = 0; k < root.size(); ++k) root[k] *= deviations[k % dim_];
      law.root = NoiseRoot(std::move(root), dim_);
    }
    for (Index k = 0; k < std::ssize(covariance); ++k) law.precision[k] = over_deviations(law.precision[k], k);
    return true;
  }

  const Setting& setting_;
  int dim_;
  TimeMarks marks_;
};

}  // namespace heap::HEAP_SIMD::detail
