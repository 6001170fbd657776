#pragma once

#include <heap/pde/structure.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

/// Feature maps and output scales for the tanh network, derived from a problem's own sample.
namespace heap::detail {

struct Moments {
  double mean;
  double deviation;
};

inline Moments moments_of(std::span<const double> values) {
  const double centre = average(values);
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value - centre));
  if (size == 0) return {centre, 0};
  double squares = 0;
  for (const double value : values) squares += square((value - centre) / size);
  return {centre, size * std::sqrt(squares / static_cast<double>(values.size()))};
}

class NetworkDesign {
 public:
  NetworkDesign(const Setting& setting, std::vector<int> widths)
      : setting_(setting), points_(sample(setting.sampler(0), 0xD351, count)), y_(count, Vector(setting.dim)) {
    for (Index p = 0; p < count; ++p) {
      points_.get(p, y_[p]);
      for (double& coordinate : y_[p]) coordinate = setting.logarithmic ? std::log(coordinate) : coordinate;
    }
    const Vector values = initial_values(setting.initial, points_);
    const auto [offset, deviation] = moments_of(values);
    base_ = {.dim = setting.dim, .logarithmic = setting.logarithmic, .widths = std::move(widths), .offset = offset};
    base_.scale = std::max({deviation, 1e-2 * std::abs(offset), reaction_size(values) * setting.horizon / 2});
    if (base_.scale == 0) base_.scale = 1;
  }

  /// Every coordinate, whitened.
  Ansatz plain() const {
    if (setting_.metric.common != 0 && setting_.dim > 1) return projected(helmert_basis(), true);
    Vector all;
    for (const Vector& y : y_) all.insert(all.end(), y.begin(), y.end());
    const auto [centre, deviation] = moments_of(all);
    Ansatz ansatz = base_;
    ansatz.matrix = {deviation > 0 ? 1 / deviation : 1};
    ansatz.centre = {centre * ansatz.matrix[0]};
    return ansatz;
  }

  /// With `first_leads`, the other directions together weigh as much as the first.
  Ansatz projected(const std::vector<Vector>& directions, bool first_leads = false) const {
    Ansatz ansatz = without_features(AnsatzKind::projected);
    for (const Vector& direction : directions) {
      const bool leads = first_leads && ansatz.centre.empty();
      append_feature(ansatz, direction, y_, leads ? std::sqrt(directions.size()) : 1);
    }
    return ansatz;
  }

  Ansatz periodic(std::vector<int> axes) const {
    Ansatz ansatz = without_features(AnsatzKind::periodic);
    ansatz.axes = std::move(axes);
    ansatz.frequency = 2 * std::numbers::pi / setting_.period;
    return ansatz;
  }

  /// The pool that best explains the initial condition leads. Diffusion softens it, so the others are softer pools,
  /// made uncorrelated with those before them.
  Ansatz pooled() const {
    double dispersion = 0;
    for (const Vector& y : y_)
      dispersion += square(moments_of(y).deviation) * setting_.dim / (setting_.dim - 1.0) / count;
    const double unit = dispersion > 0 ? 1 / std::sqrt(dispersion) : 1;
    const double leading = leading_rate(unit);
    Ansatz ansatz = without_features(AnsatzKind::pooled);
    ansatz.rates = {leading};
    for (double rate = leading / 2; std::abs(rate) > 0.75 * unit; rate /= 2) ansatz.rates.push_back(rate);
    for (const double rate : {unit / 2, 0.0, -unit / 2}) {
      if (std::abs(rate - leading) > 0.05 * unit) ansatz.rates.push_back(rate);
    }

    std::vector<Vector> pools;
    for (const Vector& y : y_) {
      Vector& row = pools.emplace_back();
      for (const double rate : ansatz.rates) row.push_back(pool(y, rate));
    }
    std::vector<Vector> found;  // combinations of the pools
    const double spread = std::sqrt(covariance(pools, unit_vector(ansatz.rates.size(), 0)));
    for (std::size_t k = 0; k < ansatz.rates.size(); ++k) {
      Vector combination = unit_vector(ansatz.rates.size(), k);
      for (const Vector& earlier : found) {
        const double share = covariance(pools, combination, earlier) / covariance(pools, earlier);
        add_scaled(combination.data(), -share, earlier.data(), std::ssize(earlier));
      }
      // What is left of a nearly repeated pool is too rough to be worth magnifying.
      const double own = std::sqrt(covariance(pools, combination));
      if (k > 0 && !(own > 1e-6 * spread)) continue;
      append_feature(ansatz, combination, pools, k == 0 ? 2 : own / std::hypot(own, 0.3 * spread));
      found.push_back(combination);
    }
    return ansatz;
  }

 private:
  static constexpr Index count = 1024;

  /// The typical rate of change that needs no derivatives. A source can move u far more than the initial condition
  /// varies.
  double reaction_size(const Vector& values) const {
    using V = Packet<double>;
    const Tensor<double> zeros(Shape{V::size});
    double total = 0;
    for (Index point = 0; point < count; point += V::size) {
      const V rate = abs(setting_.rhs({setting_.dim,
                                       0,
                                       V::load(values.data() + point),
                                       0,
                                       {points_.coordinates.data() + point, points_.pitch()},
                                       {zeros.data(), 0}}));
      total += sum_lanes(select(rate < HUGE_VAL, rate, 0));
    }
    return total / count;
  }

  Ansatz without_features(AnsatzKind kind) const {
    Ansatz ansatz = base_;
    ansatz.kind = kind;
    ansatz.matrix.clear();
    ansatz.centre.clear();
    return ansatz;
  }

  static Vector unit_vector(std::size_t size, std::size_t axis) {
    Vector unit(size);
    unit[axis] = 1;
    return unit;
  }

  static Vector combine(const std::vector<Vector>& samples, const Vector& weights) {
    Vector values;
    for (const Vector& sample : samples) values.push_back(inner(sample, weights));
    return values;
  }

  static double covariance(const std::vector<Vector>& samples, const Vector& a, const Vector& b = {}) {
    Vector left = combine(samples, a);
    Vector right = combine(samples, b.empty() ? a : b);
    for (Vector* values : {&left, &right}) {
      const double centre = average(*values);
      for (double& value : *values) value -= centre;
    }
    return inner(left, right) / count;
  }

  /// The feature weights · sample, centred, with a standard deviation of `spread`.
  static void append_feature(Ansatz& ansatz, const Vector& weights, const std::vector<Vector>& samples, double spread) {
    const auto [centre, deviation] = moments_of(combine(samples, weights));
    const double factor = deviation > 1e-12 * std::abs(centre) ? spread / deviation : 1;
    for (const double weight : weights) ansatz.matrix.push_back(weight * factor);
    ansatz.centre.push_back(centre * factor);
  }

  /// An orthogonal basis that starts with (1, …, 1), along which correlated prices spread the most.
  std::vector<Vector> helmert_basis() const {
    std::vector<Vector> basis{Vector(setting_.dim, 1.0)};
    for (int k = 1; k < setting_.dim; ++k) {
      Vector& direction = basis.emplace_back(setting_.dim);
      std::fill_n(direction.begin(), k, 1.0);
      direction[k] = -k;
    }
    return basis;
  }

  static double pool(const Vector& y, double rate) {
    if (rate == 0) return average(y);
    const double shift = rate < 0 ? *std::min_element(y.begin(), y.end()) : *std::max_element(y.begin(), y.end());
    double mass = 0;
    for (const double coordinate : y) mass += std::exp(rate * (coordinate - shift));
    return shift + std::log(mass / static_cast<double>(y.size())) / rate;
  }

  /// The rate whose pool has its gradient most nearly parallel to the initial condition's.
  double leading_rate(double unit) const {
    const PointSet points = sample(setting_.sampler(0), 0xD351, 128);  // the first of `points_`
    const std::vector<Vector> slopes = Structure::gradients(setting_, setting_.initial, points);
    Vector candidates{0};
    if (setting_.logarithmic) candidates.insert(candidates.end(), {1, -1});  // arithmetic and harmonic means of prices
    for (double rate = unit; rate <= 8 * unit; rate *= 2) candidates.insert(candidates.end(), {rate, -rate});
    const auto misfit = [&](double rate) {
      double total = 0;
      for (std::size_t p = 0; p < slopes.size(); ++p) {
        Vector shares = y_[p];
        const double level = pool(y_[p], rate);
        for (double& share : shares) share = std::exp(rate * (share - level));
        total -= square(inner(shares, slopes[p])) / inner(shares, shares);
      }
      return total;
    };
    Vector misfits;
    for (const double rate : candidates) misfits.push_back(misfit(rate));
    return candidates[std::min_element(misfits.begin(), misfits.end()) - misfits.begin()];
  }

  const Setting& setting_;
  PointSet points_;
  std::vector<Vector> y_;
  Ansatz base_;
};

}  // namespace heap::detail
