#pragma once

#include <heap/finance/option.hpp>
#include <heap/io/problem/equations.hpp>
#include <heap/io/problem/events.hpp>
#include <heap/pde/problem.hpp>

#include <optional>
#include <string>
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
};

}  // namespace detail
}  // namespace heap
