#pragma once

#include <heap/pde/sampling/lattice.hpp>
#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace heap::detail {

/// Points and weights for the integral of one constraint, on the host.
///
/// A bounded axis is covered evenly. The others share a Gaussian that follows the mean and covariance of |u|, in x or,
/// on a half-line, in the logarithm of the distance from its end: a density in many dimensions fills too little of any
/// fixed set for points to find it. The lattice under the points stays, so the integral moves smoothly with u.
class Quadrature {
 public:
  /// Starts out following the initial condition. A network's tails are small errors that never decay, so with
  /// `trims_tails` the integral ends a few deviations from the bulk of u, and where the solver's sample does.
  HEAP_DIRECTS Quadrature(const Setting& setting, const ConstraintData& constraint, bool trims_tails, Index count,
                          std::uint64_t key)
      : weight_(constraint.as<OnIntegral>()->weight),
        trims_tails_(trims_tails),
        count_(count),
        points_(setting.dim, count),
        log_measures_(count),
        weights_(count) {
    const Tensor<double> cube = lattice_points(setting.dim, count, key);
    const PointSet spread = sample(setting.sampler(0), key, 256);

    for (int i = 0; i < setting.dim; ++i) {
      const Interval range = range_of(setting, constraint, i);
      const double* shares = cube.data() + i * count;
      if (!detail::is_bounded(range)) {
        add_open_axis({i, range, trims_tails ? setting.extent(i) : range}, shares, spread);
        continue;
      }
      log_volume_ += std::log(range.upper - range.lower);
      // Folding makes any smooth integrand periodic, which a lattice needs.
      for (Index p = 0; p < count; ++p) row(i)[p] = std::lerp(range.lower, range.upper, std::abs(2 * shares[p] - 1));
    }
    require(open() <= most_open_axes, constraint.name, ": an integral may have at most ", most_open_axes,
            " unbounded axes, got ", open());
    // On few axes the lattice is already more exact than these moments.
    if (open() > 3) whiten(normals_.data(), open(), count);
    root_.resize(square(open()));
    for (Index i = 0; i < open(); ++i) root_[i * open() + i] = axes_[i].first_spread;
    place();
    const auto initial = [&](const PointSet& points) { return initial_values(setting.initial, points); };
    follow(initial, 3);
    require_decay(setting, constraint.name);
    level_ = constraint.follows_initial ? integrate(initial(points_)) : constraint.level;
  }

  const PointSet& points() const { return points_; }
  const std::vector<double>& weights() const { return weights_; }
  bool is_bounded() const { return axes_.empty(); }
  /// What the constraint holds the integral to.
  double level() const { return level_; }

  double integrate(const std::vector<double>& values) const {
    return dot_product(values.data(), weights_.data(), count_);
  }

  /// ∫ |weight u|
  double size_of(const std::vector<double>& values) const {
    double size = 0;
    for (Index p = 0; p < count_; ++p) size += std::abs(values[p] * weights_[p]);
    return size;
  }

  /// Moves the Gaussian to |u|, in shorter moves where too few points would decide, until `full_moves` were whole.
  void follow(const PointValues& values_at, int full_moves = 1) {
    for (int left = 12 * full_moves; open() > 0 && left > 0 && full_moves > 0; --left) {
      std::vector<double> logs = values_at(points_);
      double faint = 0;
      for (const double value : logs) faint = std::max(faint, trims_tails_ ? 0.01 * std::abs(value) : 0);
      for (Index p = 0; p < count_; ++p) {
        logs[p] = std::abs(logs[p]) > faint ? std::log(std::abs(logs[p])) + log_measures_[p] : -HUGE_VAL;
      }
      const auto found = std::count_if(logs.begin(), logs.end(), [](double entry) { return std::isfinite(entry); });
      if (found == 0) return;
      double power = 1;
      while (power > 1e-6 && effective_count(shares_of(logs, power)) < static_cast<double>(found) / 16) power /= 2;
      match_moments(shares_of(logs, power));
      place();
      if (power == 1) --full_moves;
    }
  }

 private:
  static constexpr Index most_open_axes = 256;

  /// Far out along each open axis from the integrand's largest point.
  HEAP_DIRECTS void require_decay(const Setting& setting, const std::string& name) const {
    const auto size_at = [&](Point x) { return std::abs(setting.initial(x) * (weight_ ? weight_(x) : 1)); };
    std::vector<double> sizes = setting.initial(points_);
    const std::vector<double> weights = weight_ ? weight_(points_) : std::vector<double>(count_, 1.0);
    for (Index p = 0; p < count_; ++p) sizes[p] = std::abs(sizes[p] * weights[p]);
    const auto peak = std::max_element(sizes.begin(), sizes.end());
    std::vector<double> x(setting.dim);
    for (const OpenAxis& axis : axes_) {
      for (const double side : {1.0, -1.0}) {
        if (side < 0 && axis.is_half()) continue;
        points_.get(peak - sizes.begin(), x);
        x[axis.index] = axis.to_x(axis.centre + side * (axis.is_half() ? 10 : 1e3 * axis.first_spread));
        require(!(size_at(x) > 1e-2 * *peak), name,
                ": the integral does not exist, as the initial condition does not decay along axis ", axis.index,
                "; restrict it with `on`, or give it a weight");
      }
    }
  }

  struct OpenAxis {
    int index;
    Interval range;
    Interval kept;
    double centre = 0;
    double first_spread = 0;
    double reach = HUGE_VAL;  // from the centre

    bool is_half() const { return std::isfinite(range.lower) || std::isfinite(range.upper); }
    double end() const { return std::isfinite(range.lower) ? range.lower : range.upper; }
    double to_y(double x) const { return is_half() ? std::log(std::abs(x - end()) + 1e-12) : x; }
    double to_x(double y) const { return is_half() ? end() + (std::isfinite(range.lower) ? 1 : -1) * std::exp(y) : y; }
  };

  static Interval range_of(const Setting& setting, ConstraintData constraint, int axis) {
    bool is_left = constraint.narrow(axis, {setting.logarithmic ? 0 : -HUGE_VAL, HUGE_VAL});
    if (setting.period > 0) is_left = constraint.narrow(axis, {-setting.period / 2, setting.period / 2});
    if (!setting.walls.empty()) is_left = constraint.narrow(axis, setting.walls[axis]);
    const Interval range = constraint.subdomain.back().interval;
    require(is_left && range.lower < range.upper, constraint.name, ": the integral's set has no width in x[", axis,
            "]");
    return range;
  }

  static std::vector<double> shares_of(std::vector<double> logs, double power) {
    double top = -HUGE_VAL;
    for (const double entry : logs) top = std::isfinite(entry) ? std::max(top, entry) : top;
    for (double& entry : logs) entry = std::isfinite(entry) ? std::exp(power * (entry - top)) : 0;
    const double all = total(logs);
    for (double& share : logs) share /= all;
    return logs;
  }

  static double effective_count(const std::vector<double>& shares) {
    return 1 / dot_product(shares.data(), shares.data(), std::ssize(shares));
  }

  Index open() const { return std::ssize(axes_); }
  double* row(int axis) { return points_.coordinates.data() + axis * count_; }

  HEAP_DIRECTS void add_open_axis(OpenAxis axis, const double* shares, const PointSet& spread) {
    for (Index p = 0; p < count_; ++p) normals_.push_back(normal_quantile(shares[p]));
    std::vector<double> y = spread.map([&](Point x) { return axis.to_y(x[axis.index]); });
    axis.centre = average(y);
    for (double& entry : y) entry = square(entry - axis.centre);
    axis.first_spread = average(y) > 0 ? std::sqrt(average(y)) : 1;
    axes_.push_back(axis);
  }

  void match_moments(const std::vector<double>& shares) {
    const Index n = open();
    // Wider than u, for tails that are heavier than a Gaussian's; in many dimensions the points would be lost there.
    const double widening = 1 + 4 / static_cast<double>(n * n);
    const double caution = 0.25 / square(effective_count(shares));
    for (Index i = 0; i < n; ++i) {
      double* offsets = y_.data() + i * count_;
      axes_[i].centre = dot_product(offsets, shares.data(), count_);
      for (Index p = 0; p < count_; ++p) offsets[p] = (offsets[p] - axes_[i].centre) * std::sqrt(shares[p]);
      // Cholesky's factor of the covariance, a row at a time.
      double* root = root_.data() + i * n;
      const double least = caution * dot_product(root, root, i + 1);
      for (Index j = 0; j <= i; ++j) {
        const double left = widening * dot_product(offsets, y_.data() + j * count_, count_) -
                            dot_product(root, root_.data() + j * n, j);
        root[j] = j < i ? left / root_[j * n + j] : std::sqrt(std::max(left, 0.0) + least);
      }
      if (trims_tails_)
        axes_[i].reach = (axes_[i].is_half() ? 7 : 4.5) * std::sqrt(dot_product(root, root, i + 1) / widening);
    }
  }

  void place() {
    std::fill(log_measures_.begin(), log_measures_.end(), log_volume_ - std::log(static_cast<double>(count_)));
    y_.resize(normals_.size());
    for (Index i = 0; i < open(); ++i) {
      const OpenAxis& axis = axes_[i];
      double* y = y_.data() + i * count_;
      std::fill_n(y, count_, axis.centre);
      for (Index j = 0; j <= i; ++j) add_scaled(y, root_[i * open() + j], normals_.data() + j * count_, count_);
      const double log_width = std::log(root_[i * open() + i] * std::sqrt(2 * std::numbers::pi));
      for (Index p = 0; p < count_; ++p) {
        const double x = axis.to_x(y[p]);
        row(axis.index)[p] = std::clamp(x, axis.kept.lower, axis.kept.upper);
        log_measures_[p] += log_width + square(normals_[i * count_ + p]) / 2 + (axis.is_half() ? y[p] : 0);
        if (row(axis.index)[p] != x || std::abs(y[p] - axis.centre) > axis.reach) log_measures_[p] = -HUGE_VAL;
      }
    }
    weights_ = weight_ ? weight_(points_) : std::vector<double>(count_, 1.0);
    for (Index p = 0; p < count_; ++p) {
      weights_[p] *= std::exp(log_measures_[p]);
      require_finite(weights_[p], "the weight of an integral, times the volume,");
    }
  }

  FunctionData weight_;
  bool trims_tails_;
  Index count_;
  std::vector<OpenAxis> axes_;
  std::vector<double> normals_;  // [open axes, count]
  std::vector<double> y_;        // likewise: centre + root · normals
  std::vector<double> root_;     // [open axes, open axes], lower triangular
  double log_volume_ = 0;        // of the bounded axes
  double level_ = 0;
  PointSet points_;
  std::vector<double> log_measures_;
  std::vector<double> weights_;
};

}  // namespace heap::detail
