#pragma once

#include <heap/expr/stored_program.hpp>
#include <heap/io/fields.hpp>
#include <heap/pde/absent_callback.hpp>
#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>

#include <limits>
#include <optional>
#include <string>
#include <vector>

/// A problem within a solution or a model file: the entries `stated.*` of docs/formats.md.
namespace heap::detail {

template <>
struct Members<FormTerm> {
  static void visit(auto& term, const auto& visit) { visit("weight", term.weight), visit("axes", term.axes); }
};

template <>
struct Members<Face> {
  static void visit(auto& face, const auto& visit) { visit("axis", face.axis), visit("side", face.side); }
};

template <>
struct Members<Restriction> {
  static void visit(auto& on, const auto& visit) {
    visit("axis", on.axis), visit("lower", on.interval.lower), visit("upper", on.interval.upper);
  }
};

/// A constraint but for the program of its level or weight. It has the fields of every subject.
struct StoredConstraint {
  static constexpr double open = std::numeric_limits<double>::max();  // JSON has no infinity

  std::string name{};
  int subject = 0;
  bool is_upper = false;
  bool is_equality = false;
  bool follows_initial = false;
  bool has_function = false;
  bool moves = false;
  double level = 0;
  std::vector<Restriction> subdomain{};
  OnState state{};
  OnTheta theta{};
  OnFaces faces{};
  std::vector<double> function{};
};

template <>
struct Members<StoredConstraint> {
  static void visit(auto& c, const auto& visit) {
    visit("name", c.name), visit("subject", c.subject), visit("is_upper", c.is_upper);
    visit("is_equality", c.is_equality), visit("follows_initial", c.follows_initial);
    visit("has_function", c.has_function), visit("moves", c.moves), visit("level", c.level), visit("on", c.subdomain);
    visit("form", c.state.form), visit("rate", c.theta.rate), visit("curvature", c.theta.curvature);
    visit("is_flux", c.faces.is_flux), visit("faces", c.faces.faces),
        visit("takes_other_faces", c.faces.takes_other_faces);
  }
};

/// A callback is stored as no numbers.
inline std::vector<double> stored_function(const FunctionData& function, int dim) {
  return function.is_recorded() ? flattened(function.program(dim)) : std::vector<double>{};
}

inline FunctionData loaded_function(const std::vector<double>& flat, int dim, const std::string& role,
                                    bool moves = false) {
  if (flat.empty()) return absent_callback(role, moves);
  return FunctionData::replaying(unflattened(flat, place_inputs(dim), 1));
}

inline StoredConstraint stored_constraint(const ConstraintData& c, int dim) {
  const FunctionData& function = c.weight() != nullptr ? *c.weight() : c.field;
  StoredConstraint stored{c.name,
                          static_cast<int>(c.subject.index()),
                          c.sign < 0,
                          c.is_equality,
                          c.follows_initial,
                          function && (c.is_integral() || !c.follows_initial),
                          c.field_moves,
                          c.level,
                          c.subdomain};
  for (auto& [axis, interval] : stored.subdomain) {
    interval = {std::max(interval.lower, -StoredConstraint::open), std::min(interval.upper, StoredConstraint::open)};
  }
  if (c.on_state()) stored.state = *c.as<OnState>();
  if (c.on_faces()) stored.faces = *c.as<OnFaces>();
  stored.theta = {c.growth(), c.curvature()};
  if (stored.has_function) stored.function = stored_function(function, dim);
  return stored;
}

inline Constraint loaded_constraint(const StoredConstraint& stored, int dim) {
  const FunctionData function =
      stored.has_function ? loaded_function(stored.function, dim, "the function of " + stored.name, stored.moves)
                          : FunctionData{};
  const Subject subjects[] = {stored.state, OnRate{}, stored.theta, OnIntegral{function}, stored.faces};
  require_between(stored.subject, 0, std::variant_size_v<Subject> - 1, "a constraint's subject");
  const auto is_sound = [](const FormTerm& term) { return std::isfinite(term.weight) && term.axes.size() <= 2; };
  const auto has_side = [](const Face& face) { return face.side <= Side::upper; };
  require(!stored.state.form.empty() && std::ranges::all_of(stored.state.form, is_sound) &&
              std::ranges::all_of(stored.faces.faces, has_side),
          "the constraint ", stored.name, " is damaged");
  ConstraintData data{stored.name, subjects[stored.subject], stored.is_upper ? -1.0 : 1.0, stored.is_equality,
                      stored.level};
  require(!data.on_faces() || !data.faces().empty(), "the constraint ", stored.name, " has no faces");
  if (!data.is_integral()) data.field = function;
  data.follows_initial = stored.follows_initial;
  Constraint made = constraint(std::move(data));
  const auto end = [](double given) { return std::abs(given) == StoredConstraint::open ? given * HUGE_VAL : given; };
  for (const auto& [axis, interval] : stored.subdomain)
    made = made.on(axis, {end(interval.lower), end(interval.upper)});
  return made;
}

struct StoredEvent {
  bool moves = false;
  std::vector<double> times{}, dates{}, value{}, move{};

  Event loaded(int dim) const {
    const auto is_finite = [](double date) { return std::isfinite(date); };
    require(dates.size() == times.size() && std::ranges::all_of(dates, is_finite), "an event's dates are damaged");
    const auto run = [](const Program& program, const Symbol& u, const Symbols& x, const Symbol& t) {
      std::vector<Symbol> entries{t};
      entries.insert(entries.end(), x.begin(), x.end());
      entries.push_back(u);
      return call(program, entries);
    };
    EventRecipe recipe{times, {}, {}, dates};
    recipe.value = [run, program = unflattened(value, event_inputs(dim), 1)](
                       const Symbol& u, const Symbols& x, const Symbol& t) { return run(program, u, x, t)[0]; };
    if (moves) {
      recipe.move = [run, program = unflattened(move, place_inputs(dim), dim)](const Symbols& x, const Symbol& t) {
        return run(program, 0, x, t);
      };
    }
    return Access::make<Event>(std::move(recipe));
  }
};

template <>
struct Members<StoredEvent> {
  static void visit(auto& event, const auto& visit) { visit("moves", event.moves); }
};

class StoredProblem {
 public:
  StoredProblem() = default;

  explicit StoredProblem(const Problem& problem) : equation_(*Access::data(problem.equation())) {
    const Setting& setting = setting_of(problem);
    // So many would not fit the metadata, and no model can be trained on them.
    if (equation_.coefficients.size() > most_coefficients) equation_.coefficients.clear();
    for (const auto& [name, value] : equation_.coefficients) names_.push_back(name), values_.push_back(value);
    scales_ = Access::data(equation_.diffusion.scales);
    drifts_ = Access::data(equation_.drift);
    rhs_ = flattened(equation_.rhs);
    if (equation_.varying != Varying::no) local_sigma_ = flattened(equation_.local_sigma);
    if (!equation_.local_drift.outputs.empty()) local_drift_ = flattened(equation_.local_drift);
    initial_ = stored_function(setting.stated_initial, setting.dim);
    horizon_ = setting.horizon;
    spots_ = setting.spots;
    for (const auto& [lower, upper] : setting.region.intervals()) lower_.push_back(lower), upper_.push_back(upper);
    for (const ConstraintData& c : setting.constraints) constraints_.push_back(stored_constraint(c, setting.dim));
    for (const EventData& event : setting.timetable.events()) {
      events_.push_back({event.moves(), event.times, event.dates, flattened(event.value), flattened(event.move)});
    }
  }

  template <class Visitor>
  void visit_fields(Visitor& visit) {
    const auto field = [&](const std::string& name, auto& member) { visit("stated." + name, member); };
    CorrelationData& correlation = equation_.diffusion.correlation;
    field("name", equation_.name), field("dim", equation_.dim), field("period", equation_.period);
    field("coefficient_names", names_), field("coefficients", values_);
    field("lognormal", equation_.diffusion.logarithmic), field("sigma", scales_), field("drift", drifts_);
    field("correlation.rows", correlation.dim), field("correlation.common", correlation.common);
    field("correlation.root", correlation.root), field("varying", equation_.varying), field("noises", equation_.noises);
    field("rhs", rhs_), field("local_sigma", local_sigma_), field("local_drift", local_drift_),
        field("initial", initial_);
    field("horizon", horizon_), field("region.lower", lower_), field("region.upper", upper_);
    field("constraints", constraints_);
    for (std::size_t k = 0; k < constraints_.size(); ++k)
      field(concat("constraints[", k, ']'), constraints_[k].function);
    field("spots", spots_), field("events", events_);
    for (std::size_t k = 0; k < events_.size(); ++k) {
      const std::string key = concat("events[", k, "].");
      field(key + "times", events_[k].times), field(key + "dates", events_[k].dates);
      field(key + "value", events_[k].value), field(key + "move", events_[k].move);
    }
  }

  /// Checks everything that was read.
  Problem problem() const {
    const EquationData equation = checked_equation();
    require(lower_.size() == upper_.size(), "the region's ends differ in number");
    std::vector<Interval> region;
    for (std::size_t i = 0; i < lower_.size(); ++i) region.push_back({lower_[i], upper_[i]});
    Problem made(Access::make<RecordedEquation>(equation),
                 Access::make<Function>(loaded_function(initial_, equation.dim, "the initial condition")),
                 {horizon_, region});
    for (const StoredConstraint& stored : constraints_) made = made.subject_to(loaded_constraint(stored, equation.dim));
    for (const StoredEvent& stored : events_) made = made.with_event(stored.loaded(equation.dim));
    Setting whole = setting_of(made);
    const auto is_price = [](double spot) { return spot > 0 && spot < HUGE_VAL; };
    require(spots_.empty() || (std::ssize(spots_) == whole.dim && std::ranges::all_of(spots_, is_price)),
            "the spots are damaged");
    whole.spots = spots_;
    return Access::make<Problem>(std::make_shared<const Setting>(std::move(whole)));
  }

 private:
  static constexpr std::size_t most_coefficients = 1 << 17;

  EquationData checked_equation() const {
    EquationData equation = equation_;
    const int dim = equation.dim;
    require(names_.size() == values_.size() && equation.varying <= Varying::entries, "the equation is damaged");
    for (std::size_t k = 0; k < names_.size(); ++k) equation.coefficients.push_back({names_[k], values_[k]});
    equation.check_sizes();
    const CorrelationData& correlation = equation.diffusion.correlation;
    require(correlation.root.size() % dim == 0 && std::abs(correlation.common) <= 1, "the correlation is damaged");
    equation.diffusion.scales = scales_;
    require_spreads(scales_, "sigma");
    equation.drift = drifts_;
    equation.rhs = unflattened(rhs_, rhs_inputs(dim), 1);
    if (equation.varying != Varying::no)
      equation.local_sigma = unflattened(local_sigma_, place_inputs(dim), equation.local_sigma_rows());
    if (!local_drift_.empty()) equation.local_drift = unflattened(local_drift_, place_inputs(dim), dim);
    return equation;
  }

  EquationData equation_;  // but for what follows
  std::vector<std::string> names_;
  std::vector<double> values_, scales_, drifts_, rhs_, local_sigma_, local_drift_, initial_, lower_, upper_, spots_;
  double horizon_ = 0;
  std::vector<StoredConstraint> constraints_;
  std::vector<StoredEvent> events_;
};

/// `stored` must outlive the writer.
inline void write_problem(FieldWriter& write, std::optional<StoredProblem>& stored) {
  write("stated", stored.has_value());
  if (stored) stored->visit_fields(write);
}

inline std::optional<Problem> read_stored_problem(FieldReader& read) {
  bool is_stated = false;
  read("stated", is_stated);
  if (!is_stated) return std::nullopt;
  StoredProblem stored;
  stored.visit_fields(read);
  return stored.problem();
}

}  // namespace heap::detail
