#pragma once

#include <heap/io/problem/any_problem.hpp>
#include <heap/io/problem/constraints.hpp>
#include <heap/io/problem/equations.hpp>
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
  Option option;  // its payoff and maturity are the description's initial condition and horizon
};

/// What a problem file says, and the problem that it means.
struct ProblemDescription {
  Part equation;
  std::optional<Pricing> pricing;
  Part initial;
  std::vector<Part> constraints;
  Domain domain;

  int dim() const { return static_cast<int>(pricing ? pricing->market.spots.size() : equation.numbers.at("dim")); }

  AnyProblem build() const {
    PartContext context{dim(), domain.horizon, equation.get("kappa", 0)};
    const auto constrained = [&](auto problem) -> AnyProblem {
      for (std::size_t i = 0; i < constraints.size(); ++i) {
        try {
          problem = problem.subject_to(make_constraint(constraints[i], context));
        } catch (const InputError& error) {
          reject("constraints[", i, "]: ", error.what());
        }
      }
      return problem;
    };
    const Function start = make_function(initial, context);
    if (pricing) {
      Option option = pricing->option;
      option.payoff = start;
      option.maturity = domain.horizon;
      context.rate = pricing->market.rate;
      return constrained(pricing_problem(pricing->market, option));
    }
    const AnyEquation any = equation_kinds()[equation.kind].make(dim(), equation);
    if (const auto* market = std::get_if<BlackScholes>(&any)) context.rate = market->rate;
    return std::visit([&](const auto& typed) { return constrained(Problem{typed, start, domain}); }, any);
  }

  /// Calls visit(key, set) for each number that a family may vary, such as "initial.strike".
  template <class Visit>
  void for_each_variable(const Visit& visit) {
    const auto offer = [&](const std::string& prefix, const auto& kinds, Part& part) {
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
    } else {
      offer("equation", equation_kinds(), equation);
    }
    offer(pricing ? "option.payoff" : "initial", function_kinds(), initial);
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      offer(concat("constraints[", i, ']'), constraint_kinds(), constraints[i]);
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
