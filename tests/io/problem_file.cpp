#include <heap/finance/payoffs.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/pde/setting.hpp>

#include <support/catch.hpp>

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

detail::Setting setting_in(const Problem& problem) { return detail::setting_of(problem); }

std::map<std::string, double> coefficients_in(const Problem& problem) {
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
      {R"({"initial": {"name": "basket_put", "strike": 9, "weights": [4, 1]}})", 1.75},
      {R"({"initial": {"name": "max_put", "strike": 7}})", 0.75},
      {R"({"initial": {"name": "min_call", "strike": 0.125}})", 0.125},
      {R"({"initial": {"name": "min_put", "strike": 1}})", 0.75},
      {R"({"initial": {"name": "spread_call", "strike": -7}})", 1},
      {R"({"initial": {"name": "gaussian", "mean": [0, 6], "variance": 0.5, "amplitude": 3}})", 3 * std::exp(-0.125)},
      {R"({"initial": {"name": "sum", "terms": [{"name": "min_asset", "k": 4},
          {"name": "quadratic", "constant": 2, "linear": 2, "square": [16, 0]}]}})",
       1 + 2 + 13 + 1},
      {R"j({"initial": "k * w[1] + bump", "constants": {"k": 2, "w": [1, 4]}, "define": {"bump": "max(x) + t"}})j",
       14.25},
      {R"({"initial": {"name": "sum", "terms": ["x[0]", {"name": "min_asset", "k": 4}]}})", 1.25},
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
  CHECK((named["equation.drift"] == 0.1 && named["equation.default_risk"] == 1));
  CHECK((named["theta_floor.rate"] == 0.1 && named["theta_floor.curvature"] == 10 && named["rate_max.limit"] == 5));
  CHECK((named["region.lower"] == 4 && named["region.upper"] == 4));
}

TEST_CASE("each constraint of a problem file is the library's one") {
  const auto plane = [](Point x, double t) { return x[0] + x[1] + 10 * t; };
  const auto [text, expected] = GENERATE_COPY(table<std::string, Constraint>({
      {R"("name": "rate_min", "limit": 2, "on": [{"axis": 1, "upper": 1.5}])",
       rate_at_least(2).on(1, {-HUGE_VAL, 1.5})},
      {R"("name": "rate_equal", "limit": 2)", rate_equal_to(2)},
      {R"("name": "at_most", "limit": {"name": "min_asset", "k": 3})", at_most(min_asset(3))},
      {R"("name": "at_least", "limit": 1, "form": [{"axes": []}, {"weight": -2, "axes": [0, 1]}])",
       at_least(identity() - 2 * derivative(0, 1), 1)},
      {R"("name": "equal_to", "limit": 1, "per_time": 2)", equal_to([](Point, double t) { return 1 + 2 * t; })},
      {R"("name": "at_least", "limit": "x[0] + x[1] + 4 * t", "per_time": 6)", at_least(plane)},
      {R"("name": "dirichlet", "value": "sum(x) + 10 * t")", dirichlet(plane)},
      {R"j("name": "conserved", "weight": "2 * min(x)")j", conserved(integral(min_asset(2)))},
      {R"("name": "increasing", "axis": 1)", increasing(1)},
      {R"("name": "decreasing", "axis": 0)", decreasing(0)},
      {R"("name": "integral_min", "limit": 3)", at_least(integral(), 3)},
      {R"("name": "integral_max", "limit": 3)", at_most(integral(), 3)},
      {R"("name": "integral_equal", "limit": 3, "weight": {"name": "min_asset", "k": 2})",
       equal_to(integral(min_asset(2)), 3)},
      {R"("name": "conserved")", conserved(integral())},
      {R"("name": "dirichlet", "value": {"name": "quadratic", "linear": 1}, "per_time": 10)", dirichlet(plane)},
      {R"("name": "neumann", "value": 4, "faces": [{"axis": 0}, {"axis": 1, "side": "upper"}])",
       neumann(4).on_faces(0).on_face(1, Side::upper)},
  }));
  CAPTURE(text);
  const auto read = setting_in(patched(R"({"constraints": [{)" + text + "}]}").problem()).constraints.at(0);
  const auto stated =
      setting_in(Problem{BlackScholes{2}, max_call(3), {0.5, {1, 2}}}.subject_to(expected)).constraints.at(0);
  const std::vector<double> x{1.25, 1.75};
  CHECK(read.signature() == stated.signature());
  detail::PointSet point(2, 1);
  point.set(0, x);
  CHECK(read.bound_at(point, 0.25) == stated.bound_at(point, 0.25));
  CHECK((read.weight() != nullptr ? (*read.weight())(x) : 1) ==
        (stated.weight() != nullptr ? (*stated.weight())(x) : 1));
}

TEST_CASE("a region may have an interval for each axis") {
  const detail::Setting setting = setting_in(patched(R"({"region": [[1, 2], [30, 30]]})").problem());
  CHECK((setting.region[0] == Interval{1, 2} && setting.region[1] == Interval{30, 30}));
}

TEST_CASE("a market and an option state a pricing problem") {
  const std::string text = R"({  // a comment
      "market": {"spots": [100, 50, 10], "volatilities": [0.2, 0.3, 0.4], "dividends": 0.01, "rate": 0.05,
                 "correlation": [[1, 0.5, -0.25], [0.5, 1, 0], [-0.25, 0, 1]]},
      "option": {"payoff": {"name": "max_call", "strike": 90}, "maturity": 2, "exercise": "american", "range": 0.5},
      "family": {"option.payoff.strike": [80, 100], "market.rate": [0, 0.1], "option.maturity": [1, 2]}})";
  const ProblemFile file(text);
  auto named = coefficients_in(file.problem());
  CHECK((named["equation.rate"] == 0.05 && named["equation.volatilities[1]"] == 0.3 && named["horizon"] == 2));
  CHECK((named["equation.dividends[2]"] == 0.01 && named["region[1].lower"] == 25 && named["region[2].upper"] == 15));
  CHECK(std::abs(named["equation.correlation[2][0]"] + 0.25) < 1e-12);
  CHECK(setting_in(file.problem()).constraint_names() == std::vector<std::string>{"obstacle"});

  CHECK(file.family().ranges().size() == 3);
  const Problem member = file.family()({0.1, 2, 80});
  CHECK(setting_in(member).initial(std::vector{100.0, 1.0, 1.0}) == 20);
  CHECK(coefficients_in(member)["equation.rate"] == 0.1);

  const auto [from, to, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"[0.5, 1, 0], [-0.25, 0, 1]", "[0.5, 1, 0.9], [-0.25, 0.9, 1]",
       "market: correlation is not positive semi-definite"},
      {"[0.5, 1, 0]", "[0.4, 1, 0]", "not symmetric"},
      {"[0.5, 1, 0]", "[0.5, 1]", "market.correlation[1] must be a list of 3 numbers"},
      {"0.3, 0.4]", "0.3]", "market.volatilities must be a list of 3"},
      {"[100,", "[-100,", "spots must be positive"},
      {"\"spots\"", "\"spot\"", "the valid keys are spots, volatilities, dividends, correlation, rate"},
      {"american", "bermudan", "one of european, american"},
      {"\"maturity\": 2", "\"maturity\": -1", "maturity must be finite and not negative"},
      {"\"family\"", "\"horizon\"", "horizon does not go with market"},
  }));
  CHECK_THROWS_WITH(ProblemFile(std::string(text).replace(text.find(from), from.size(), to)), mentions(cause));
}

TEST_CASE("a family's member carries its numbers to everything that depends on them") {
  const ProblemFile file = patched(R"({"equation": {"name": "reaction_diffusion", "dim": 1, "kappa": 0.6},
      "initial": {"name": "sine_wave"}, "constraints": [{"name": "rate_max", "limit": 1}],
      "family": {"equation.kappa": [0.5, 1.5], "constraints[0].limit": [1, 2]}})");
  const std::vector<Range> ranges = file.family().ranges();
  REQUIRE(ranges.size() == 2);
  CHECK((ranges[1].name == "equation.kappa" && ranges[1].lower == 0.5 && ranges[1].upper == 1.5));
  const Problem member = file.family()({2, 1.25});
  CHECK(setting_in(member).initial(std::vector{0.0}) == 2.25);
  CHECK(coefficients_in(member)["rate_max.limit"] == 2);
}

TEST_CASE("a family may vary the numbers of an equation that is a formula") {
  const ProblemFile file =
      patched(R"({"equation": {"dim": 2, "sigma": 0.5, "drift": "-k * x[i]", "rhs": "diffusion + drift"},
      "initial": "k * x[0] + c", "constants": {"k": 1, "c": 2},
      "family": {"constants.k": [1, 3], "equation.sigma": [0.5, 1]}})");
  const Problem member = file.family()({3, 0.75});
  CHECK(member.initial()(std::vector{2.0, 0.0}) == 8);
  CHECK((coefficients_in(member)["equation.constants.k"] == 3 && coefficients_in(member)["equation.sigma"] == 0.75));
  CHECK(member.equation().name() == file.problem().equation().name());
}

TEST_CASE("t is calendar time in a payoff, which an American option pays at any time") {
  const Problem put = ProblemFile(R"j({"market": {"spots": [100], "volatilities": 0.2, "rate": 0.05},
      "option": {"payoff": "max(100 + 10 * t - x[0], 0)", "maturity": 2, "exercise": "american"}})j")
                          .problem();
  CHECK(put.initial()(std::vector{90.0}) == 30);
  CHECK(setting_in(put).constraints.at(0).field(std::vector{90.0}, 1.5) == 15);
}

TEST_CASE("a file's unset drift follows its rate") {
  CHECK(coefficients_in(patched(R"({"equation": {"name": "black_scholes", "dim": 2, "rate": 0.05}})")
                            .problem())["equation.drift"] == 0.05);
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
      {R"({"horizon": -1})", "horizon must be finite and not negative"},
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
      {R"({"region": [[1, 2]]})", "region has 1 intervals, but the problem has 2"},
      {R"({"region": [1, 2, 3]})", "a pair for each axis"},
      {R"({"initial": {"name": "sum", "terms": []}})", "initial.terms must be a list of 1 to 16"},
      {R"({"constraints": [{"name": "increasing", "axis": 2}]})",
       "constraints[0].axis must be a whole number from 0 to 1"},
      {R"({"constraints": [{"name": "at_most", "limit": true}]})", "a number, a formula in quotes, or an object"},
      {R"({"constraints": [{"name": "obstacle", "on": [{"axis": 0, "lower": 2, "upper": 1}]}]})",
       "constraints[0]: the interval"},
      {R"({"constraints": [{"name": "dirichlet", "value": 0, "on": []}]})",
       "the valid keys are name, value, per_time, faces"},
      {R"({"region": [-1, 1]})", "region must be positive"},
      {R"({"constraints": {"name": "obstacle"}})", "constraints must be an array"},
      {R"({"constraints": [{"name": "obstacle"}, {"name": "rate_max"}]})", "constraints[1].limit is missing"},
      {R"({"equation": {"name": "heat", "dim": 2}, "constraints": [{"name": "theta_floor"}]})", "needs a rate"},
      {R"({"initial": "x[0]^2"})", "initial, at character 5: `^` is not a power"},
      {R"({"initial": 1})", "initial must be a formula in quotes"},
      {R"({"constraints": [{"name": "at_most", "limit": "x[2]"}]})",
       "constraints[0].limit, at character 3: the index is 2"},
      {R"({"constraints": [{"name": "conserved", "weight": "t"}]})", "the weight cannot depend on t"},
      {R"({"equation": {"dim": 2, "sigma": 1}})", "equation needs a name, or else its formula as rhs"},
      {R"({"equation": {"dim": 2, "rhs": "u"}})", "equation.sigma is missing"},
      {R"({"equation": {"dim": 2, "sigma": [1], "rhs": "u"}})", "equation.sigma must be a list of 2"},
      {R"({"equation": {"dim": 2, "sigma": "u", "rhs": "u"}})",
       "equation.sigma, at character 1: unknown name `u`, which only rhs has"},
      {R"({"equation": {"dim": 2, "sigma": 1, "rhs": "u + f"}, "define": {"f": "x[i]"}})",
       "define.f, at character 3: unknown name `i`"},
      {R"({"constants": {"a": "1 + 1"}})", "a formula belongs under define"},
      {R"({"constants": {"a": [[1], 2]}})", "constants.a[1] must be an array"},
      {R"({"define": {"a": 2}})", "a number belongs under constants"},
      {R"({"solver": {"method": "newton"}})", "solver.method must be one of gram, apdhg"},
      {R"({"solver": {"time_steps": -1}})", "solver.time_steps"},
  }));
  CHECK_THROWS_WITH(patched(patch), mentions(cause));
}

TEST_CASE("a bad family stops training but not solving") {
  const auto [patch, cause] = GENERATE(table<std::string, std::string>({
      {R"({"family": {"initial.k": [1, 2]}})", "initial.strike, initial.weights, horizon"},
      {R"({"family": {"equation.dim": [1, 2]}})", "unknown key"},
      {R"({"family": {"initial.strike": 1}})", "family.initial.strike must be [lower, upper]"},
      {R"({"family": {"horizon": [0, 2]}})", "family.horizon: horizon must be positive"},
      {R"({"family": {"initial.weights": [[1, 2], [2, 3, 4]]}})",
       "family.initial.weights[1] must be an array of the shape"},
      {R"({"constants": {"c": [1, 2]}, "family": {"constants.c": [0, 1]}})", "[lower array, upper array]"},
  }));
  const ProblemFile file = patched(patch);
  CHECK_THROWS_WITH(file.family(), mentions(cause));
}

TEST_CASE("each entry of an array in a family is a parameter") {
  const Family family =
      patched(R"json({"initial": "m[0][1] * x[0] + m[1][0] * x[1]", "constants": {"m": [[0, 1], [1, 0]]},
      "family": {"constants.m": [[[0, 1], [2, 0]], [[0, 3], [5, 0]]]}})json")
          .family();
  REQUIRE(family.ranges().size() == 4);
  CHECK(family.ranges()[2].name == "constants.m[1][0]");
  CHECK(family.ranges()[2].upper == 5);
  CHECK(setting_in(family({0, 2, 3, 0})).initial(std::vector{10.0, 100.0}) == 320);
}
