#pragma once

#include <heap/design/landscape.hpp>
#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>
#include <heap/pde/problem.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Points of the region at which the initial condition has a kink or a jump. Each is found on a line between two random
/// points, by halving the stretch with the largest second difference. That falls fourfold at each halving where the
/// function is smooth, and at most twofold where it is not.
HEAP_DIRECTS inline Vector points_on_kinks(const Setting& setting) {
  constexpr Index lines = 2048;
  constexpr int halvings = 12;
  const PointSet from = sample(setting.region_sampler(), 0xF0C1, lines);
  const PointSet to = sample(setting.region_sampler(), 0xF0C2, lines);
  PointSet points = from;
  Tensor<double> start(Shape{lines});
  const auto values_at = [&](double offset) {
    points.coordinates = from.coordinates + (to.coordinates - from.coordinates) * (start + offset);
    return setting.initial(points);
  };
  std::array<Vector, 5> values{values_at(0), {}, values_at(0.5), {}, values_at(1)};
  const double noise = 1e-10 * largest(values[2]);
  std::vector<Vector> bends(halvings, Vector(lines));
  double length = 1;
  for (Vector& bend : bends) {
    values[1] = values_at(length / 4);
    values[3] = values_at(3 * length / 4);
    for (Index p = 0; p < lines; ++p) {
      int first = 0;
      for (int k = 0; k < 3; ++k) {
        const double own = std::abs(values[k][p] - 2 * values[k + 1][p] + values[k + 2][p]);
        if (own > bend[p]) std::tie(bend[p], first) = std::pair(own, k);
      }
      start.data()[p] += first * length / 4;
      const std::array kept{values[first][p], values[first + 1][p], values[first + 2][p]};
      for (std::size_t k = 0; k < kept.size(); ++k) values[2 * k][p] = kept[k];
    }
    length /= 2;
  }
  values_at(length / 2);

  Vector kinks;
  for (Index p = 0; p < lines; ++p) {
    const bool is_kink = bends.back()[p] > noise && bends.back()[p] > bends[halvings - 5][p] / 64;
    for (int i = 0; i < setting.dim && is_kink; ++i) kinks.push_back(points.row(i)[p]);
  }
  return kinks;
}

/// Those of the region's centre and the sites of g, within reach of the region, at which g lies far outside all that a
/// sample sees of it. They lie one after another.
HEAP_DIRECTS inline Vector unseen_extremes(const Setting& setting) {
  constexpr int most_dimensions = 1024;
  const Index dim = setting.dim;
  const auto warp = [&](double x) { return setting.logarithmic ? std::log(x) : x; };
  Vector centre;
  Vector reaches;
  for (int i = 0; i < dim; ++i) {
    const auto [lower, upper] = setting.region[i];
    centre.push_back((warp(lower) + warp(upper)) / 2);
    reaches.push_back((warp(upper) - warp(lower)) / 2 + 3 * setting.scales[i].together * std::sqrt(setting.horizon));
  }
  PointSet points = PointSet::of(dim, centre);
  if (setting.initial.is_recorded() && dim <= most_dimensions) {
    Vector spreads;
    for (Index i = 0; i < dim; ++i) spreads.push_back(reaches[i]);
    const NoiseRoot root = NoiseRoot::diagonal(spreads);
    const Terrain terrain(setting);
    const Landscape landscape(terrain, centre, root);
    points = landscape.places(landscape.sites(1e-3));
    points.set(points.count - 1, centre);
  }
  const PointSet y = points;
  if (setting.logarithmic) points.coordinates = exp(y.coordinates);
  const Vector values = setting.initial(points);
  PointSet usual(dim, 512);
  sample_unchecked(usual, setting.sampler(0), 0xF0C3);
  const auto [least, most] = std::ranges::minmax(setting.initial(usual));
  Vector found;
  Vector x(dim);
  for (Index p = 0; p < points.count; ++p) {
    bool counts = std::isfinite(values[p]) &&
                  std::abs(values[p] - (least + most) / 2) > 1.5 * (most - least) + 1e-9 * std::abs(most);
    for (Index i = 0; i < dim; ++i) counts = counts && std::abs(y.row(i)[p] - centre[i]) <= reaches[i];
    points.get(p, x);
    if (counts) found.insert(found.end(), x.begin(), x.end());
  }
  return found;
}

/// The problem with half of its sample about what few points would meet: narrow peaks, and kinks that stay narrow.
HEAP_DIRECTS inline Problem focused(const Problem& problem) {
  const Setting& setting = setting_of(problem);
  if (setting.own_sampler) return problem;
  double reach = 0;
  double width = 0;
  for (int i = 0; i < setting.dim; ++i) {
    const auto [lower, upper] = setting.region[i];
    reach += std::min(setting.scales[i].together, setting.scales[i].apart) * std::sqrt(setting.horizon);
    width += setting.logarithmic ? std::log(upper / lower) : upper - lower;
  }
  Vector points = setting.period == 0 && reach < tuning::narrow_reach * width ? points_on_kinks(setting) : Vector();
  const Vector extremes = unseen_extremes(setting);
  for (const std::size_t kinks = points.size(); !extremes.empty() && points.size() <= 2 * kinks;)
    points.insert(points.end(), extremes.begin(), extremes.end());
  if (points.empty()) return problem;
  Setting sharper = setting;
  sharper.focus = std::make_shared<const PointSet>(PointSet::of(setting.dim, points));
  return Access::make<Problem>(std::make_shared<const Setting>(std::move(sharper)));
}

}  // namespace heap::HEAP_SIMD::detail
