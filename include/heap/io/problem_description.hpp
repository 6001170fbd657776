#pragma once

#include <heap/pde/black_scholes.hpp>
#include <heap/pde/burgers.hpp>
#include <heap/pde/heat.hpp>
#include <heap/pde/problem.hpp>
#include <heap/pde/reaction_diffusion.hpp>

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// What a problem file can say, and the problem that it means. Nothing here knows JSON, so nvcc need not parse that.
namespace heap {

using AnyProblem = std::variant<Problem<Heat>, Problem<Burgers>, Problem<ReactionDiffusion>, Problem<BlackScholes>>;

namespace detail {

/// The numbers given for one equation, initial condition or constraint.
struct PartNumbers : std::map<std::string, double> {
  double get(const std::string& field, double fallback) const { return contains(field) ? at(field) : fallback; }
};

struct NamedPart {
  std::size_t kind = 0;  // its place in a table below
  PartNumbers numbers;
};

template <class Make>
struct PartKind {
  std::string_view name;
  std::vector<std::string_view> required;
  std::vector<std::string_view> optional;
  Make* make;
};

using AnyEquation = std::variant<Heat, Burgers, ReactionDiffusion, BlackScholes>;

/// What an initial condition or a constraint takes from the rest of the problem.
struct PartContext {
  AnyEquation equation;
  double horizon;
};

inline const auto& equation_kinds() {
  using Given = const PartNumbers&;
  static const std::vector<PartKind<AnyEquation(int, Given)>> kinds{
      {Heat::name,
       {"dim"},
       {"diffusivity"},
       [](int dim, Given given) -> AnyEquation {
         return Heat{dim, given.get("diffusivity", Heat{}.diffusivity)};
       }},
      {Burgers::name,
       {"dim"},
       {"sigma", "speed"},
       [](int dim, Given given) -> AnyEquation {
         return Burgers{dim, given.get("sigma", dim), given.get("speed", dim)};
       }},
      {ReactionDiffusion::name,
       {"dim", "kappa"},
       {},
       [](int dim, Given given) -> AnyEquation {
         return ReactionDiffusion{dim, given.at("kappa")};
       }},
      {BlackScholes::name,
       {"dim"},
       {"drift", "rate", "volatility", "correlation", "default_risk"},
       [](int dim, Given given) -> AnyEquation {
         const BlackScholes usual;
         return BlackScholes{dim,
                             given.get("drift", usual.mu),
                             given.get("rate", usual.rate),
                             given.get("volatility", usual.volatility),
                             given.get("correlation", usual.correlation),
                             given.get("default_risk", 0) != 0};
       }}};
  return kinds;
}

template <Function (*Payoff)(double)>
Function payoff_of(const PartNumbers& given, const PartContext& /*context*/) {
  return Payoff(given.at("strike"));
}

inline const auto& initial_kinds() {
  using Given = const PartNumbers&;
  using Context = const PartContext&;
  static const std::vector<PartKind<Function(Given, Context)>> kinds{
      {"sine_product",
       {"amplitude"},
       {"axes"},
       [](Given given, Context) {
         return sine_product(given.at("amplitude"), static_cast<int>(given.get("axes", 0)));
       }},
      {"logistic", {"k"}, {}, [](Given given, Context context) { return logistic(given.at("k") * context.horizon); }},
      {"sine_wave",
       {},
       {"amplitude", "offset"},
       [](Given given, Context context) {
         const auto* reaction = std::get_if<ReactionDiffusion>(&context.equation);
         return sine_wave(given.get("offset", 1 + (reaction != nullptr ? reaction->kappa : 0)),
                          given.get("amplitude", 1));
       }},
      {"min_asset", {"k"}, {}, [](Given given, Context) { return min_asset(given.at("k")); }},
      {"max_call", {"strike"}, {}, payoff_of<max_call>},
      {"basket_call", {"strike"}, {}, payoff_of<basket_call>},
      {"geometric_call", {"strike"}, {}, payoff_of<geometric_call>},
      {"geometric_put", {"strike"}, {}, payoff_of<geometric_put>},
      {"product_put", {"strike"}, {}, payoff_of<product_put>}};
  return kinds;
}

inline const auto& constraint_kinds() {
  using Given = const PartNumbers&;
  using Context = const PartContext&;
  static const std::vector<PartKind<Constraint(Given, Context)>> kinds{
      {"rate_max", {"limit"}, {}, [](Given given, Context) { return rate_at_most(given.at("limit")); }},
      {"rate_min", {"limit"}, {}, [](Given given, Context) { return rate_at_least(given.at("limit")); }},
      {"theta_floor",
       {},
       {"curvature", "rate"},
       [](Given given, Context context) {
         const auto* market = std::get_if<BlackScholes>(&context.equation);
         require(market != nullptr || given.contains("rate"), "theta_floor needs a rate, since this equation has none");
         return theta_floor(given.get("rate", market != nullptr ? market->rate : 0), given.get("curvature", 0));
       }},
      {"obstacle", {}, {}, [](Given, Context) { return obstacle(); }}};
  return kinds;
}

struct ProblemDescription {
  NamedPart equation;
  NamedPart initial;
  std::vector<NamedPart> constraints;
  Domain domain;

  int dim() const { return static_cast<int>(equation.numbers.at("dim")); }

  AnyProblem build() const {
    const PartContext context{equation_kinds()[equation.kind].make(dim(), equation.numbers), domain.horizon};
    const auto pose = [&](const auto& typed) -> AnyProblem {
      Problem problem{typed, initial_kinds()[initial.kind].make(initial.numbers, context), domain};
      for (const NamedPart& part : constraints) {
        problem = problem.subject_to(constraint_kinds()[part.kind].make(part.numbers, context));
      }
      return problem;
    };
    return std::visit(pose, context.equation);
  }

  /// Calls visit(key, set) for each number that a family may vary, such as "initial.strike".
  template <class Visit>
  void for_each_variable(const Visit& visit) {
    const auto offer = [&](const std::string& prefix, const auto& kinds, NamedPart& part) {
      for (const auto* fields : {&kinds[part.kind].required, &kinds[part.kind].optional}) {
        for (const std::string_view field : *fields) {
          if (field == "dim" || field == "axes" || field == "default_risk") continue;
          visit(concat(prefix, '.', field), [&](double value) { part.numbers[std::string(field)] = value; });
        }
      }
    };
    offer("equation", equation_kinds(), equation);
    offer("initial", initial_kinds(), initial);
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      offer(concat("constraints[", i, ']'), constraint_kinds(), constraints[i]);
    }
    visit(std::string("horizon"), [&](double value) { domain.horizon = value; });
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
