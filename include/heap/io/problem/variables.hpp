#pragma once

#include <heap/io/problem/reader.hpp>
#include <heap/learn/family.hpp>

#include <functional>
#include <string>
#include <variant>
#include <vector>

/// The numbers of a problem file that a family may vary, and the family that its ranges span.
namespace heap::detail {

/// A number or an array under one key, such as "initial.strike". It refers to its description.
struct Variable {
  FormulaConstant value;  // an array has the shape that its ranges must have
  std::function<void(const FormulaConstant&)> set;
  bool takes_number = true;  // for all of its entries
};

using Variables = std::vector<std::pair<std::string, Variable>>;

inline PerAxis per_axis_of(const FormulaConstant& value) {
  const auto* number = std::get_if<double>(&value.value);
  return number != nullptr ? PerAxis(*number) : PerAxis(std::get<std::vector<double>>(value.value));
}

inline Variable number_variable(auto& field, double value) {
  return {value, [&field](const FormulaConstant& given) { field = std::get<double>(given.value); }};
}

inline Variable axes_variable(PerAxis& field, int dim) {
  const std::vector<double>& numbers = Access::data(field);
  return {std::ssize(numbers) == dim ? numbers : std::vector(dim, numbers.empty() ? 0 : numbers[0]),
          [&field](const FormulaConstant& given) { field = per_axis_of(given); }};
}

/// A field that the file leaves to its default has no value here, but NaN.
inline void add_fields(Variables& all, const std::string& prefix, const auto& kinds, Part& part, int dim) {
  if (part.formula) return;
  for (const auto* fields : {&kinds[part.kind].required, &kinds[part.kind].optional}) {
    for (const std::string_view name : *fields) {
      const std::string field(name);
      if (!may_be_real(type_of_field(field)) || part.function(field)) continue;
      const auto set = [&part, field](const FormulaConstant& given) {
        part.lists.erase(field);
        if (const auto* number = std::get_if<double>(&given.value)) return void(part.numbers[field] = *number);
        part.lists[field] = std::get<std::vector<double>>(given.value);
      };
      const double unset = std::nan("");
      const bool is_list = type_of_field(field) == FieldType::per_axis;
      all.push_back({concat(prefix, '.', field),
                     {is_list ? FormulaConstant(part.per_axis(field, dim, unset)) : part.get(field, unset), set}});
    }
  }
}

inline Variables variables_of(ProblemDescription& problem) {
  Variables all;
  const int dim = problem.dim();
  if (problem.pricing) {
    Market& market = problem.pricing->market;
    all = {{"market.rate", number_variable(market.rate, market.rate)},
           {"market.volatilities", axes_variable(market.volatilities, dim)},
           {"market.dividends", axes_variable(market.dividends, dim)},
           {"market.correlation", number_variable(market.correlation, std::nan(""))}};
  } else if (problem.formulas) {
    for (const auto& [key, field] : {std::pair("equation.sigma", &problem.formulas->sigma),
                                     std::pair("equation.drift", &problem.formulas->drift)}) {
      if (auto* numbers = std::get_if<PerAxis>(&field->value)) all.emplace_back(key, axes_variable(*numbers, dim));
    }
    all.emplace_back("equation.correlation", number_variable(problem.formulas->correlation, std::nan("")));
  } else {
    add_fields(all, "equation", equation_kinds(), problem.equation, dim);
  }
  add_fields(all, problem.pricing ? "option.payoff" : "initial", function_kinds(), problem.initial, dim);
  for (std::size_t i = 0; i < problem.constraints.size(); ++i)
    add_fields(all, concat("constraints[", i, ']'), constraint_kinds(), problem.constraints[i], dim);
  for (auto& entry : problem.definitions.constants) {
    FormulaConstant& constant = entry.second;
    all.push_back({"constants." + entry.first,
                   {constant, [&constant](const FormulaConstant& given) { constant = given; },
                    std::holds_alternative<double>(constant.value)}});
  }
  all.emplace_back(problem.pricing ? "option.maturity" : "horizon",
                   number_variable(problem.domain.horizon, problem.domain.horizon));
  return all;
}

/// Each number of a constant, by its indices.
inline std::vector<Coefficient> entries_of(const FormulaConstant& constant) {
  std::vector<Coefficient> entries;
  for_each_number(constant, [&](const std::string& indices, double number) { entries.push_back({indices, number}); });
  return entries;
}

/// Takes the next numbers in the place of a constant's.
inline void refill(FormulaConstant& constant, const double*& next) {
  if (auto* number = std::get_if<double>(&constant.value)) *number = *next++;
  const auto refill_row = [&](std::vector<double>& row) {
    for (double& number : row) number = *next++;
  };
  if (auto* vector = std::get_if<std::vector<double>>(&constant.value)) refill_row(*vector);
  if (auto* matrix = std::get_if<Matrix>(&constant.value)) std::ranges::for_each(*matrix, refill_row);
}

/// The two ends of a variable's range.
inline std::vector<FormulaConstant> read_ends(const JsonValue& range, const Variable& variable) {
  const bool has_arrays = range.json().is_array() && range.size() == 2 && range[0].json().is_array();
  if (std::holds_alternative<double>(variable.value.value) || (variable.takes_number && !has_arrays)) {
    const Interval ends = read_interval(range);
    return {ends.lower, ends.upper};
  }
  range.expect(has_arrays, "[lower array, upper array]");
  std::vector<FormulaConstant> ends{read_constant(range[0]), read_constant(range[1])};
  const std::vector<Coefficient> places = entries_of(variable.value);
  for (const int end : {0, 1}) {
    range[end].expect(std::ranges::equal(entries_of(ends[end]), places, {}, &Coefficient::name, &Coefficient::name),
                      "an array of the shape that the problem has there, with ", places.size(), " numbers");
  }
  return ends;
}

/// `given` is the file's "family". Each entry of an array is a parameter of its own.
inline Family read_family(const JsonValue& given, const ProblemDescription& problem) {
  constexpr std::size_t most_parameters = 4096;
  ProblemDescription scratch = problem;
  const Variables variables = variables_of(scratch);
  std::vector<std::string_view> keys;
  for (const auto& entry : variables) keys.emplace_back(entry.first);
  given.allow_keys(keys);

  std::vector<Range> ranges;
  std::vector<std::pair<std::size_t, FormulaConstant>> shapes;  // of the variables that vary, by their places
  for (const std::string& key : given.keys()) {
    const std::size_t place = std::ranges::find(keys, key) - keys.begin();
    const std::vector<FormulaConstant> ends = read_ends(given.at(key), variables[place].second);
    const std::vector<Coefficient> lower = entries_of(ends[0]);
    const std::vector<Coefficient> upper = entries_of(ends[1]);
    for (std::size_t k = 0; k < lower.size(); ++k)
      ranges.push_back({key + lower[k].name, lower[k].value, upper[k].value});
    require(ranges.size() <= most_parameters, "family has more than the limit of ", most_parameters, " numbers");
    shapes.emplace_back(place, ends[0]);
    for (const FormulaConstant& end : ends) {
      naming("family." + key, [&] {
        ProblemDescription member = problem;
        variables_of(member)[place].second.set(end);
        require_positive(member.build().horizon(), "horizon");
      });
    }
  }
  return {std::move(ranges), [shapes, problem](Parameters values) {
            ProblemDescription member = problem;
            const Variables own = variables_of(member);
            const double* next = values.data();
            for (auto [place, value] : shapes) {
              refill(value, next);
              own[place].second.set(value);
            }
            return member.build();
          }};
}

}  // namespace heap::detail
