#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/design/pools.hpp>
#include <heap/design/structure.hpp>
#include <heap/design/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

/// Feature maps and output scales for the tanh network, derived from a problem's own sample.
namespace heap::HEAP_SIMD::detail {

class NetworkDesign {
 public:
  NetworkDesign(const Setting& setting, std::vector<int> widths)
      : setting_(setting),
        widths_(widths.empty() ? usual_widths() : std::move(widths)),
        y_(sample(setting.sampler(0), key, count)) {
    const Vector values = initial_values(setting.initial, y_);
    const auto [offset, deviation] = moments_of(values);
    offset_ = offset;
    scale_ = std::max({deviation, tuning::least_scale_over_mean * std::abs(offset),
                       reaction_size(y_, values) * setting.horizon * tuning::scale_over_change});
    if (scale_ == 0) scale_ = 1;
    if (setting.logarithmic) y_.coordinates = log(y_.coordinates);
  }

  /// What to try for a problem that is not periodic, the most promising first.
  HEAP_DIRECTS std::vector<Ansatz> candidates(const Structure& structure) const {
    if (structure.projects()) return {projected(structure.directions())};
    if (setting_.dim == 1) return {plain()};
    if (structure.is_radial()) return {network(radial(structure.centre())), plain()};
    if (structure.is_exchangeable() && !structure.starts_radial()) {
      if (!setting_.walls.empty() && setting_.dim <= tuning::plain_dim_with_faces) return {plain()};
      return {network(pooled(search().even())), plain()};
    }
    // Without a symmetry every coordinate is needed, but what shapes the initial condition still leads.
    if (structure.starts_radial()) return {with_coordinates(radial(structure.centre())), plain()};
    PooledMap guided = leading_pools();
    if (guided.rates.empty() || structure.axes().size() < 2) return {plain()};
    return {with_coordinates(std::move(guided)), plain()};
  }

  /// Every coordinate, whitened.
  HEAP_DIRECTS Ansatz plain() const {
    if (!setting_.is_uniform() && !axes_are_alike()) return with_coordinates(PooledMap{.origin = Vector(setting_.dim)});
    if (setting_.is_uniform() && setting_.metric.common != 0) return projected(helmert_basis(), true);
    const auto [centre, deviation] = moments_of({y_.row(0), y_.row(setting_.dim)});
    const double factor = deviation > 0 ? 1 / deviation : 1;
    return network(ScaledMap{factor, centre * factor});
  }

  /// With `first_leads`, the other directions together weigh as much as the first.
  HEAP_DIRECTS Ansatz projected(const std::vector<Vector>& directions, bool first_leads = false) const {
    ProjectedMap map;
    for (const Vector& direction : directions) {
      const bool leads = first_leads && map.mixing.features() == 0;
      append_feature(map.mixing, direction, y_, leads ? std::sqrt(directions.size()) : 1);
    }
    return network(map);
  }

  /// The pools that lead the features where there is no symmetry, or none.
  HEAP_DIRECTS PooledMap leading_pools() const {
    const PoolChoice choice = search().any();
    if (choice.explained < tuning::least_explained) return {};
    PooledMap map = pooled(choice);
    map.origin = choice.origin;
    return map;
  }

  double offset() const { return offset_; }
  double scale() const { return scale_; }

  Ansatz periodic(std::vector<int> axes) const {
    return network(PeriodicMap{std::move(axes), 2 * std::numbers::pi / setting_.period});
  }

 private:
  static constexpr Index count = 1024;
  static constexpr std::uint64_t key = 0xD351;

  PoolSearch search() const { return {setting_, y_, sample(setting_.sampler(0), key, 128)}; }

  /// Built in place, as g++ takes a moved variant for uninitialised.
  HEAP_SHARED Ansatz network(const FeatureMap& map) const {
    Ansatz ansatz{.dim = setting_.dim, .logarithmic = setting_.logarithmic, .offset = offset_, .scale = scale_};
    auto& form = std::get<NetworkForm>(ansatz.form);
    form.widths = widths_;
    form.map = map;
    return ansatz;
  }

  /// The logarithm resolves the centre, which few points come near in many dimensions.
  HEAP_DIRECTS RadialMap radial(const Vector& centre) const {
    const Vector squares = y_.map([&](Point y) {
      const Vector offset = difference({y.begin(), y.end()}, centre);
      return inner(offset, offset);
    });
    RadialMap map{.softening = average(squares) > 0 ? tuning::radial_softening * average(squares) : 1,
                  .origin = centre};
    PointSet sums(1, count);
    for (Index p = 0; p < count; ++p) sums.row(0)[p] = std::log(map.softening + squares[p]);
    append_feature(map.mixing, {1}, sums, 1);
    return map;
  }

  template <std::convertible_to<FeatureMap> Map>
  HEAP_DIRECTS Ansatz with_coordinates(Map map) const {
    append_coordinates(map.mixing, map.coordinates);
    return network(map);
  }

  /// The first layer's weights fall with its fan-in, so the features before the coordinates grow.
  void append_coordinates(AffineMap& leading, DiagonalMap& coordinates) const {
    const bool led = leading.features() > 0;
    const double growth = led ? std::sqrt(1 + setting_.dim / static_cast<double>(leading.features())) : 1;
    for (Vector* numbers : {&leading.matrix, &leading.centre}) {
      for (double& number : *numbers) number *= growth;
    }
    for (int i = 0; i < setting_.dim; ++i) {
      const auto [centre, deviation] = moments_along(i);
      const double spread = led ? tuning::led_coordinate_spread : 1;
      coordinates.scales.push_back(spread / (varies(centre, deviation) ? deviation : length_in_y(setting_, i)));
      coordinates.centre.push_back(centre * coordinates.scales.back());
    }
  }

  /// By more than rounding.
  static bool varies(double mean, double deviation) { return deviation > 1e-12 * std::abs(mean); }

  Moments moments_along(int axis) const { return moments_of({y_.row(axis), y_.row(axis + 1)}); }

  bool axes_are_alike() const {
    const Moments first = moments_along(0);
    for (int i = 1; i < setting_.dim; ++i) {
      const Moments other = moments_along(i);
      if (std::hypot(other.mean - first.mean, other.deviation - first.deviation) > tuning::alike_axes * first.deviation)
        return false;
    }
    return true;
  }

  /// The pool that best explains the initial condition leads. Diffusion softens it, so the others are softer pools,
  /// made uncorrelated with those before them.
  HEAP_DIRECTS PooledMap pooled(const PoolChoice& choice) const {
    const double unit = choice.unit;
    const double leading = choice.rate;
    PooledMap map{.rates = {leading}};
    for (double rate = leading / 2; std::abs(rate) > tuning::softest_halved_pool * unit; rate /= 2)
      map.rates.push_back(rate);
    for (const double rate : {unit / 2, 0.0, -unit / 2}) {
      if (std::abs(rate - leading) > tuning::same_pool * unit) map.rates.push_back(rate);
    }

    PointSet pools(std::ssize(map.rates), count);
    for (Index k = 0; k < pools.dim(); ++k) {
      const auto pool_at = [&](Point y) { return pool(difference({y.begin(), y.end()}, choice.origin), map.rates[k]); };
      std::ranges::copy(y_.map(pool_at), pools.row(k));
    }
    std::vector<Vector> found;  // combinations of the pools
    const double spread = std::sqrt(covariance(pools, unit_vector(map.rates.size(), 0)));
    for (std::size_t k = 0; k < map.rates.size(); ++k) {
      Vector combination = unit_vector(map.rates.size(), k);
      for (const Vector& earlier : found) {
        const double share = covariance(pools, combination, earlier) / covariance(pools, earlier);
        add_scaled(combination.data(), -share, earlier.data(), std::ssize(earlier));
      }
      const double own = std::sqrt(covariance(pools, combination));
      if (k > 0 && !(own > tuning::least_pool_remainder * spread)) continue;
      append_feature(
          map.mixing, combination, pools,
          k == 0 ? tuning::leading_pool_spread : own / std::hypot(own, tuning::small_pool_remainder * spread));
      found.push_back(combination);
    }
    return map;
  }

  /// The typical rate of change that needs no derivatives. A source can move u far more than the initial condition
  /// varies.
  double reaction_size(const PointSet& points, const Vector& values) const {
    using V = Packet<double>;
    const Tensor<double> zeros(Shape{V::size});
    double total = 0;
    for (Index point = 0; point < count; point += V::size) {
      const V rate = abs(
          setting_.rhs({setting_.dim, 0, V::load(values.data() + point), 0, points.packet(point), {zeros.data(), 0}}));
      total += sum_lanes(select(rate < HUGE_VAL, rate, 0));
    }
    return total / count;
  }

  static Vector unit_vector(std::size_t size, std::size_t axis) {
    Vector unit(size);
    unit[axis] = 1;
    return unit;
  }

  static Vector combine(const PointSet& samples, const Vector& weights) {
    Vector values(count);
    for (Index i = 0; i < samples.dim(); ++i) add_scaled(values.data(), weights[i], samples.row(i), count);
    return values;
  }

  static double covariance(const PointSet& samples, const Vector& a, const Vector& b = {}) {
    Vector left = combine(samples, a);
    Vector right = combine(samples, b.empty() ? a : b);
    for (Vector* values : {&left, &right}) {
      const double centre = average(*values);
      for (double& value : *values) value -= centre;
    }
    return inner(left, right) / count;
  }

  /// The feature weights · sample, centred, with a standard deviation of `spread`.
  static void append_feature(AffineMap& map, const Vector& weights, const PointSet& samples, double spread) {
    const auto [centre, deviation] = moments_of(combine(samples, weights));
    const double factor = varies(centre, deviation) ? spread / deviation : 1;
    for (const double weight : weights) map.matrix.push_back(weight * factor);
    map.centre.push_back(centre * factor);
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

  const Setting& setting_;
  std::vector<int> widths_;
  PointSet y_;
  double offset_ = 0;
  double scale_ = 1;
};

}  // namespace heap::HEAP_SIMD::detail
