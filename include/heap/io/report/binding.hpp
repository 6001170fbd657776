#pragma once

#include <heap/evolve/local_rate.hpp>
#include <heap/io/report/slices.hpp>

#include <memory>
#include <string>
#include <vector>

namespace heap::detail::html {

/// Tells where one of a run's constraints binds.
class BindingTest {
 public:
  BindingTest(const Run& run, const ConstraintData& constraint)
      : run_(run),
        free_(under({})),
        held_(under({constraint})),
        free_rate_(free_, run.relaxation),
        held_rate_(held_, run.relaxation) {}

  /// A bound on u or ∂t u binds where it changes the rate that the equation asks for. That u lies on the bound is not
  /// enough: an option far out of the money equals its payoff of zero, and nobody exercises it.
  std::vector<int> operator()(double t, const PointSet& points) {
    const std::vector<double> theta = run_.trajectory.at(t);
    const Tensor<double> push = abs(held_rate_(t, theta, points, false) - free_rate_(t, theta, points, false));
    const double noise = 0.01 * run_.ansatz.scale / run_.setting->horizon;
    std::vector<int> binds(points.count);
    for (Index p = 0; p < points.count; ++p) binds[p] = push.data()[p] > noise ? 1 : 0;
    return binds;
  }

 private:
  Run under(std::vector<ConstraintData> constraints) const {
    auto setting = std::make_shared<Setting>(*run_.setting);
    setting->constraints = std::move(constraints);
    return {std::move(setting), run_.ansatz, {}};
  }

  const Run& run_;
  Run free_;
  Run held_;
  LocalRate free_rate_;
  LocalRate held_rate_;
};

/// A map over time and one line through the region, and the share of the whole region over time.
inline std::string binding_figures(const Slicer& slicer, const Run& run, const ConstraintData& constraint) {
  constexpr int side = 74;
  const Setting& setting = *run.setting;
  const int axis = !constraint.subdomain.empty() ? constraint.subdomain[0].axis
                   : setting.dim == 1            ? 0
                                                 : Slicer::diagonal;
  const std::vector<double> line = slicer.line(axis, side);
  PointSet points(setting.dim, side);
  for (Index p = 0; p < side; ++p) points.set(p, std::span(line).subspan(p * setting.dim, setting.dim));
  const PointSet region = sample(setting.region_sampler(), 0xB17D, 512);

  BindingTest binds(run, constraint);
  std::vector<int> cells;
  Curve share;
  for (int row = 0; row < side; ++row) {
    const double t = setting.horizon * (row + 0.5) / side;
    const std::vector<int> along = binds(t, points);
    cells.insert(cells.end(), along.begin(), along.end());
    if (row % 6 != 1) continue;
    share.x.push_back(t);
    share.y.push_back(100.0 * static_cast<double>(std::ranges::count(binds(t, region), 1)) /
                      static_cast<double>(region.count));
  }
  const Axis time{"t", false, 0, setting.horizon};
  const std::vector<std::string> colours{"#e4e9ee", "#d9602b"};
  Figure map(constraint.name + " along " + Slicer::name(axis), slicer.scale(axis), time);
  map.add_cells(cells, side, colours);
  map.add_key(colours[1], "binds");
  map.add_key(colours[0], "free");
  return map.svg() + line_chart(constraint.name + " in the whole region", time,
                                {"% of points where it binds", false, 0, 1}, {share});
}

inline std::string constraints_section(const Slicer& slicer) {
  const Report& report = slicer.solution().report();
  if (report.violations.empty()) return "";
  std::vector<Row> rows{{"Constraint", "Violation, root mean square", "Violation, largest"}};
  for (const Violation& v : report.violations) rows.push_back({v.name, number(v.rms, 2), number(v.largest, 2)});
  std::string markup = table(rows);
  std::string explanation = "Violations are measured on fresh points through the run, in each constraint's own units. ";
  std::string maps = "Drawing where they bind needs the equation, which a solution from a file lacks.";
  Access::data(slicer.solution())->inspect_run([&](const Run& run) {
    maps = "A constraint binds where it overrides the equation.";
    for (const ConstraintData& constraint : run.setting->constraints)
      markup += binding_figures(slicer, run, constraint);
  });
  return section("Constraints", explanation + maps, markup);
}

}  // namespace heap::detail::html
