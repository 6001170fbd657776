#pragma once

#include <heap/io/report/chart.hpp>
#include <heap/pde/absent_callback.hpp>
#include <heap/solution/solution.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

namespace heap::detail::html {

/// Lines and planes through the region, for a solution of too many dimensions to draw whole.
class Slicer {
 public:
  static constexpr int diagonal = -1;  // in place of an axis: all coordinates move together

  /// Without a point to go through, it takes the region's centre, unless u is nearly flat along the axes there.
  Slicer(const Solution& solution, std::vector<double> through)
      : solution_(solution), coverage_(Access::data(solution)->surface().coverage()), through_(std::move(through)) {
    if (!through_.empty()) {
      require(std::ssize(through_) == solution.dim(), "through has ", through_.size(),
              " coordinates, but the problem has ", solution.dim());
      return;
    }
    const auto variation_through = [&](double share) {
      through_ = point(diagonal, share);
      return std::max(variation(0), variation(solution.dim() - 1));
    };
    const double at_centre = variation_through(0.5);
    if (variation_through(0.75) <= 20 * at_centre) through_ = point(diagonal, 0.5);
  }

  const Solution& solution() const { return solution_; }
  const std::vector<double>& through() const { return through_; }

  /// Its lines go on beyond the region, by `margin` times the coverage's reach.
  Slicer widened(double margin) const {
    Slicer wider = *this;
    wider.margin_ = coverage_.periodic ? 0 : margin;
    return wider;
  }

  /// How far a point on a line lies beyond the region, in the same unit.
  double overshoot(int axis, Point x) const {
    const int i = std::max(axis, 0);
    const double nearest = std::clamp(x[i], coverage_.lower[i], coverage_.upper[i]);
    return std::abs(coverage_.warp(x[i]) - coverage_.warp(nearest)) / reach(i, axis);
  }

  /// The axes along which u varies most, up to `count` of them, with ties going to the first.
  std::vector<int> liveliest_axes(int count) const {
    std::vector<double> sizes(solution_.dim());
    for (int axis = 0; axis < solution_.dim(); ++axis) sizes[axis] = variation(axis);
    std::vector<int> axes;
    while (std::ssize(axes) < std::min(count, solution_.dim())) {
      const double nearly_most = 0.9 * std::ranges::max(sizes);
      const auto found = std::ranges::find_if(sizes, [&](double size) { return size >= nearly_most; });
      axes.push_back(static_cast<int>(found - sizes.begin()));
      *found = -1;
    }
    return axes;
  }

  /// The point `share` of the way along an axis or the diagonal.
  std::vector<double> point(int axis, double share) const {
    std::vector<double> x = through_;
    x.resize(solution_.dim());
    for (int i = 0; i < solution_.dim(); ++i) {
      if (axis == diagonal || axis == i) x[i] = std::lerp(span(i, axis).lower, span(i, axis).upper, share);
    }
    return x;
  }

  /// Evenly spaced points from end to end, one after another.
  std::vector<double> line(int axis, int count) const {
    std::vector<double> points;
    for (int k = 0; k < count; ++k) {
      const std::vector<double> x = point(axis, k / (count - 1.0));
      points.insert(points.end(), x.begin(), x.end());
    }
    return points;
  }

  Axis scale(int axis) const {
    const auto [lower, upper] = span(std::max(axis, 0), axis);
    return {axis == diagonal ? "x0, with every coordinate moving" : concat('x', axis), false, lower, upper};
  }

  static std::string name(int axis) { return axis == diagonal ? "the diagonal" : concat('x', axis); }

 private:
  double reach(int i, int axis) const {
    return (axis == diagonal ? coverage_.reach_together : coverage_.reach_apart)[i];
  }

  /// The region and the margin. A narrow region always gets some, or there would be nothing to draw.
  Interval span(int i, int axis) const {
    const double lower = coverage_.warp(coverage_.lower[i]);
    const double upper = coverage_.warp(coverage_.upper[i]);
    const double extra = std::max(margin_, upper - lower > 0.2 * reach(i, axis) ? 0.0 : 1.0) * reach(i, axis);
    if (extra == 0) return {coverage_.lower[i], coverage_.upper[i]};
    return {std::max(coverage_.unwarp(lower - extra), coverage_.walls(i).lower),
            std::min(coverage_.unwarp(upper + extra), coverage_.walls(i).upper)};
  }

  double variation(int axis) const {
    const auto [least, most] = std::ranges::minmax(solution_.values(line(axis, 8)));
    return most - least;
  }

  const Solution& solution_;
  const Coverage& coverage_;
  std::vector<double> through_;
  double margin_ = 0;
};

inline std::string line_slice(const Slicer& slicer, int axis) {
  constexpr int count = 121;
  const Solution& solution = slicer.solution();
  const Axis scale = slicer.scale(axis);
  const std::vector<double> points = slicer.line(axis, count);
  std::vector<double> places(count);
  for (int k = 0; k < count; ++k) places[k] = std::lerp(scale.lower, scale.upper, k / (count - 1.0));
  std::vector<Curve> curves;
  const SolvedRun& solved = *Access::data(solution);
  const bool knows_g = solved.run().setting != nullptr && !is_absent(solved.run().setting->initial);
  if (!knows_g || solution.report().fit_error > 0)
    curves.push_back({"fit to g", places, solved.surface()(Quantity::value, points, 0)});
  if (knows_g) curves.push_back({"g", places, solution.values(points, 0)});
  for (const double share : {0.25, 0.5, 0.75, 1.0}) {
    const double t = share * solution.horizon();
    if (t > 0) curves.push_back({"t = " + number(t), places, solution.values(points, t)});
  }
  return line_chart("u along " + Slicer::name(axis), scale, {"u"}, curves);
}

inline std::string plane_slice(const Slicer& slicer, int across, int up) {
  constexpr int side = 74;
  std::vector<double> values;
  for (int row = 0; row < side; ++row) {
    std::vector<double> points = slicer.line(across, side);
    const double height = slicer.point(up, row / (side - 1.0))[up];
    for (int k = 0; k < side; ++k) points[k * slicer.solution().dim() + up] = height;
    const std::vector<double> part = slicer.solution().values(points);
    values.insert(values.end(), part.begin(), part.end());
  }
  return band_map("u at t = " + number(slicer.solution().horizon()), slicer.scale(across), slicer.scale(up), values,
                  side);
}

inline std::string point_in_words(std::span<const double> x) {
  constexpr std::size_t longest = 8;
  if (x.size() > 1 && std::ranges::min(x) == std::ranges::max(x)) return number(x[0], 6) + " in every coordinate";
  std::string text;
  for (std::size_t i = 0; i < std::min(x.size(), longest); ++i) text += (i > 0 ? ", " : "(") + number(x[i], 6);
  return text + (x.size() > longest ? ", …)" : ")");
}

inline std::string slices_section(const Slicer& slicer) {
  const std::vector<int> axes = slicer.liveliest_axes(2);
  std::string figures;
  for (const int axis : axes) figures += line_slice(slicer, axis);
  if (axes.size() == 1)
    return section("Solution", "The curves run from the initial condition to the horizon.", figures);
  figures += line_slice(slicer, Slicer::diagonal) + plane_slice(slicer, axes[0], axes[1]);
  return section("Slices of the solution",
                 "The diagonal runs from the region's lowest corner to its highest. The other slices follow the axes "
                 "along which u varies most, through " +
                     point_in_words(slicer.through()) + ".",
                 figures);
}

}  // namespace heap::detail::html
