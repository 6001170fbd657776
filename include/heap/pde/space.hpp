#pragma once

#include <heap/pde/equation/dynamics.hpp>
#include <heap/pde/events/jump.hpp>
#include <heap/pde/region.hpp>
#include <heap/pde/sampling/draws.hpp>
#include <heap/pde/sampling/point_set.hpp>
#include <heap/pde/sampling/sampler.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace heap::detail {

/// How the sample lies along one axis.
struct AxisScales {
  double length;    // a typical distance between points, in x
  Interval extent;  // holds nearly all of them
  double together;  // the diffusion's standard deviation over unit time, in y
  double apart;     // the same, less what all axes share
};

/// Where a problem lives, and how its points move.
struct Space {
  int dim = 0;
  bool logarithmic = false;
  double period = 0;  // 0 on all of space
  double horizon = 0;
  Region region{0, 0};
  std::vector<Interval> walls;  // none, or one for each axis, with infinite ends where it is open
  std::shared_ptr<const Dynamics> dynamics;
  Metric<double> metric{};  // the dynamics'
  std::shared_ptr<const Dynamics>
      flow;  // what the sample follows: the dynamics, unless the equation has others within it
  PointSampler own_sampler;
  std::vector<std::pair<double, std::shared_ptr<const Jump>>>
      later_moves;                        // events that move the point, by their times
  std::shared_ptr<const PointSet> focus;  // points of the region from which half of the sample starts, or null
  std::vector<AxisScales> scales;         // for each axis; like `stiffness`, set by `measure`
  double stiffness = 0;                   // the fastest rate at which the drift pulls paths together or turns them

  bool stays_wide = false;  // the solution is needed beyond the region at all times, as by an integral

  /// Whether one formula gives the sample on all axes, the walls aside.
  bool is_uniform() const {
    return region.is_uniform() && dynamics->is_uniform() && flow == dynamics && !own_sampler && !focus &&
           later_moves.empty();
  }

  /// The constant part of the drift, with Itô's term in log x.
  double drift_in_y(int axis) const {
    return flow->constant_drift(axis) - (logarithmic ? flow->variance(axis) / 2 : 0);
  }

  /// Where to sample at time `t`. A little spread remains at the horizon, so that a one-point region has a gradient.
  /// A sampler refers to its space.
  Sampler<double> sampler(double t) const {
    Sampler<double> spread = region_sampler();
    spread.time = t;
    spread.of_region = false;
    spread.host = is_uniform() && walls.empty() ? nullptr : this;
    if (period > 0) {
      spread.lower = -period / 2;
      spread.width = period;
    } else {
      spread.duration = std::max(stays_wide ? horizon : horizon - t, 0.0) + 0.05 * horizon;
      spread.aligned = 0.25;
    }
    return spread;
  }

  /// Uniform in the region.
  Sampler<double> region_sampler() const {
    return {.dim = dim,
            .logarithmic = logarithmic,
            .lower = region[0].lower,
            .width = region[0].upper - region[0].lower,
            .metric = metric,
            .drift = drift_in_y(0),
            .duration = 0,
            .aligned = 0,
            .of_region = true,
            .host = region.is_uniform() && walls.empty() ? nullptr : this};
  }

  /// A typical distance, in x, between sampled points along one axis.
  double length_scale(int axis = 0) const {
    const double room = walls.empty() ? 0 : (walls[axis].upper - walls[axis].lower) / std::sqrt(12.0);
    return room > 0 ? std::min(scales[axis].length, room) : scales[axis].length;
  }

  /// The interval that holds nearly all sampled coordinates.
  Interval extent(int axis = 0) const {
    const auto [lower, upper] = scales[axis].extent;
    return {clamp_to_walls(axis, lower), clamp_to_walls(axis, upper)};
  }

  double clamp_to_walls(int axis, double x) const {
    return walls.empty() ? x : std::clamp(x, walls[axis].lower, walls[axis].upper);
  }

  void validate() const {
    require(std::isfinite(horizon) && horizon >= 0, "horizon must be finite and not negative, got ", horizon);
    const Index given = std::ssize(region.intervals());
    require(given == 1 || given == dim, "region has ", given, " intervals, expected 1 or ", dim);
    for (const auto& [lower, upper] : region.intervals()) {
      require(std::isfinite(upper - lower) && lower <= upper, "region must be finite and ordered, got [", lower, ", ",
              upper, "]");
      require(!logarithmic || lower > 0, "region must be positive for a lognormal diffusion, got ", lower);
    }
    require(std::isfinite(period) && period >= 0, "period must be positive, got ", period);
    require(period == 0 || !logarithmic, "a periodic equation cannot have a lognormal diffusion");
    for (int i = 0; i < dim && logarithmic && dynamics->is_constant(); ++i) {
      const double variance = 2 * horizon * dynamics->variance(i);
      const double reach = 2 * horizon * std::abs(dynamics->constant_drift(i)) + variance / 2 + 6 * std::sqrt(variance);
      require(reach < 350, "over the horizon, the drift and the volatility take x[", i,
              "] beyond the range of numbers; both are fractions, so 0.25 is 25%");
    }
  }
};

}  // namespace heap::detail
