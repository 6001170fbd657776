#pragma once

#include <heap/io/file.hpp>
#include <heap/io/json.hpp>
#include <heap/io/problem/description.hpp>
#include <heap/io/problem/part_reader.hpp>
#include <heap/pde/events/event_data.hpp>

#include <string>
#include <string_view>
#include <vector>

/// From a problem file's JSON to its description.
namespace heap::detail {

inline Region read_region(const JsonValue& region, Index dim) {
  if (region.json().is_number()) return {region.number(), region.number()};
  const bool per_axis = region.json().is_array() && region.size() > 0 && region[0].json().is_array();
  region.expect(per_axis || region.json().size() == 2, "[lower, upper], or a list with such a pair for each axis");
  if (!per_axis) return read_interval(region);
  require(region.size() == dim, "region has ", region.size(), " intervals, but the problem has ", dim, " dimensions");
  return region.map(read_interval);
}

inline Correlation read_correlation(const JsonValue& parent, Index dim) {
  if (!parent.has("correlation")) return 0;
  const JsonValue correlation = parent.at("correlation");
  const bool is_number = correlation.json().is_number();
  correlation.expect(is_number || (correlation.json().is_array() && correlation.size() == dim),
                     "a number, or a list of ", dim, " rows");
  const Matrix rows =
      is_number ? Matrix{} : correlation.map([&](const JsonValue& row) { return read_per_axis(row, dim); });
  return naming(parent.path(), [&] { return is_number ? Correlation(correlation.number()) : Correlation(rows); });
}

inline FormulaEquation read_formula_equation(const JsonValue& object) {
  object.allow_keys({"name", "dim", "rhs", "sigma", "correlation", "drift", "lognormal", "period"});
  require(object.has("rhs"), "equation needs a name, or else its formula as rhs");
  const auto dim = static_cast<int>(object.at("dim").integer(1, max_dimension));
  const auto per_axis = [&](const JsonValue& value) -> AxisFormula {
    if (value.json().is_string()) return value.text();
    if (value.json().is_number()) return value.number();
    value.expect(value.json().is_array(), "a number, a list of ", dim, " numbers, or a formula in quotes");
    return read_per_axis(value, dim);
  };
  return {.dim = dim,
          .sigma = per_axis(object.at("sigma")),
          .correlation = read_correlation(object, dim),
          .drift = object.has("drift") ? per_axis(object.at("drift")) : 0,
          .lognormal = object.has("lognormal") && object.at("lognormal").boolean(),
          .rhs = object.at("rhs").text(),
          .period = object.number_or("period", 0)};
}

inline std::vector<double> read_numbers(const JsonValue& list) {
  return list.map([](const JsonValue& entry) { return entry.number(); });
}

inline FormulaConstant read_constant(const JsonValue& value) {
  if (value.json().is_number()) return value.number();
  value.expect(value.json().is_array(),
               "a number, a list of numbers or a list of rows; a formula belongs under define");
  if (value.size() > 0 && value[0].json().is_array()) return value.map(read_numbers);
  return read_numbers(value);
}

inline Definitions read_definitions(const JsonValue& file) {
  Definitions definitions;
  const auto names_under = [&](const char* key) {
    return file.has(key) ? file.at(key).keys() : std::vector<std::string>{};
  };
  for (const std::string& name : names_under("constants"))
    definitions.constants[name] = read_constant(file.at("constants").at(name));
  for (const std::string& name : names_under("define")) {
    const JsonValue formula = file.at("define").at(name);
    formula.expect(formula.json().is_string(), "a formula in quotes; a number belongs under constants");
    definitions.define[name] = formula.text();
  }
  return definitions;
}

inline PerAxis read_per_asset(const JsonValue& value, Index dim) {
  return value.json().is_number() ? PerAxis(value.number()) : PerAxis(read_per_axis(value, dim));
}

/// An object is a curve.
template <class Read, class Value>
void read_term_structure(const JsonValue& given, const Read& read, Value& flat, SteppedCurve<Value>& curve) {
  if (!given.json().is_object()) return void(flat = read(given));
  given.allow_keys({"until", "values"});
  given.at("until").expect(given.at("until").size() > 0, "a list of at least one date");
  curve = {read_numbers(given.at("until")), given.at("values").map(read)};
}

/// `times` is the key of the times.
inline std::vector<EventPart> read_events(const JsonValue& parent, Index dim, const char* times) {
  if (!parent.has("events")) return {};
  const JsonValue list = parent.at("events");
  list.expect(list.size() <= most_events, "at most ", most_events, " long");
  return list.map([&](const JsonValue& entry) {
    EventPart event;
    const auto formula = [&](const char* key) -> std::optional<Source> {
      if (!entry.has(key)) return std::nullopt;
      const JsonValue value = entry.at(key);
      value.expect(value.json().is_string() || value.json().is_number(), "a formula in quotes, or a number");
      return Source{value.path(), value.json().is_string() ? value.text() : value.json().dump()};
    };
    if (entry.has("name")) {
      event.named = PartReader(dim)(entry, event_kinds(), times);
    } else {
      entry.allow_keys({"name", times, "value", "read_at"});
      event = {{}, std::nullopt, formula("value"), formula("read_at")};
      require(event.value || event.move, entry.path(), " needs a name, or else a formula as value or read_at");
    }
    event.times = read_numbers(entry.at(times));
    return event;
  });
}

inline Barrier read_barrier(const JsonValue& object, Index dim) {
  object.allow_keys({"lower", "upper", "rebate"});
  require(object.has("lower") || object.has("upper"), object.path(), " needs a lower or an upper level");
  const auto levels = [&](const char* key) { return object.has(key) ? read_per_asset(object.at(key), dim) : 0; };
  return {levels("lower"), levels("upper"), object.number_or("rebate", 0)};
}

inline Market read_market(const JsonValue& object) {
  object.allow_keys({"spots", "volatilities", "dividends", "correlation", "rate"});
  const JsonValue spots = object.at("spots");
  spots.expect(spots.size() >= 1 && spots.size() <= max_dimension, "a list of 1 to ", max_dimension, " prices");
  const Index dim = spots.size();
  const auto per_asset = [&](const JsonValue& value) { return read_per_asset(value, dim); };
  Market market;
  market.spots = read_per_axis(spots, dim);
  read_term_structure(object.at("volatilities"), per_asset, market.volatilities, market.volatility_curve);
  read_term_structure(
      object.at("rate"), [](const JsonValue& value) { return value.number(); }, market.rate, market.rate_curve);
  if (object.has("dividends"))
    read_term_structure(object.at("dividends"), per_asset, market.dividends, market.dividend_curve);
  market.correlation = read_correlation(object, dim);
  return market;
}

inline void read_pricing(const JsonValue& file, ProblemDescription& description) {
  Pricing& pricing = description.pricing.emplace(Pricing{read_market(file.at("market")), {}});
  const JsonValue option = file.at("option");
  option.allow_keys({"payoff", "maturity", "exercise", "range", "events", "barrier"});
  description.initial = PartReader(description.dim()).function(option.at("payoff"));
  description.domain.horizon = option.at("maturity").number();
  pricing.option.range = option.number_or("range", pricing.option.range);
  description.contract_events = read_events(option, description.dim(), "dates");
  if (option.has("barrier")) pricing.option.barrier = read_barrier(option.at("barrier"), description.dim());
  if (!option.has("exercise")) return;
  const JsonValue exercise = option.at("exercise");
  if (exercise.json().is_array()) {
    pricing.option.exercise = Exercise::bermudan;
    pricing.option.exercise_dates = read_numbers(exercise);
    return;
  }
  exercise.expect(exercise.json() == "european" || exercise.json() == "american",
                  "one of european, american, or a list of dates");
  pricing.option.exercise = exercise.json() == "american" ? Exercise::american : Exercise::european;
}

inline ProblemDescription read_description(const JsonValue& file) {
  constexpr Index most_constraints = 16;
  file.allow_keys({"equation", "initial", "horizon", "region", "market", "option", "constraints", "events", "constants",
                   "define", "family", "solver", "training"});
  ProblemDescription description;
  description.definitions = read_definitions(file);
  if (file.has("market") || file.has("option")) {
    for (const char* key : {"equation", "initial", "horizon", "region"}) {
      require(!file.has(key), "the key ", key, " does not go with market and option, which state it in their own way");
    }
    read_pricing(file, description);
  } else {
    if (file.at("equation").has("name")) {
      description.equation = PartReader(max_dimension)(file.at("equation"), equation_kinds());
    } else {
      description.formulas = read_formula_equation(file.at("equation"));
    }
    description.initial = PartReader(description.dim()).function(file.at("initial"));
    description.domain = {file.at("horizon").number(), read_region(file.at("region"), description.dim())};
  }
  description.events = read_events(file, description.dim(), "times");
  if (!file.has("constraints")) return description;
  const JsonValue list = file.at("constraints");
  list.expect(list.size() <= most_constraints, "at most ", most_constraints, " long");
  description.constraints = list.map(
      [read = PartReader(description.dim())](const JsonValue& entry) { return read(entry, constraint_kinds()); });
  return description;
}

}  // namespace heap::detail
