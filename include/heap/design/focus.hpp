#pragma once

#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>
#include <heap/pde/problem.hpp>

#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Points of the region at which the initial condition has a kink or a jump. Each is found on a line between two random
/// points, by halving the stretch with the largest second difference. That falls fourfold at each halving where the
/// function is smooth, and at most twofold where it is not.
HEAP_DIRECTS inline PointSet points_on_kinks(const Setting& setting) {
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

  std::vector<Index> found;
  for (Index p = 0; p < lines; ++p) {
    if (bends.back()[p] > noise && bends.back()[p] > bends[halvings - 5][p] / 64) found.push_back(p);
  }
  PointSet kinks(setting.dim, std::ssize(found));
  for (int i = 0; i < setting.dim; ++i) {
    for (Index k = 0; k < kinks.count; ++k) kinks.row(i)[k] = points.row(i)[found[k]];
  }
  return kinks;
}

/// The problem with half of its sample about its kinks, if they stay so narrow that few points would meet them.
HEAP_DIRECTS inline Problem focused(const Problem& problem) {
  const Setting& setting = setting_of(problem);
  double reach = 0;
  double width = 0;
  for (int i = 0; i < setting.dim; ++i) {
    const auto [lower, upper] = setting.region[i];
    reach += std::min(setting.scales[i].together, setting.scales[i].apart) * std::sqrt(setting.horizon);
    width += setting.logarithmic ? std::log(upper / lower) : upper - lower;
  }
  if (setting.own_sampler || setting.period > 0 || !(reach < tuning::narrow_reach * width)) return problem;
  PointSet kinks = points_on_kinks(setting);
  if (kinks.count == 0) return problem;
  Setting sharper = setting;
  sharper.focus = std::make_shared<const PointSet>(std::move(kinks));
  return Access::make<Problem>(std::make_shared<const Setting>(std::move(sharper)));
}

}  // namespace heap::HEAP_SIMD::detail
