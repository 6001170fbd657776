#pragma once

#include <heap/pde/absent_callback.hpp>
#include <heap/solution/local_rate.hpp>
#include <heap/solution/obstacle.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Overrides the field where the problem itself says what u is: g at time 0, what an event makes of u, a boundary's
/// value on its face, a bound that the field would cross or that binds, and zero for a u that cannot be negative. It
/// refers to the run.
class KnownValues {
 public:
  /// u = scale · (level + field).
  struct Rule {
    const FunctionData* field = nullptr;  // null for none
    double level = 0;
    double scale = 1;
    bool is_certain = false;  // and does not rest on the field

    bool operator==(const Rule&) const = default;
  };
  using Rules = std::vector<std::optional<Rule>>;

  KnownValues(const SolvedRun& solved, double t)
      : solved_(solved),
        run_(solved.run()),
        dim_(run_.ansatz.dim),
        t_(run_.setting != nullptr ? run_.setting->timetable.snapped(t) : t) {}

  /// The field with every rule that applies.
  HEAP_DIRECTS Vector operator()(Quantity quantity, std::span<const double> points) const {
    Vector answers = solved_.surface()(quantity, points, t_);
    if (run_.setting == nullptr) return answers;
    const Instant* instant = run_.setting->timetable.at(t_);
    if (instant != nullptr && quantity != Quantity::rate) answers = after_events(*instant, quantity, points);
    const Vector values = quantity == Quantity::value ? answers
                          : instant != nullptr        ? after_events(*instant, Quantity::value, points)
                                                      : solved_.surface()(Quantity::value, points, t_);
    impose(rules(points, values, quantity), quantity, points, answers);
    return answers;
  }

  /// For points with these values. A bound applies also where u is within `slack` of it.
  HEAP_DIRECTS Rules rules(std::span<const double> points, Vector values, Quantity quantity, double slack = 0) const {
    const Setting& setting = *run_.setting;
    Rules found(values.size());
    if (t_ == 0 && quantity != Quantity::rate && !is_absent(setting.initial)) {
      found.assign(values.size(), Rule{&setting.initial, 0, 1, true});
      return found;
    }
    for (std::size_t p = 0; p < values.size(); ++p) {
      // The sample says nothing of a point far beyond it, so g must not be negative there either.
      if (values[p] < 0 && solved_.stays_nonnegative(stays_nonnegative) &&
          setting.initial(points.subspan(p * dim_, dim_)) >= 0)
        found[p] = Rule{}, values[p] = 0;
    }
    for (const ConstraintData& constraint : setting.constraints) {
      const bool fixes_value = constraint.is_dirichlet() && quantity == Quantity::value;
      if (run_.is_soft || is_absent(constraint.field) || !(bounds_u(constraint) || fixes_value)) continue;
      const Rule rule{constraint.field ? &constraint.field : nullptr, constraint.level,
                      constraint.sign / constraint.factor(), constraint.is_equality};
      const Vector bounds = value_of(rule, points, t_);
      const double side = std::copysign(1.0, constraint.factor());
      const bool may_bind = quantity != Quantity::value && !constraint.is_equality;
      const Vector pushes = may_bind ? residuals(points) : Vector(values.size());
      for (std::size_t p = 0; p < values.size(); ++p) {
        const double reach = std::max(-side * pushes[p] * binding_time * setting.horizon, slack);
        const bool is_idle = bounds[p] == 0 && rule.field != nullptr;  // as a payoff is far out of the money
        const bool binds = constraint.is_equality || side * (values[p] - bounds[p]) <= (is_idle ? 0 : reach);
        if (binds && std::isfinite(bounds[p]) && holds_at(constraint, points.subspan(p * dim_, dim_)))
          found[p] = rule, values[p] = bounds[p];
      }
    }
    return found;
  }

  /// Overwrites the answers of the points that have a rule, where that is finite.
  HEAP_DIRECTS void impose(Rules found, Quantity quantity, std::span<const double> points, Vector& answers) const {
    for (std::size_t leader = 0; leader < found.size(); ++leader) {
      if (!found[leader]) continue;
      const Rule rule = *found[leader];
      std::vector<std::size_t> members;
      Vector places;
      for (std::size_t p = leader; p < found.size(); ++p) {
        if (found[p] != rule) continue;
        found[p].reset();
        members.push_back(p);
        places.insert(places.end(), &points[p * dim_], &points[p * dim_] + dim_);
      }
      const Vector known = quantity_of(rule, quantity, places);
      const std::size_t width = answers.size() / found.size();
      for (std::size_t k = 0; k < known.size(); ++k) {
        if (std::isfinite(known[k])) answers[members[k / width] * width + k % width] = known[k] + 0.0;
      }
    }
  }

 private:
  /// A bound binds where the equation would push u across it within this share of the horizon.
  static constexpr double binding_time = 5e-3;

  /// From the field just before them.
  HEAP_DIRECTS Vector after_events(const Instant& instant, Quantity quantity, std::span<const double> points) const {
    const Evaluator<double, Cpu> evaluate(run_.ansatz);
    const auto values_at = [&](std::span<const double> places) {
      const PointSet set = PointSet::of(dim_, places);
      Vector u = evaluate.values(run_.trajectory.before(t_), run_.setting->moved(*instant.jump, set));
      u = (*instant.jump)(u, instant.jump->terms(set)).values;
      u.resize(set.count);
      if (!std::isfinite(total(u))) throw RunError("the solution is not finite at one of the points");
      return u;
    };
    const auto gradients_at = [&](std::span<const double> places) { return differences(values_at, places); };
    if (points.empty() || quantity == Quantity::value) return points.empty() ? Vector() : values_at(points);
    if (quantity == Quantity::gradient) return gradients_at(points);
    return solved_.surface().curvatures(points, quantity == Quantity::hessian, gradients_at);
  }

  /// Central ones, for gradients.
  Vector differences(const std::function<Vector(std::span<const double>)>& values_at,
                     std::span<const double> points) const {
    Vector gradients;
    const std::size_t stride = std::max(2048 / dim_, 1) * static_cast<std::size_t>(dim_);
    for (std::size_t first = 0; first < points.size(); first += stride) {
      const auto [moved, spans] =
          solved_.surface().neighbours(points.subspan(first, std::min(stride, points.size() - first)));
      const Vector values = values_at(moved);
      for (std::size_t k = 0; k < spans.size(); ++k)
        gradients.push_back((values[2 * k] - values[2 * k + 1]) / spans[k]);
    }
    return gradients;
  }

  bool holds_at(const ConstraintData& constraint, Point x) const {
    const auto is_on = [&](const Face& face) { return x[face.axis] == face.end_of(run_.setting->walls[face.axis]); };
    return constraint.on_faces() ? std::ranges::any_of(constraint.faces(), is_on) : constraint.covers(x);
  }

  /// F[u] − ∂t u of the field, without the constraints.
  Vector residuals(std::span<const double> points) const {
    auto bare = std::make_shared<Setting>(*run_.setting);
    bare->constraints.clear();
    const Run free{std::move(bare), run_.ansatz, {}};
    LocalRate rate(free, run_.relaxation);
    const PointSet set = PointSet::of(dim_, points);
    const Vector speeds = solved_.surface()(Quantity::rate, points, t_);
    const double* rates = rate(t_, run_.trajectory.at(t_), set, false).data();
    return difference(Vector(rates, rates + set.count), speeds);
  }

  Vector value_of(const Rule& rule, std::span<const double> points, double t) const {
    Vector values = rule.field != nullptr ? (*rule.field)(PointSet::of(dim_, points), t) : Vector();
    values.resize(points.size() / dim_);
    for (double& value : values) value = rule.scale * (rule.level + value);
    return values;
  }

  Vector quantity_of(const Rule& rule, Quantity quantity, std::span<const double> points) const {
    if (quantity == Quantity::value) return value_of(rule, points, t_);
    if (quantity == Quantity::gradient) return gradients_of(rule, points);
    if (quantity != Quantity::rate) {
      return solved_.surface().curvatures(points, quantity == Quantity::hessian,
                                          [&](std::span<const double> moved) { return gradients_of(rule, moved); });
    }
    const double before = std::max(t_ - 1e-6 * run_.setting->horizon, 0.0);
    const double after = std::min(t_ + 1e-6 * run_.setting->horizon, run_.setting->horizon);
    Vector rates = difference(value_of(rule, points, after), value_of(rule, points, before));
    for (double& rate : rates) rate = rate == 0 ? 0 : rate / (after - before);
    return rates;
  }

  Vector gradients_of(const Rule& rule, std::span<const double> points) const {
    Vector gradients(points.size());
    if (rule.field == nullptr) return gradients;
    if (!rule.field->is_recorded())
      return differences([&](std::span<const double> moved) { return value_of(rule, moved, t_); }, points);
    Recording recording(place_inputs(dim_), any_operands);
    const Symbol value = rule.scale * call(rule.field->program(dim_), recording.entries())[0];
    const Bytecode code = lower(recording.finish(gradient(value, recording.entries().subspan(1))));
    for (std::size_t first = 0; first < points.size(); first += dim_)
      run_local<Lane<double>>(host_interpreter<Lane<double>>(code), {dim_, t_, {&points[first], 1}}, dim_,
                              {&gradients[first], 1});
    return gradients;
  }

  const SolvedRun& solved_;
  const Run& run_;
  int dim_;
  double t_;
};

}  // namespace heap::HEAP_SIMD::detail
