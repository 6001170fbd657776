#pragma once

#include <heap/finance/payoffs.hpp>
#include <heap/io/problem/part.hpp>
#include <heap/pde/formula_function.hpp>
#include <heap/pde/models/initial.hpp>

#include <cmath>
#include <vector>

/// The functions of x that a file can name: as an initial condition, a payoff, a bound or a weight.
namespace heap::detail {

inline Function make_function(const Part& part, const PartContext& context);

template <Function (*Payoff)(double)>
Function struck(const Part& given, const PartContext& /*context*/) {
  return Payoff(given.numbers.at("strike"));
}

template <Function (*Payoff)(double, std::vector<double>)>
Function weighted(const Part& given, const PartContext& context) {
  return Payoff(given.numbers.at("strike"), given.per_axis("weights", context.dim, 1.0 / context.dim));
}

template <Function (*Payoff)(double, std::vector<double>)>
Function extreme(const Part& given, const PartContext& context) {
  return Payoff(given.numbers.at("strike"), given.per_axis("weights", context.dim, 1));
}

inline Function digital_of(const Part& given, const PartContext& context) {
  require(given.function("when") != nullptr, "a digital's when must be a formula in quotes");
  return digital(make_function(*given.function("when"), context), given.get("cash", 1));
}

inline Function quadratic_of(const Part& given, const PartContext& context) {
  return [constant = given.get("constant", 0), linear = given.per_axis("linear", context.dim, 0),
          squares = given.per_axis("square", context.dim, 0)](const Symbols& x) {
    Symbol value = constant;
    for (int i = 0; i < x.size(); ++i) value += (linear[i] + squares[i] * x[i]) * x[i];
    return value;
  };
}

inline Function gaussian_of(const Part& given, const PartContext& context) {
  const std::vector<double> variances = given.per_axis("variance", context.dim, 1);
  for (const double variance : variances) require_positive(variance, "variance");
  return [amplitude = given.get("amplitude", 1), means = given.per_axis("mean", context.dim, 0),
          variances](const Symbols& x) {
    Symbol exponent = 0;
    for (int i = 0; i < x.size(); ++i) exponent -= square(x[i] - means[i]) * (0.5 / variances[i]);
    return amplitude * exp(exponent);
  };
}

inline Function sum_of(const Part& given, const PartContext& context) {
  std::vector<Function> terms;
  for (const Part& term : given.functions) terms.push_back(make_function(term, context));
  return Access::make<Function>(FunctionData::recorded([terms](const Symbols& x, const Symbol& t) {
    Symbol value = 0;
    for (const Function& term : terms) value += Access::data(term)(x, t);
    return value;
  }));
}

inline const auto& function_kinds() {
  using Given = const Part&;
  using Context = const PartContext&;
  static const std::vector<PartKind<Function(Given, Context)>> kinds{
      {"sine_product",
       {"amplitude"},
       {"axes"},
       [](Given given, Context) {
         return sine_product(given.numbers.at("amplitude"), static_cast<int>(given.get("axes", 0)));
       }},
      {"logistic",
       {"k"},
       {},
       [](Given given, Context context) { return logistic(given.numbers.at("k") * context.horizon); }},
      {"sine_wave",
       {},
       {"amplitude", "offset"},
       [](Given given, Context context) {
         return sine_wave(given.get("offset", 1 + context.kappa), given.get("amplitude", 1));
       }},
      {"quadratic", {}, {"constant", "linear", "square"}, quadratic_of},
      {"gaussian", {}, {"amplitude", "mean", "variance"}, gaussian_of},
      {"sum", {"terms"}, {}, sum_of},
      {"min_asset", {"k"}, {}, [](Given given, Context) { return min_asset(given.numbers.at("k")); }},
      {"basket_call", {"strike"}, {"weights"}, weighted<basket_call>},
      {"basket_put", {"strike"}, {"weights"}, weighted<basket_put>},
      {"max_call", {"strike"}, {"weights"}, extreme<max_call>},
      {"max_put", {"strike"}, {"weights"}, extreme<max_put>},
      {"min_call", {"strike"}, {"weights"}, extreme<min_call>},
      {"min_put", {"strike"}, {"weights"}, extreme<min_put>},
      {"geometric_call", {"strike"}, {}, struck<geometric_call>},
      {"geometric_put", {"strike"}, {}, struck<geometric_put>},
      {"product_put", {"strike"}, {}, struck<product_put>},
      {"digital", {"when"}, {"cash"}, digital_of},
      {"spread_call", {"strike"}, {}, struck<spread_call>}};
  return kinds;
}

inline Function make_function(const Part& part, const PartContext& context) {
  if (part.formula) return Access::make<Function>(function_of_formula(*part.formula, context.vocabulary));
  return function_kinds()[part.kind].make(part, context);
}

}  // namespace heap::detail
