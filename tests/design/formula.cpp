#include <heap/ansatz/evaluator.hpp>
#include <heap/design/formula/formula_design.hpp>
#include <heap/design/pools.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <numbers>

namespace formula_design_test {

using heap::FormulaEquation;
using heap::Point;
using heap::Problem;
using heap::test::error_in_region;
using heap::test::mentions;

const heap::SolveOptions small{.points = 128, .ansatz = {.widths = {6}}};

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

/// The mean of (a − b)⁺, where log(a / b) has that deviation.
double black(double a, double b, double deviation) {
  const double z = std::log(a / b) / deviation;
  return a * normal_cdf(z + deviation / 2) - b * normal_cdf(z - deviation / 2);
}

TEST_CASE("the ansatz starts as the formula itself, whatever that is made of") {
  namespace hd = heap::detail;
  const char* text = GENERATE("0", "x[1]", "log(0.1 + dot(x, x)) + tanh(x[0] - 2 * x[2])", "sqrt(dot(x, x))",
                              "max(max(x) - 1, 0)", "max(x[0], x[1]) - min(x[0] * x[1], x[2], 1)",
                              "min(max(mean(x) - 0.9, 0), 0.2)", "sum(abs(x[i] - 1) for i in range(d))",
                              "x[0] if x[1] > 1 and not x[2] > 1.2 else 2", "1 if x[0] < 1 or 0.8 < x[1] <= 1.1 else 0",
                              "log(min(2 + x[0]**2, 3))", "prod(1 + x[i]**2 for i in range(d))**0.3 / (3 + sin(x[0]))",
                              "max(exp(mean(log(1 + x[i]**2) for i in range(d))) - 2, 0)");
  CAPTURE(text);
  for (const int form : {0, 1, 2, 3}) {
    CAPTURE(form);
    const Problem problem{
        FormulaEquation{.dim = 3, .sigma = 0.3, .lognormal = form % 2 == 1, .rhs = "diffusion"}, text, {1, {0.5, 1.5}}};
    const hd::Setting& setting = hd::setting_of(problem);
    const hd::Brief brief{{.exchangeable = form == 3}, {form == 2, true, 6, {4}}};
    const hd::FormulaAnsatz made = hd::formula_ansatz(setting, brief);
    const hd::PointSet points = hd::sample(setting.region_sampler(), 1, 32);
    const std::vector<double> values = hd::Evaluator<double, heap::Cpu>(made.ansatz).values(made.theta, points);
    CHECK(hd::largest(hd::difference(values, setting.initial(points))) < 1e-9);
  }
}

TEST_CASE("waves keep their formula under unlike diffusions, with no network") {
  const FormulaEquation heat{.dim = 3, .sigma = {1, 0.5, 0.7}, .rhs = "diffusion"};
  const Problem problem{heat, "cos(x[0] - 2 * x[1] + 1) + 0.5 * sin(x[1] + x[2] + x[0] / 2)", {0.5}};
  const heap::Solution solution = solve(problem);
  const char* exact = "exp(-0.5) * cos(x[0] - 2 * x[1] + 1) + 0.5 * exp(-0.2475) * sin(x[1] + x[2] + x[0] / 2)";
  CHECK(error_in_region(problem, solution, exact) < 1e-5);
  CHECK(solution.report().parameters < 20);
  CHECK(solution.report().fit_error == 0);
}

TEST_CASE("a quadratic value grows from no terminal cost") {
  // Along x0 + x1 this is the Riccati equation p' = 1 − 2 p², and across it nothing happens.
  const FormulaEquation control{.dim = 2, .sigma = 1, .rhs = "diffusion - 0.5 * dot(du, du) + 0.5 * (x[0] + x[1])**2"};
  const Problem problem{control, "0", {1}};
  const auto exact = [](Point x) {
    const double root = std::numbers::sqrt2;
    return std::tanh(root) / root * heap::square(x[0] + x[1]) / 2 + std::log(std::cosh(root)) / 2;
  };
  CHECK(error_in_region(problem, solve(problem, {.ansatz = {.use_symmetry = false}}), exact) < 1e-5);
}

TEST_CASE("a kink, a jump and a kink that is written as a condition diffuse as they should") {
  const double sigma = std::hypot(1, 2 * 0.5);
  const double width = sigma * std::sqrt(0.3);
  const auto check = [&](const char* g, const std::function<double(double)>& exact) {
    CAPTURE(g);
    const Problem problem{FormulaEquation{.dim = 2, .sigma = {1, 0.5}, .rhs = "diffusion"}, g, {0.3}};
    const auto at = [&](Point x) { return exact((x[0] + 2 * x[1] - 0.3) / width); };
    CHECK(error_in_region(problem, solve(problem, small), at) < 1e-4);
  };
  const auto ramp = [&](double z) { return width * (z * normal_cdf(z) + normal_density(z)); };
  check("abs(x[0] + 2 * x[1] - 0.3)", [&](double z) { return ramp(z) + ramp(-z); });
  check("3 if x[0] + 2 * x[1] > 0.3 else 1", [](double z) { return 1 + 2 * normal_cdf(z); });
  check("x[0] + 2 * x[1] - 0.3 if x[0] + 2 * x[1] > 0.3 else 0", ramp);
}

TEST_CASE("an option of a day is resolved like one of a year, over the whole range") {
  const double maturity = GENERATE(1.0 / 365, 1.0);
  const heap::Market market{{100, 104}, {0.2, 0.35}, {0.01, 0.03}, 0.4, 0.05};
  const heap::Solution solution = solve(pricing_problem(market, {heap::spread_call(0), maturity}), small);
  const double deviation = std::sqrt((0.04 + 0.1225 - 2 * 0.4 * 0.2 * 0.35) * maturity);
  const double at_the_money = black(100, 100, deviation);
  for (const double level : {85.0, 100.0, 115.0}) {
    for (const double widths : {-2.0, -0.5, 0.0, 1.0}) {
      const std::vector<double> x{level, level * std::exp(widths * std::min(deviation, 0.05))};
      const double exact = black(x[0] * std::exp(-0.01 * maturity), x[1] * std::exp(-0.03 * maturity), deviation);
      CHECK(std::abs(solution.value(x) - exact) < 3e-4 * at_the_money);
    }
  }
}

TEST_CASE("an American put has the same field in any unit of volatility", "[long]") {
  for (const double volatility : {1e-3, 1e-5}) {
    // The drift carries the price four deviations out of the money, so this is as good as the perpetual put.
    const double power = 2 * 0.05 / (volatility * volatility);
    const double perpetual = 100 / (1 + power) * std::exp(-power * std::log1p(1 / power));
    const heap::Option put{heap::basket_put(100), 16 * heap::square(volatility / 0.05), heap::Exercise::american, 0};
    const heap::Valuation value =
        heap::price({.spots = {100}, .volatilities = volatility, .rate = 0.05}, put, heap::test::quick());
    CHECK(value.price(value.spots()) / perpetual == Approx(1).margin(0.1));
  }
}

TEST_CASE("pools follow the least of unlike, independent assets") {
  const std::vector<double> volatilities{0.15, 0.25, 0.4};
  const Problem problem = heap::pricing_problem({{100, 95, 110}, volatilities}, {heap::min_put(95), 1});
  // The mean of (95 − least)⁺ is the integral up to 95 of the chance that the least is below.
  const auto exact = [&](Point x) {
    double total = 0;
    for (int k = 0; k < 950; ++k) {
      double all_above = 1;
      for (int i = 0; i < 3; ++i)
        all_above *= normal_cdf(std::log(x[i] / (0.1 * k + 0.05)) / volatilities[i] - volatilities[i] / 2);
      total += 0.1 * (1 - all_above);
    }
    return total;
  };
  CHECK(error_in_region(problem, solve(problem, {.points = 160, .ansatz = {.widths = {8}}}), exact) < 6e-3);
}

TEST_CASE("a formula that cannot be made soft is left to a fitted network") {
  const double width = std::sqrt(0.2);
  const auto check = [&](const char* g, const std::function<double(double)>& exact) {
    CAPTURE(g);
    const Problem problem{FormulaEquation{.dim = 1, .sigma = 1, .rhs = "diffusion"}, g, {0.2}};
    const heap::Solution solution = solve(problem, heap::test::quick());
    CHECK_THAT(solution.report().ansatz, mentions("tanh network"));
    CHECK(error_in_region(problem, solution, [&](Point x) { return exact(x[0] / width); }) < 0.03);
  };
  const auto ramp = [&](double z) { return width * (z * normal_cdf(z) + normal_density(z)); };
  check("sqrt(x[0])**2 if x[0] > 0 else 0", ramp);
  check("sqrt(x[0]**2)", [&](double z) { return ramp(z) + ramp(-z); });
  check("1 + ((x[0] > 0) + (x[0] > -9) >= 2)", [](double z) { return 1 + normal_cdf(z); });
}

TEST_CASE("a callback without symmetry gets pools that learn", "[long]") {
  const heap::Function basket = [](Point x) { return 0.7 * x[0] + 0.2 * x[1] * x[1] + 0.1 * std::sqrt(x[2]); };
  const FormulaEquation prices{.dim = 3, .sigma = {0.2, 0.3, 0.4}, .lognormal = true, .rhs = "diffusion"};
  const Problem problem{prices, basket, {1, {0.8, 1.2}}};
  const heap::Solution solution = solve(problem, {.accuracy = heap::Accuracy::draft, .points = 128, .ansatz = {{6}}});
  CHECK_THAT(solution.report().ansatz, mentions("free numbers"));
  CHECK(error_in_region(problem, solution, "0.7 * x[0] + 0.2 * exp(0.09) * x[1]**2 + 0.1 * exp(-0.02) * sqrt(x[2])") <
        2e-3);
}

}  // namespace formula_design_test
