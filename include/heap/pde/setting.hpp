#pragma once

#include <heap/pde/absent_callback.hpp>
#include <heap/pde/constraints/faces.hpp>
#include <heap/pde/equation/recorded_equation.hpp>
#include <heap/pde/events/timetable.hpp>
#include <heap/pde/sampling/scales.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// A problem as the solvers see it.
struct Setting : Space {
  RecordedEquation equation;
  FunctionData stated_initial;
  FunctionData initial;  // after any events at time 0
  Timetable timetable{};
  std::vector<double> spots{};                // of an option, whose barrier may take the region's centre from them
  std::vector<ConstraintData> constraints{};  // those on the rate first
  std::shared_ptr<const RhsCode> rhs_code{};

  /// Checks what is given, and derives the rest.
  HEAP_DIRECTS Setting(const RecordedEquation& given, const FunctionData& g, const Domain& domain)
      : equation(given), stated_initial(g.retimed(0, 0)), initial(stated_initial) {
    const EquationData& data = *Access::data(equation);
    dim = data.dim;
    logarithmic = data.diffusion.logarithmic;
    period = data.period;
    horizon = domain.horizon;
    region = domain.region;
    flow = dynamics = std::make_shared<const Dynamics>(data);
    rhs_code = std::make_shared<const RhsCode>(data);
    metric = dynamics->metric();
    validate();
    require(static_cast<bool>(initial), "the initial condition is an empty function");
    initial.record(dim);
    measure(*this);
  }

  const std::string& name() const { return equation.name(); }

  Packet<double> rhs(const PointState<Packet<double>>& at) const {
    return run_rhs(host_interpreter<Packet<double>>(rhs_code->value()), at);
  }

  template <Real T = double>
  PointSource initial_points() const {
    return [spread = sampler(0)](PointSet& points, std::uint64_t key) { sample_rounded<T>(points, spread, key); };
  }

  /// Every number that a model must know of the problem, but for those in its formulas.
  HEAP_DIRECTS std::vector<Coefficient> coefficients() const {
    std::vector<Coefficient> all;
    for (const auto& [key, value] : Access::data(equation)->coefficients) all.push_back({"equation." + key, value});
    all.push_back({"horizon", horizon});
    for (int i = 0; i < std::ssize(region.intervals()); ++i) {
      const std::string key = region.intervals().size() == 1 ? "region" : concat("region[", i, "]");
      all.insert(all.end(), {{key + ".lower", region[i].lower}, {key + ".upper", region[i].upper}});
    }
    for (const ConstraintData& constraint : constraints) {
      if (const auto* theta = constraint.as<OnTheta>()) {
        all.insert(all.end(),
                   {{constraint.name + ".rate", theta->rate}, {constraint.name + ".curvature", theta->curvature}});
      } else if (!constraint.field && !constraint.follows_initial) {
        all.push_back({constraint.name + ".limit", constraint.level});
      }
    }
    for (Index k = 0; k < std::ssize(timetable.instants()); ++k)
      all.push_back({concat("event time ", k + 1), timetable.instants()[k].t});
    return all;
  }

  bool has_integral() const {
    return std::any_of(constraints.begin(), constraints.end(), [](const ConstraintData& c) { return c.is_integral(); });
  }

  std::vector<std::string> constraint_names() const {
    std::vector<std::string> names;
    for (const ConstraintData& constraint : constraints) names.push_back(constraint.signature());
    return names;
  }

  /// For what cannot follow them.
  void require_no_events(const char* subject) const {
    require(timetable.empty(), subject, " cannot follow events, and the problem has one at t = ",
            timetable.empty() ? 0 : timetable.instants()[0].t);
  }

  /// Where a jump reads u for these points. One that would cross a boundary stays on it.
  PointSet moved(const Jump& jump, const PointSet& points) const {
    PointSet places = jump.moved(points);
    for (int i = 0; i < dim && jump.moves(); ++i) {
      for (double& x : std::span(places.row(i), places.pitch()))
        x = period > 0 ? std::remainder(x, period) : clamp_to_walls(i, x);
    }
    return places;
  }

  HEAP_DIRECTS void add(const std::vector<EventData>& more) {
    std::vector<EventData> all(timetable.events().begin(), timetable.events().end());
    for (const EventData& event : more) {
      require_event_times(event.times, horizon, concat("events[", all.size(), "].times"), "the horizon");
      all.push_back(event);
    }
    require(std::ssize(all) <= most_events, "a problem may have at most ", most_events, " events");
    timetable = Timetable(std::move(all), dim, horizon);
    initial = is_absent(stated_initial) ? stated_initial : timetable.start_from(stated_initial);
    initial.record(dim);
    later_moves.clear();
    for (const Instant& instant : timetable.instants()) {
      if (instant.jump->moves()) later_moves.push_back({instant.t, instant.jump});
    }
    if (!later_moves.empty()) measure(*this);
  }

  HEAP_DIRECTS void add(ConstraintData constraint) {
    const auto require_axis = [&](int axis) { require_between(axis, 0, dim - 1, constraint.name + ": axis"); };
    for (const FormTerm& term : constraint.form()) std::for_each(term.axes.begin(), term.axes.end(), require_axis);
    for (const auto& [axis, interval] : constraint.subdomain) {
      require_axis(axis);
      require(!logarithmic || interval.upper > 0, constraint.name, ": the interval holds no positive price");
    }
    if (constraint.follows_initial && !constraint.is_integral()) constraint.field = stated_initial;
    constraint.field_moves = constraint.field.moves(dim);
    if (constraint.weight() != nullptr) {
      require(!constraint.weight()->moves(dim), constraint.name, ": the weight cannot depend on t");
    }
    stays_wide |= constraint.is_integral();
    if (constraint.on_faces() && period > 0) {
      std::get<OnFaces>(constraint.subject).replaces_period = true;
      period = 0;
      measure(*this);
    }
    const auto on_rate = [](const ConstraintData& other) { return other.on_rate(); };
    const auto place = constraint.on_rate() ? std::partition_point(constraints.begin(), constraints.end(), on_rate)
                                            : constraints.end();
    constraints.insert(place, std::move(constraint));
    walls = assign_faces(constraints, region, dim);
  }
};

}  // namespace heap::HEAP_SIMD::detail
