#include <heap/io/problem_file.hpp>

#include "support/catch.hpp"

using namespace heap;
using heap::test::mentions;

namespace {

/// A valid file with some of its keys replaced, or removed by `null`.
ProblemFile patched(const std::string& patch) {
  auto json = detail::Json::parse(R"({"equation": {"name": "black_scholes", "dim": 2}, "horizon": 0.5,
                                      "initial": {"name": "max_call", "strike": 3}, "region": [1, 2]})");
  const auto changes = detail::Json::parse(patch);
  json.update(changes);
  for (const auto& item : changes.items()) {
    if (item.value().is_null()) json.erase(item.key());
  }
  return ProblemFile(json.dump());
}

detail::Setting setting_in(const AnyProblem& problem) {
  return std::visit([](const auto& typed) { return detail::Access::data(typed); }, problem);
}

std::map<std::string, double> coefficients_in(const AnyProblem& problem) {
  std::map<std::string, double> named;
  for (const auto& [name, value] : setting_in(problem).coefficients()) named[name] = value;
  return named;
}

}  // namespace

TEST_CASE("each initial condition of a problem file means its formula") {
  const double pi = std::numbers::pi;
  const auto [patch, expected] = GENERATE_COPY(table<std::string, double>({
      {R"({"initial": {"name": "sine_product", "amplitude": 2}})", 2 * std::sin(0.25 * pi) * std::sin(6.25 * pi)},
      {R"({"initial": {"name": "sine_product", "amplitude": 2, "axes": 1}})", 2 * std::sin(0.25 * pi)},
      {R"({"initial": {"name": "logistic", "k": 3}})", 1 / (1 + std::exp(-1.5 - 3.25))},
      {R"({"initial": {"name": "sine_wave"}, "equation": {"name": "reaction_diffusion", "dim": 2, "kappa": 0.3}})",
       1.3 + std::sin(6.5 / std::sqrt(2))},
      {R"({"initial": {"name": "min_asset", "k": 3}})", 0.75},
      {R"({"initial": {"name": "max_call", "strike": 3}})", 3.25},
      {R"({"initial": {"name": "basket_call", "strike": 3}})", 0.25},
      {R"({"initial": {"name": "geometric_call", "strike": 1}})", 0.25},
      {R"({"initial": {"name": "geometric_put", "strike": 3}})", 1.75},
      {R"({"initial": {"name": "product_put", "strike": 3}})", 1.4375},
  }));
  CAPTURE(patch);
  CHECK(std::abs(setting_in(patched(patch).problem()).initial(std::vector{0.25, 6.25}) - expected) < 1e-14);
}

TEST_CASE("equations and constraints take their documented defaults") {
  auto named = coefficients_in(patched(R"({"equation": {"name": "burgers", "dim": 7, "speed": 1}})").problem());
  CHECK((named["equation.sigma"] == 7 && named["equation.speed"] == 1));
  named = coefficients_in(patched("{}").problem());
  CHECK(
      (named["equation.drift"] == 0.02 && named["equation.volatility"] == 0.2 && named["equation.default_risk"] == 0));
  named =
      coefficients_in(patched(R"({"equation": {"name": "black_scholes", "dim": 2, "rate": 0.1, "default_risk": true},
      "region": 4, "constraints": [{"name": "theta_floor", "curvature": 10}, {"name": "rate_max", "limit": 5}]})")
                          .problem());
  CHECK((named["equation.drift"] == 0.02 && named["equation.default_risk"] == 1));
  CHECK((named["theta_floor.rate"] == 0.1 && named["theta_floor.curvature"] == 10 && named["rate_max.limit"] == 5));
  CHECK((named["region.lower"] == 4 && named["region.upper"] == 4));
}

TEST_CASE("a family's member carries its numbers to everything that depends on them") {
  const ProblemFile file = patched(R"({"equation": {"name": "reaction_diffusion", "dim": 1, "kappa": 0.6},
      "initial": {"name": "sine_wave"}, "constraints": [{"name": "rate_max", "limit": 1}],
      "family": {"equation.kappa": [0.5, 1.5], "constraints[0].limit": [1, 2]}})");
  const std::vector<Range> ranges = file.family();
  REQUIRE(ranges.size() == 2);
  CHECK((ranges[1].name == "equation.kappa" && ranges[1].lower == 0.5 && ranges[1].upper == 1.5));
  const AnyProblem member = file.description().with(ranges[0].name, 2).with(ranges[1].name, 1.25).build();
  CHECK(setting_in(member).initial(std::vector{0.0}) == 2.25);
  CHECK(coefficients_in(member)["rate_max.limit"] == 2);
}

TEST_CASE("optional settings reach the options") {
  const ProblemFile file = patched(R"({"training": {"width": 9, "preconditioned": false, "dropout": 0.5},
      "solver": {"method": "apdhg", "iterations": 3, "accuracy": "high", "widths": [5, 6]}})");
  const SolveOptions& solver = file.solve_options();
  CHECK((solver.method == Method::apdhg && solver.iterations == 3 && solver.accuracy == Accuracy::high));
  CHECK(solver.ansatz.widths == std::vector{5, 6});
  const TrainOptions training = file.train_options({.batch = 3});
  CHECK((training.form.width == 9 && !training.form.preconditioned && training.dropout == 0.5 && training.batch == 3));
}

TEST_CASE("a bad problem file names the key") {
  const auto [patch, cause] = GENERATE(table<std::string, std::string>({
      {R"({"horizon": null})", "the key horizon is missing"},
      {R"({"horizon": 0})", "horizon must be positive"},
      {R"({"horizon": "1"})", "horizon must be a number, got \"1\""},
      {R"({"constraint": []})", "unknown key \"constraint\"; the valid keys are equation, initial"},
      {R"({"equation": "heat"})", "equation must be an object"},
      {R"({"equation": {"name": "wave", "dim": 2}})", "one of heat, burgers, reaction_diffusion, black_scholes"},
      {R"({"equation": {"name": "heat", "dim": 0}})", "equation.dim must be a whole number from 1 to 4096"},
      {R"({"equation": {"name": "heat", "dim": 2, "nu": 1}})",
       "in equation; the valid keys are name, dim, diffusivity"},
      {R"({"equation": {"name": "black_scholes", "dim": 2, "default_risk": 1}})", "true or false"},
      {R"({"equation": {"name": "black_scholes", "dim": 2, "correlation": 2}})", "correlation"},
      {R"({"initial": {"name": "max_call"}})", "initial.strike is missing"},
      {R"({"initial": {"name": "sine_product", "amplitude": 1, "axes": 3}})", "initial.axes must be"},
      {R"({"region": [2, 1]})", "region must be [lower, upper]"},
      {R"({"region": [-1, 1]})", "region must be positive"},
      {R"({"constraints": {"name": "obstacle"}})", "constraints must be an array"},
      {R"({"constraints": [{"name": "obstacle"}, {"name": "rate_max"}]})", "constraints[1].limit is missing"},
      {R"({"equation": {"name": "heat", "dim": 2}, "constraints": [{"name": "theta_floor"}]})", "needs a rate"},
      {R"({"solver": {"method": "newton"}})", "solver.method must be one of gram, apdhg"},
      {R"({"solver": {"time_steps": -1}})", "solver.time_steps"},
  }));
  CHECK_THROWS_WITH(patched(patch), mentions(cause));
}

TEST_CASE("a bad family stops training but not solving") {
  const auto [patch, cause] = GENERATE(table<std::string, std::string>({
      {R"({"family": {"initial.k": [1, 2]}})", "initial.strike, horizon"},
      {R"({"family": {"equation.dim": [1, 2]}})", "unknown key"},
      {R"({"family": {"initial.strike": 1}})", "family.initial.strike must be [lower, upper]"},
      {R"({"family": {"horizon": [0, 2]}})", "family.horizon: horizon must be positive"},
  }));
  const ProblemFile file = patched(patch);
  CHECK_THROWS_WITH(file.family(), mentions(cause));
}
