#pragma once

#include <heap/pde/setting.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace heap::detail {

/// Where a solution was sampled, and so where it can be trusted. Plain data, with an entry for each axis.
struct Coverage {
  std::vector<double> lower;  // of the region
  std::vector<double> upper;
  std::vector<double> length;  // a typical distance between sampled points
  /// How far the sample reaches beyond the region, in x or in log x. Correlated prices spread further together than
  /// apart.
  std::vector<double> reach_together;
  std::vector<double> reach_apart;
  bool logarithmic = false;
  bool periodic = false;
  /// Where boundary conditions end the problem, with ±`open` where none does. Both are empty without any.
  std::vector<double> lower_walls{};
  std::vector<double> upper_walls{};

  static constexpr double open = std::numeric_limits<double>::max();

  int dim() const { return static_cast<int>(lower.size()); }

  double warp(double coordinate) const { return logarithmic ? std::log(coordinate) : coordinate; }
  double unwarp(double warped) const { return logarithmic ? std::exp(warped) : warped; }

  Interval walls(int i) const {
    return lower_walls.empty() ? Interval{-open, open} : Interval{lower_walls[i], upper_walls[i]};
  }

  void require_points(std::span<const double> points) const {
    require(std::ssize(points) % dim() == 0, "points holds ", points.size(), " numbers, which is not a multiple of ",
            dim(), " coordinates");
    for (const double coordinate : points) {
      if (std::isfinite(coordinate) && (!logarithmic || coordinate > 0)) continue;
      require_finite(coordinate, "each coordinate of a point");
      reject("each coordinate of a point must be a positive price, got ", coordinate);
    }
  }

  bool contains(Point x) const {
    bool inside = true;
    for (int i = 0; i < dim(); ++i) inside &= lower[i] <= x[i] && x[i] <= upper[i];
    return inside;
  }

  /// An axis on which `x` is.
  std::optional<int> beyond_walls(Point x) const {
    for (int i = 0; i < dim(); ++i) {
      if (std::abs(x[i] - std::clamp(x[i], walls(i).lower, walls(i).upper)) > 1e-6 * length[i]) return i;
    }
    return std::nullopt;
  }

  /// On one axis, in x or in log x.
  struct Reach {
    Interval core;
    double together;
    double apart;
  };

  /// With this share of the horizon still to go, the sample covers where paths from the region can be by then. The
  /// problem, if there is one, tells how far they drift.
  Reach reach_on(int i, double to_go, const Space* space) const {
    const double margin = 0.1 * (warp(upper[i]) - warp(lower[i]));  // the rest of a reach is half a deviation
    const auto grown = [&](double reach) { return reach + 8 * std::sqrt(to_go) * std::max(reach - margin, 0.0); };
    const double drifted = space != nullptr ? to_go * space->horizon * space->drift_in_y(i) : 0;
    return {{warp(lower[i]) + std::min(drifted, 0.0), warp(upper[i]) + std::max(drifted, 0.0)},
            grown(reach_together[i]),
            grown(reach_apart[i])};
  }

  /// The numbers of the points that `warning_at` would warn of. Most lie in a box in which it never does.
  std::vector<Index> far_points(std::span<const double> points, double to_go, const Space* space) const {
    double share = 1;
    for (int i = 0; i < dim(); ++i) {
      const Reach own = reach_on(i, to_go, space);
      share = std::min(share, own.apart / own.together / 2);
    }
    std::vector<Interval> box;
    for (int i = 0; i < dim(); ++i) {
      const auto [core, together, apart] = reach_on(i, to_go, space);
      box.push_back({std::max(unwarp(core.lower - share * together), walls(i).lower),
                     std::min(unwarp(core.upper + share * together), walls(i).upper)});
    }
    std::vector<Index> far;
    for (Index p = 0; p < std::ssize(points) / dim(); ++p) {
      const Point x = points.subspan(p * dim(), dim());
      bool inside = true;
      for (int i = 0; i < dim(); ++i) inside &= box[i].lower < x[i] && x[i] < box[i].upper;
      if (!inside && warning_at(x, to_go, space)) far.push_back(p);
    }
    return far;
  }

  std::optional<std::string> warning_at(Point x, double to_go = 0, const Space* space = nullptr) const {
    if (contains(x)) return std::nullopt;
    require_points(x);
    if (const std::optional<int> i = beyond_walls(x)) {
      return concat("x[", *i, "] = ", x[*i], " lies beyond the boundary at ",
                    std::clamp(x[*i], walls(*i).lower, walls(*i).upper), ", where the problem has no solution");
    }
    if (periodic) return std::nullopt;
    std::vector<double> beyond;  // in units of the reach together
    std::vector<double> apart;   // the reach apart, likewise
    for (int i = 0; i < dim(); ++i) {
      const Reach own = reach_on(i, to_go, space);
      beyond.push_back((warp(x[i]) - std::clamp(warp(x[i]), own.core.lower, own.core.upper)) / own.together);
      apart.push_back(own.apart / own.together);
    }
    const double shared = average(beyond);
    bool covered = std::abs(shared) <= 1;
    for (int i = 0; i < dim(); ++i) covered &= std::abs(beyond[i] - shared) <= apart[i];
    if (covered) return std::nullopt;
    const auto i = std::ranges::max_element(beyond, {}, [](double b) { return std::abs(b); }) - beyond.begin();
    return concat("x[", i, "] = ", x[i], " lies far outside the region [", lower[i], ", ", upper[i],
                  "], so the field there is an extrapolation; widen the region");
  }

  /// For one that comes from a file.
  void validate() const {
    for (const auto* numbers : {&upper, &length, &reach_together, &reach_apart}) {
      require(numbers->size() == lower.size(), "the region's arrays differ in length");
    }
    require(lower_walls.size() == upper_walls.size() && (lower_walls.empty() || lower_walls.size() == lower.size()),
            "the region's walls differ in length");
    for (int i = 0; i < dim(); ++i) {
      require(lower[i] <= upper[i] && (!logarithmic || lower[i] > 0), "the region is empty on axis ", i);
      require(walls(i).lower <= lower[i] && upper[i] <= walls(i).upper, "the region crosses its walls on axis ", i);
      require(length[i] > 0 && reach_together[i] > 0 && reach_apart[i] > 0, "the region's scales must be positive");
    }
  }
};

inline Coverage coverage_of(const Setting& setting) {
  Coverage coverage{{}, {}, {}, {}, {}, setting.logarithmic, setting.period > 0};
  for (int i = 0; i < setting.dim; ++i) {
    const auto [lower, upper] = setting.region[i];
    // The sample at the horizon reaches only a little beyond the region.
    const auto reach = [&, width = coverage.warp(upper) - coverage.warp(lower)](double sigma) {
      return 0.1 * width + 0.5 * sigma * std::sqrt(setting.horizon) + 1e-9;
    };
    coverage.lower.push_back(lower);
    coverage.upper.push_back(upper);
    coverage.length.push_back(setting.length_scale(i));
    coverage.reach_together.push_back(reach(setting.scales[i].together));
    coverage.reach_apart.push_back(reach(setting.scales[i].apart));
  }
  for (const auto& [lower, upper] : setting.walls) {
    coverage.lower_walls.push_back(std::max(lower, -Coverage::open));
    coverage.upper_walls.push_back(std::min(upper, Coverage::open));
  }
  return coverage;
}

}  // namespace heap::detail
