#include <heap/design/focus.hpp>
#include <heap/design/positivity.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace positivity_test {

namespace hd = heap::detail;
using heap::FormulaEquation;
using heap::Point;
using heap::Problem;
using heap::test::error_in_region;

TEST_CASE("only a positive solution of many magnitudes is taken in logarithms") {
  const auto spans = [](const char* rhs, const heap::Function& g) {
    return hd::spans_magnitudes(hd::setting_of(Problem{FormulaEquation{.dim = 2, .sigma = 1, .rhs = rhs}, g, {1}}));
  };
  CHECK(spans("diffusion + u - u**2", "exp(-4 * dot(x, x))"));
  CHECK(spans("diffusion", [](Point x) { return std::exp(-400 * x[0] * x[0]); }));
  CHECK(!spans("diffusion + t", "exp(-4 * dot(x, x))"));
  CHECK(!spans("diffusion", "1 + exp(-4 * dot(x, x))"));
  CHECK(!spans("diffusion", "x[0]**2 * exp(-4 * dot(x, x))"));
  CHECK(!spans("diffusion", [](Point x) { return std::max(x[0], 0.0); }));
}

TEST_CASE("a narrow density from afar is followed into the region, from a formula and from a callback") {
  const FormulaEquation reverting{.dim = 2, .sigma = 1, .drift = "x[i]", .rhs = "diffusion + drift + d * u"};
  const auto gaussian = [](double t) {
    return [t](Point x) {
      const double variance = 0.5 - 0.45 * std::exp(-2 * t);
      const double squares = heap::square(x[0] - 2 * std::exp(-t)) + heap::square(x[1] + std::exp(-t));
      return std::exp(-squares / (2 * variance)) / variance;
    };
  };
  const bool is_recorded = GENERATE(true, false);
  const heap::Function g =
      is_recorded ? heap::Function("20 * exp(-10 * ((x[0] - 2)**2 + (x[1] + 1)**2))") : gaussian(0);
  const Problem problem{reverting, g, {1}};
  heap::SolveOptions options{.accuracy = heap::Accuracy::draft, .points = 96};
  if (!is_recorded) options.ansatz.widths = {4};
  const heap::Solution solution = solve(problem, options);
  const double error = error_in_region(problem, solution, gaussian(1));
  CHECK(error < (is_recorded ? 1e-3 : 1e-2));
  CHECK(solution.report().error_estimate > error / 3);
  CHECK(solution.report().error_estimate < error * 3);
  const std::vector<double> tail{-2.5, 2.5};
  CHECK(std::abs(std::log(solution.value(tail) / gaussian(1)(tail))) < 0.1);
}

TEST_CASE("a density settles in a double well, whose paths backward run off to infinity", "[long]") {
  const FormulaEquation langevin{
      .dim = 1, .sigma = 1, .drift = "x[0]**3 - x[0]", .rhs = "diffusion + drift + u * (3 * x[0]**2 - 1)"};
  const Problem problem{langevin, "exp(-x[0]**2)", {3}};
  // The mass √π, over that of exp(x² − x⁴/2), which is 4.16575.
  const char* settled = "sqrt(pi) / 4.16575 * exp(x[0]**2 - x[0]**4 / 2)";
  CHECK(error_in_region(problem, solve(problem, {.points = 160, .ansatz = {.widths = {4}}}), settled) < 5e-3);
}

TEST_CASE("kinks and jumps are found from values alone, and smooth functions have none") {
  const auto found = [](const heap::Function& g) {
    return hd::points_on_kinks(
        hd::setting_of(Problem{FormulaEquation{.dim = 2, .sigma = 1, .rhs = "diffusion"}, g, {1}}));
  };
  for (const char* g : {"max(x[0] + 2 * x[1] - 0.3, 0) + sin(x[0])", "2 if x[0] + 2 * x[1] > 0.3 else x[0]"}) {
    const hd::PointSet kinks = hd::PointSet::of(2, found(g));
    CHECK(kinks.count > 500);
    CHECK(hd::largest(kinks.map([](Point x) { return x[0] + 2 * x[1] - 0.3; })) < 2e-3);
  }
  CHECK(found("exp(x[0]) * x[1] + x[1]**2").empty());
}

}  // namespace positivity_test
