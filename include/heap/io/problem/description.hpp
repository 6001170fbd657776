#pragma once

#include <heap/finance/option.hpp>
#include <heap/io/problem/equations.hpp>
#include <heap/io/problem/events.hpp>
#include <heap/pde/problem.hpp>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace heap {

namespace detail {

/// What a file with a market and an option says in place of an equation and a region.
struct Pricing {
  Market market;
  Option option;  // its payoff, maturity and events are in the description
};

/// What a problem file says, and the problem that it means.
struct ProblemDescription {
  Part equation;  // by name, unless there is one of the next two
  std::optional<FormulaEquation> formulas;
  std::optional<Pricing> pricing;
  Part initial;
  std::vector<Part> constraints;
  std::vector<EventPart> events;
  std::vector<EventPart> contract_events;  // of the option
  Domain domain;
  Definitions definitions;

  int dim() const {
    if (formulas) return formulas->dim;
    return static_cast<int>(pricing ? pricing->market.spots.size() : equation.numbers.at("dim"));
  }

  Problem build() const {
    PartContext context{dim(), domain.horizon, std::make_shared<const Vocabulary>(definitions),
                        equation.get("kappa", 0)};
    const auto constrained = [&](Problem problem) {
      for (std::size_t i = 0; i < constraints.size(); ++i) {
        try {
          problem = problem.subject_to(make_constraint(constraints[i], context));
        } catch (const InputError& error) {
          const std::string key = concat("constraints[", i, ']');
          if (std::string_view(error.what()).starts_with(key)) throw;  // a formula knows its key
          reject(key, ": ", error.what());
        }
      }
      for (const EventPart& event : events) problem = problem.with_event(make_event(event, context));
      return problem;
    };
    const Function start = make_function(initial, context);
    if (pricing) {
      Option option = pricing->option;
      option.payoff = start;
      option.maturity = domain.horizon;
      for (const EventPart& event : contract_events) option.events.push_back(make_event(event, context));
      if (pricing->market.rate_curve.empty()) context.rate = pricing->market.rate;
      return constrained(pricing_problem(pricing->market, option));
    }
    if (formulas) {
      FormulaEquation stated = *formulas;
      stated.definitions = definitions;
      return constrained({stated, start, domain});
    }
    const auto& kind = equation_kinds()[equation.kind];
    if (kind.name == BlackScholes::name) context.rate = equation.get("rate", BlackScholes{}.rate);
    return constrained({kind.make(dim(), equation), start, domain});
  }

  /// Calls visit(key, set) for each number that a family may vary, such as "initial.strike".
  template <class Visit>
  void for_each_variable(const Visit& visit) {
    const auto offer = [&](const std::string& prefix, const auto& kinds, Part& part) {
      if (part.formula) return;
      for (const auto* fields : {&kinds[part.kind].required, &kinds[part.kind].optional}) {
        for (const std::string_view name : *fields) {
          const std::string field(name);
          if (!may_be_real(type_of_field(field)) || part.lists.contains(field) || part.function(field)) continue;
          visit(concat(prefix, '.', field), [&](double value) { part.numbers[field] = value; });
        }
      }
    };
    if (pricing) {
      Market& market = pricing->market;
      visit("market.rate", [&](double value) { market.rate = value; });
      visit("market.volatilities", [&](double value) { market.volatilities = value; });
      visit("market.dividends", [&](double value) { market.dividends = value; });
      visit("market.correlation", [&](double value) { market.correlation = value; });
    } else if (formulas) {
      const auto offer_axes = [&](const char* key, AxisFormula& field) {
        if (std::holds_alternative<PerAxis>(field.value)) visit(key, [&](double value) { field = value; });
      };
      offer_axes("equation.sigma", formulas->sigma);
      offer_axes("equation.drift", formulas->drift);
      visit("equation.correlation", [&](double value) { formulas->correlation = value; });
    } else {
      offer("equation", equation_kinds(), equation);
    }
    offer(pricing ? "option.payoff" : "initial", function_kinds(), initial);
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      offer(concat("constraints[", i, ']'), constraint_kinds(), constraints[i]);
    }
    for (auto& entry : definitions.constants) {
      if (!std::holds_alternative<double>(entry.second.value)) continue;
      visit("constants." + entry.first, [&](double value) { entry.second = value; });
    }
    visit(pricing ? "option.maturity" : "horizon", [&](double value) { domain.horizon = value; });
  }

  ProblemDescription with(const std::string& key, double value) const {
    ProblemDescription member = *this;
    member.for_each_variable([&](const std::string& variable, const auto& set) {
      if (variable == key) set(value);
    });
    return member;
  }
};

}  // namespace detail
}  // namespace heap
