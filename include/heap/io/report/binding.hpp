#pragma once

#include <heap/io/report/slices.hpp>
#include <heap/solution/binding.hpp>

#include <string>
#include <vector>

namespace heap::detail::html {

/// Over time and one line. The line goes on beyond the region, as a constraint that binds only there still shapes the
/// answer within.
inline std::string binding_map(const Slicer& region, const Binding& binds, const ConstraintData& constraint) {
  constexpr int side = 74;
  enum Cell { slack, binding, unsampled };
  const Slicer slicer = region.widened(3);
  const int dim = slicer.solution().dim();
  const double horizon = slicer.solution().horizon();
  int axis = dim == 1 ? 0 : Slicer::diagonal;
  if (!constraint.form()[0].axes.empty()) axis = constraint.form()[0].axes[0];
  if (constraint.subdomain.size() == 1) axis = constraint.subdomain[0].axis;
  if (constraint.subdomain.size() > 1) axis = Slicer::diagonal;
  const std::vector<double> line = slicer.line(axis, side);
  const auto point = [&](Index p) { return std::span(line).subspan(p * dim, dim); };
  PointSet points(dim, side);
  for (Index p = 0; p < side; ++p) points.set(p, point(p));

  std::vector<int> cells;
  for (int row = 0; row < side; ++row) {
    const double progress = (row + 0.5) / side;
    const std::vector<double> along = binds.at(progress * horizon, points);
    for (Index p = 0; p < side; ++p) {
      // The sample shrinks towards the region as the time left does.
      const bool sampled = slicer.overshoot(axis, point(p)) <= 1.01 + 2 * std::sqrt(1 - progress);
      cells.push_back(!sampled ? unsampled : along[p] > 0 ? binding : slack);
    }
  }
  const std::vector<std::string> colours{"#cfe0ee", "#d9602b", "#f0f0f0"};
  Figure map(constraint.name + " along " + Slicer::name(axis), slicer.scale(axis), {"t", false, 0, horizon});
  map.add_cells(cells, side, colours);
  map.add_key(colours[binding], "binds");
  map.add_key(colours[slack], "slack");
  if (std::ranges::count(cells, unsampled) > 0) map.add_key(colours[unsampled], "few points");
  return map.svg();
}

/// The share of points where it binds, among those that the solver would draw and among those of the region.
inline std::string binding_shares(const Setting& setting, const Binding& binds, const ConstraintData& constraint) {
  constexpr int times = 12;
  std::vector<Curve> curves{{"sample", {}, {}}, {"region", {}, {}}};
  for (int k = 0; k < times; ++k) {
    const double t = setting.horizon * (k + 0.5) / times;
    for (Curve& curve : curves) {
      const Sampler<double> sampler = curve.label == "sample" ? setting.sampler(t) : setting.region_sampler();
      curve.x.push_back(t);
      curve.y.push_back(100 * binds.share(t, sampler));
    }
  }
  return line_chart(constraint.name + " in all dimensions", {"t", false, 0, setting.horizon},
                    {"% of points where it binds", false, 0, 1}, curves);
}

inline std::string constraints_section(const Slicer& slicer) {
  const Report& report = slicer.solution().report();
  if (report.violations.empty()) return "";
  std::vector<Row> rows{{"Constraint", "Violation, root mean square", "Violation, largest"}};
  for (const Violation& v : report.violations) rows.push_back({v.name, number(v.rms, 2), number(v.largest, 2)});
  std::string markup = table(rows);
  std::string explanation = "Violations are measured on fresh points through the run, in each constraint's own units. ";
  std::string maps = "Drawing where they bind needs the equation, which a file of format 1 lacks.";
  Access::data(slicer.solution())->inspect([&](const Run& run) {
    if (run.setting == nullptr) return;
    maps = "A bound on u or ∂t u binds where it overrides the equation, and one on a derivative where it has no slack.";
    for (const ConstraintData& constraint : run.setting->constraints) {
      if (!can_bind(constraint)) continue;
      const Binding binds = binding_of(run, constraint);
      markup += binding_map(slicer, binds, constraint) + binding_shares(*run.setting, binds, constraint);
    }
  });
  return section("Constraints", explanation + maps, markup);
}

}  // namespace heap::detail::html
