#pragma once

#include <heap/io/file.hpp>
#include <heap/io/json.hpp>
#include <heap/io/problem/description.hpp>
#include <heap/io/problem/part_reader.hpp>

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

inline FormulaConstant read_constant(const JsonValue& value) {
  const auto numbers = [](const JsonValue& list) {
    return list.map([](const JsonValue& entry) { return entry.number(); });
  };
  if (value.json().is_number()) return value.number();
  value.expect(value.json().is_array(),
               "a number, a list of numbers or a list of rows; a formula belongs under define");
  if (value.size() > 0 && value[0].json().is_array()) return value.map(numbers);
  return numbers(value);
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

inline Market read_market(const JsonValue& object) {
  object.allow_keys({"spots", "volatilities", "dividends", "correlation", "rate"});
  const JsonValue spots = object.at("spots");
  spots.expect(spots.size() >= 1 && spots.size() <= max_dimension, "a list of 1 to ", max_dimension, " prices");
  const Index dim = spots.size();
  const auto per_asset = [&](const JsonValue& value) {
    return value.json().is_number() ? std::vector{value.number()} : read_per_axis(value, dim);
  };
  Market market;
  market.spots = read_per_axis(spots, dim);
  market.volatilities = per_asset(object.at("volatilities"));
  market.rate = object.at("rate").number();
  if (object.has("dividends")) market.dividends = per_asset(object.at("dividends"));
  market.correlation = read_correlation(object, dim);
  return market;
}

inline void read_pricing(const JsonValue& file, ProblemDescription& description) {
  Pricing& pricing = description.pricing.emplace(Pricing{read_market(file.at("market")), {}});
  const JsonValue option = file.at("option");
  option.allow_keys({"payoff", "maturity", "exercise", "range"});
  description.initial = PartReader(description.dim()).function(option.at("payoff"));
  description.domain.horizon = option.at("maturity").number();
  pricing.option.range = option.number_or("range", pricing.option.range);
  if (option.has("exercise") && option.at("exercise").choice({"european", "american"}) == 1) {
    pricing.option.exercise = Exercise::american;
  }
}

inline ProblemDescription read_description(const JsonValue& file) {
  constexpr Index most_constraints = 16;
  file.allow_keys({"equation", "initial", "horizon", "region", "market", "option", "constraints", "constants", "define",
                   "family", "solver", "training"});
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
  if (!file.has("constraints")) return description;
  const JsonValue list = file.at("constraints");
  list.expect(list.size() <= most_constraints, "at most ", most_constraints, " long");
  description.constraints = list.map(
      [read = PartReader(description.dim())](const JsonValue& entry) { return read(entry, constraint_kinds()); });
  return description;
}

}  // namespace heap::detail
