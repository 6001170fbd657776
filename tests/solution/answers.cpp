#include <numbers>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace answers_test {

using heap::Answers;
using heap::FormulaEquation;
using heap::Problem;
using heap::square;
using heap::test::mentions;
using heap::test::quick;
using Numbers = std::vector<double>;

double normal(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// Undiscounted; `sign` is 1 for a call and −1 for a put.
double black(double forward, double strike, double deviation, double sign) {
  const double d = std::log(forward / strike) / deviation + deviation / 2;
  return sign * (forward * normal(sign * d) - strike * normal(sign * (d - deviation)));
}

/// In the place of the default budget, which a slow build would reach by the clock.
constexpr double ample = 600;

/// Within two bars, and those within `share` of the truth.
void check(double value, double bar, double truth, double share) {
  CAPTURE(value, bar, truth);
  CHECK(std::abs(value - truth) <= 2 * bar);
  CHECK(bar <= share * std::abs(truth));
}

void check(const Answers& answers, double truth, double share) {
  check(answers.values[0], answers.errors[0], truth, share);
}

TEST_CASE("a European price is right to its own size far from the money, over an hour and over 30 years") {
  struct Case {
    double strike, volatility, maturity, sign;
  };
  for (const Case& c : {Case{70, 0.2, 0.05, -1}, Case{100.1, 0.1, 1e-4, 1}, Case{300, 0.6, 30, 1}}) {
    const heap::Function payoff = c.sign > 0 ? heap::basket_call(c.strike) : heap::basket_put(c.strike);
    const heap::Valuation value =
        heap::price({.spots = {100}, .volatilities = c.volatility}, {payoff, c.maturity}, quick());
    check(value.at(value.spots(), {.tolerance = 1e-3}),
          black(100, c.strike, c.volatility * std::sqrt(c.maturity), c.sign), 1e-3);
  }
}

TEST_CASE("an American call that few paths pay does not claim more digits than it has") {
  const heap::Option call{heap::basket_call(200), 0.5, heap::Exercise::american};
  const heap::Answers found = heap::price({.spots = {100}, .volatilities = 0.25, .rate = 0.05}, call, quick())
                                  .at(Numbers{100}, {.tolerance = 0.2});
  CHECK(std::abs(found.values[0] - std::exp(-0.025) * black(100 * std::exp(0.025), 200, 0.25 * std::sqrt(0.5), 1)) <
        2 * found.errors[0]);
}

TEST_CASE("a digital's delta, gamma and theta hold their bars") {
  const auto exact = [](double x, double t) {
    return normal(std::log(x / 105) / (0.3 * std::sqrt(t)) - 0.15 * std::sqrt(t));
  };
  const Problem digital = heap::pricing_problem({.spots = {100}, .volatilities = 0.3}, {"1 if x[0] > 105 else 0", 0.5});
  const Answers found = solve(digital, quick()).at(Numbers{100}, {.gradient = true, .hessian = true, .rate = true});
  check(found, exact(100, 0.5), 5e-3);
  check(found.gradients.values[0], found.gradients.errors[0], (exact(100.01, 0.5) - exact(99.99, 0.5)) / 0.02, 0.01);
  check(found.hessians.values[0], found.hessians.errors[0],
        (exact(100.1, 0.5) - 2 * exact(100, 0.5) + exact(99.9, 0.5)) / 0.01, 0.2);
  check(found.rates.values[0], found.rates.errors[0], (exact(100, 0.501) - exact(100, 0.499)) / 0.002, 0.2);
}

TEST_CASE("a spot far narrower than the sample's spacing is found, by the answer and by the field") {
  const Problem heat{FormulaEquation{.dim = 6, .sigma = 1, .rhs = "diffusion"},
                     "20 + 80 * exp(-sum((x[i] - 0.1 * i)**2 for i in range(d)) / 2e-4)",
                     {.horizon = 1e-4}};
  const heap::Solution solution = solve(heat, {.accuracy = heap::Accuracy::draft, .points = 128});
  const Numbers peak{0, 0.1, 0.2, 0.3, 0.4, 0.5};
  check(solution.at(peak, {.tolerance = 1e-3}), 30, 1e-3);
  CHECK(std::abs(solution.value(peak) - 30) < 0.3);
}

TEST_CASE("a control problem finds a target that plain paths would not") {
  // exp(−u) is a Gaussian mixture, whose narrow part lies five deviations away.
  const Problem control{FormulaEquation{.dim = 2, .sigma = 1, .rhs = "diffusion - 0.5 * dot(du, du)"},
                        "-log(1e-9 + exp(-((x[0] - 5)**2 + x[1]**2) / 0.02))",
                        {.horizon = 1}};
  check(solve(control, quick()).at(Numbers{0, 0}, {.tolerance = 1e-3}),
        -std::log(1e-9 + 0.01 / 1.01 * std::exp(-25 / 2.02)), 1e-3);
}

TEST_CASE("a day of high volatility is met by the time steps and by the paths", "[long]") {
  const FormulaEquation earnings{
      .dim = 1, .sigma = "2 if (t - 0.7)**2 < 1e-6 else 0.2", .lognormal = true, .rhs = "diffusion"};
  const double truth = black(100, 100, std::sqrt(0.04 * 0.998 + 4 * 0.002), -1);
  const Problem put{earnings, heap::basket_put(100), {.horizon = 1, .region = {90, 110}}};
  const heap::Solution solution = solve(put, quick());
  check(solution.at(Numbers{100}), truth, 1e-3);
  CHECK(std::abs(solution.value(Numbers{100}) / truth - 1) < 0.02);  // without that day it is 9% lower
  // A bound that never binds leaves only the paths that follow the field.
  check(solve(put.subject_to(heap::rate_at_most(1e6)), quick()).at(Numbers{100}, {.seconds = ample}), truth, 0.02);
}

TEST_CASE("paths correct a poor field of a nonlinear equation, and its derivatives") {
  const auto exact = [](double x, double t) { return 1 / (1 + std::exp(x - t / 2)); };
  const Problem front{
      FormulaEquation{.dim = 1, .sigma = 1, .rhs = "diffusion - u * du[0]"}, "1 / (1 + exp(x[0]))", {.horizon = 1}};
  const heap::Solution poor = solve(front, {.points = 64, .time_steps = 8, .ansatz = {.widths = {2}}});
  const Answers found = poor.at(
      Numbers{0.3}, {.tolerance = 1e-2, .seconds = ample, .gradient = true, .hessian_diagonal = true, .rate = true});
  const double u = exact(0.3, 1);
  check(found, u, 5e-3);
  check(found.gradients.values[0], found.gradients.errors[0], -u * (1 - u), 0.03);
  check(found.hessian_diagonals.values[0], found.hessian_diagonals.errors[0], u * (1 - u) * (1 - 2 * u), 1);
  check(found.rates.values[0], found.rates.errors[0], u * (1 - u) / 2, 0.1);
}

TEST_CASE("the sample follows a drift that is only written in the right-hand side") {
  const Problem carried{
      FormulaEquation{.dim = 1, .sigma = 0.3, .rhs = "diffusion + 8 * du[0]"}, "max(x[0] - 8, 0)", {.horizon = 1}};
  CHECK(std::abs(solve(carried, quick()).value(Numbers{0}) / (0.3 / std::sqrt(2 * std::numbers::pi)) - 1) < 0.05);
}

TEST_CASE("barriers on three assets knock out as each does alone", "[long]") {
  const heap::BlackScholes market{.dim = 3, .mu = 0.02, .rate = 0, .volatility = 0.2};  // log x has no drift
  heap::Constraint barriers = heap::dirichlet(0);
  for (int i = 0; i < 3; ++i) barriers = barriers.on_face(i, heap::Side::lower);
  const heap::Solution solution =
      solve(Problem{market, "1", {.horizon = 1, .region = {80, 120}}}.subject_to(barriers), quick());
  const double survival = std::pow(2 * normal(std::log(100 / 80.0) / 0.2) - 1, 3);
  check(solution.at(Numbers{100, 100, 100}, {.seconds = ample}), survival, 0.01);
  CHECK(std::abs(solution.value(Numbers{100, 100, 100}) / survival - 1) < 0.02);
  CHECK(solution.at(Numbers{80, 100, 100}).errors[0] == 0);
}

TEST_CASE("paths are pushed back from a Neumann face") {
  const Problem rod = Problem{
      FormulaEquation{.dim = 1, .sigma = 1, .rhs = "diffusion"},
      "cos(pi * x[0]) + x[0]**2",
      {.horizon = 0.2,
       .region = {0, 1}}}.subject_to(heap::neumann("2 * x[0]"));
  const double truth = std::exp(-square(std::numbers::pi) * 0.1) * std::cos(0.1 * std::numbers::pi) + 0.01 + 0.2;
  check(solve(rod, quick()).at(Numbers{0.1}, {.seconds = ample}), truth, 0.01);
}

TEST_CASE("many points get the field, with bars that cover its error", "[long]") {
  const heap::Solution solution =
      solve(heap::pricing_problem({.spots = {100}, .volatilities = 0.3}, {heap::basket_put(100), 1}), quick());
  Numbers points;
  for (int k = 0; k < 300; ++k) points.push_back(80 + k * 0.13);
  const Answers found = solution.at(points);
  CHECK(!found.is_refined);
  CHECK(found.values == solution.values(points));
  int inside = 0;
  for (int k = 0; k < 300; ++k)
    inside += std::abs(found.values[k] - black(points[k], 100, 0.3, -1)) <= found.errors[k] ? 1 : 0;
  CHECK(inside >= 270);
  CHECK(found.errors[0] < 0.2);
}

TEST_CASE("an answer that cannot be trusted is an error, and so is a bad option") {
  const Problem waves{FormulaEquation{.dim = 2, .sigma = 0.2, .rhs = "diffusion + u - u**3"},
                      "sin(9 * x[0]) * cos(7 * x[1])",
                      {.horizon = 0.2}};
  const heap::Solution hopeless = solve(waves, {.points = 64, .time_steps = 4, .ansatz = {.widths = {2}}});
  const Numbers x{0.1, 0.2};
  CHECK_THROWS_WITH(hopeless.at(x, {.tolerance = 0.5, .most_points = 0}), mentions("no reliable answer at point 1"));
  CHECK_THROWS_WITH(hopeless.at(x, {.time = 0.3}), mentions("time must be between"));
  CHECK_THROWS_WITH(hopeless.at(x, {.tolerance = -1}), mentions("tolerance"));
  CHECK_THROWS_WITH(hopeless.at(Numbers{1}), mentions("multiple of 2"));
  CHECK(hopeless.at({}).values.empty());
}

}  // namespace answers_test
