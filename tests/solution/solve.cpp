#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace solve_test {

using heap::test::error_in_region;
using heap::test::mentions;
using heap::test::quick;

/// ∂t u = ½Δu + u², whose flat solutions blow up at t = 1/u.
struct Quadratic {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
  auto rhs(const auto& at) const { return at.diffusion + at.u * at.u; }
};

TEST_CASE("Burgers follows its closed form at every time, gradient included") {
  const heap::Problem problem{heap::Burgers{10}, heap::logistic(0.25), {0.2}};
  const heap::Solution solution = solve(problem, quick(GENERATE(0, 1)));
  for (const double t : {0.0, 0.07, 0.2}) CHECK(error_in_region(problem, solution, heap::logistic(0.25 - t), t) < 3e-3);
  const std::vector<double> x(10, 0.2);
  const double u = heap::logistic(0.05)(x);
  for (const double slope : solution.gradient(x)) CHECK(std::abs(slope / (u * (1 - u) / 10) - 1) < 0.02);
}

TEST_CASE("a solve in float follows the closed form too, and the solve in double more closely") {
  const heap::Problem problem{heap::Burgers{10}, heap::logistic(0.25), {0.2}};
  heap::SolveOptions options = quick();
  options.time_steps = 8;
  const heap::Solution single = heap::solve<float>(problem, options);
  const heap::Solution wide = heap::solve<double>(problem, options);
  CHECK(error_in_region(problem, single, heap::logistic(0.05)) < 3e-3);
  const double apart = error_in_region(problem, single, [&](heap::Point x) { return wide.value(x); });
  CHECK(apart > 0);
  CHECK(apart < 1e-4);
}

TEST_CASE("a solve in float keeps a cap") {
  const heap::Problem front{heap::Burgers{3}, heap::logistic(0.25), {0.1}};
  const auto falling = [](heap::Point x) { return heap::logistic(0.25)(x) - 0.05; };  // the cap binds everywhere
  CHECK(error_in_region(front, heap::solve<float>(front.subject_to(heap::rate_at_most(-0.5)), quick()), falling) <
        3e-3);
}

TEST_CASE("a product, a tiny solution and a distant region stay in double when float is asked for") {
  const heap::SolveOptions tiny{.accuracy = heap::Accuracy::draft, .points = 32, .time_steps = 2, .ansatz = {{4}}};
  const auto check = [&](const auto& problem, double coordinate) {
    const std::vector<double> x(2, coordinate);
    CHECK(heap::solve<float>(problem, tiny).value(x) == solve(problem, tiny).value(x));
  };
  check(heap::Problem{heap::Heat{2}, heap::sine_product(1), {0.01}}, 0.3);
  check(heap::Problem{heap::Burgers{2}, heap::sine_wave(0, 1e-50), {0.01}}, 0.3);
  check(heap::Problem{heap::Burgers{2}, heap::logistic(-1e6), {0.01, {1e6 - 1, 1e6 + 1}}}, 1e6);
}

TEST_CASE("Heat keeps its product form in 30 dimensions") {
  const heap::Problem problem{heap::Heat{30, 0.5}, heap::sine_product(-2), {0.004}};
  const heap::Solution solution = solve(problem, {.accuracy = heap::Accuracy::draft});
  CHECK(error_in_region(problem, solution, heap::sine_product(-2 * std::exp(-0.06 * heap::square(std::numbers::pi)))) <
        1e-6);
}

TEST_CASE("a product keeps its relative accuracy above an offset and through a long decay", "[long]") {
  const double offset = GENERATE(0.0, 3.0);
  const double horizon = offset == 0 ? 0.3 : 0.01;
  const auto g = [=](heap::Point x) { return offset + heap::sine_product(1)(x); };
  const heap::Solution solution =
      solve(heap::Problem{heap::Heat{6}, g, {horizon}}, {.accuracy = heap::Accuracy::draft});
  const double peak = std::exp(-6 * heap::square(std::numbers::pi) * horizon);
  CHECK(std::abs((solution.value(std::vector<double>(6, 0.5)) - offset) / peak - 1) < 1e-3);
}

TEST_CASE("an initial condition that cannot be taken at its word draws a warning") {
  const auto warnings = [](const heap::Function& g) {
    const heap::SolveOptions tiny{.accuracy = heap::Accuracy::draft, .points = 32, .ansatz = {{4}}};
    std::string all;
    for (const std::string& warning : solve(heap::Problem{heap::Heat{1}, g, {1e-3}}, tiny).report().warnings)
      all += warning;
    return all;
  };
  CHECK_THAT(warnings([](heap::Point x) { return x[0] * x[0]; }), mentions("not periodic"));
  CHECK_THAT(warnings([](heap::Point) { return 0.0; }), mentions("zero at every sampled point"));
  CHECK(warnings(heap::sine_product(1)).empty());
}

TEST_CASE("the network solves reaction-diffusion with and without its symmetry, and by A-PDHG") {
  const heap::Problem problem{heap::ReactionDiffusion{2, 0.9}, heap::sine_wave(1.9), {0.5}};
  heap::SolveOptions options = quick();
  options.ansatz.use_symmetry = GENERATE(true, false);
  if (options.ansatz.use_symmetry && GENERATE(true, false)) {
    options.method = heap::Method::apdhg;
    options.iterations = 60;
    options.time_steps = 4;
  }
  CHECK(error_in_region(problem, solve(problem, options), heap::sine_wave(1.9, std::exp(-0.25))) < 5e-3);
}

TEST_CASE("the exchange of two assets has Margrabe's price at any scale") {
  const double spot = GENERATE(1.0, 4000.0);
  const heap::Problem problem{
      heap::BlackScholes{2, 0.03, 0.03, 0.3, 0.4}, heap::min_asset(), {1, {0.9 * spot, 1.1 * spot}}};
  const auto exact = [](heap::Point x) {
    const double spread = 0.3 * std::sqrt(2 * (1 - 0.4));
    const auto below = [&](double a, double b) {
      return a * std::erfc((std::log(a / b) / spread + spread / 2) / std::numbers::sqrt2) / 2;
    };
    return below(x[0], x[1]) + below(x[1], x[0]);
  };
  CHECK(error_in_region(problem, solve(problem, quick()), exact) < 0.01);
}

TEST_CASE("the error estimate tracks the true error of good and poor runs") {
  const heap::Problem problem{heap::ReactionDiffusion{3}, heap::sine_wave(1.6), {1}};
  heap::SolveOptions options = quick();
  const bool poor = GENERATE(false, true);
  if (poor) options = {.method = heap::Method::apdhg, .iterations = 1, .points = 64, .time_steps = 3, .ansatz = {{6}}};
  const heap::Solution solution = solve(problem, options);
  const double ratio =
      solution.report().error_estimate / error_in_region(problem, solution, heap::sine_wave(1.6, std::exp(-0.5)));
  CHECK(ratio > 0.5);
  CHECK(ratio < 3);
  CHECK(solution.report().warnings.empty() == !poor);
  CHECK((solution.report().residual > 0.3) == poor);
}

TEST_CASE("a seed fixes every bit") {
  const heap::Problem problem{heap::Burgers{3}, heap::logistic(0), {0.05}};
  const std::vector<double> x{0.1, 0.2, -0.7};
  const double first = solve(problem, quick(4)).value(x);
  CHECK(solve(problem, quick(4)).value(x) == first);
  CHECK(solve(problem, quick(5)).value(x) != first);
}

TEST_CASE("a blow-up is followed until it is reported") {
  const auto flat = [](heap::Point) { return 1.0; };
  const heap::SolveOptions tiny{.accuracy = heap::Accuracy::draft, .points = 32, .ansatz = {{4}}};
  CHECK(std::abs(solve(heap::Problem{Quadratic{2}, flat, {0.5}}, tiny).value(std::vector{0.0, 0.0}) - 2) < 0.01);
  CHECK_THROWS_WITH(solve(heap::Problem{Quadratic{2}, flat, {2}}, tiny), mentions("diverged at t ="));
}

TEST_CASE("bad options and bad points are named") {
  const heap::Problem problem{heap::Heat{2}, heap::sine_product(1), {0.01}};
  CHECK_THROWS_WITH(solve(problem, {.iterations = 3}), mentions("iterations"));
  CHECK_THROWS_WITH(solve(problem, {.points = -1}), mentions("points"));
  CHECK_THROWS_WITH(solve(problem, {.box = -1}), mentions("box"));
  CHECK_THROWS_WITH(solve(problem, {.ansatz = {.widths = {0}}}), mentions("widths"));
  CHECK_THROWS_WITH(solve(problem, {.tolerance = -1e-3}), mentions("tolerance"));
  CHECK_THROWS_WITH(solve(problem, {.seconds = std::nan("")}), mentions("seconds"));
  CHECK_THROWS_WITH(solve(heap::Problem{heap::Burgers{2}, [](heap::Point x) { return std::sqrt(x[0]); }, {1}}),
                    mentions("initial condition is not finite"));
  const heap::Solution solution = solve(problem);
  CHECK_THROWS_WITH(solution.value(std::vector{1.0}), mentions("x has 1 coordinates"));
  CHECK_THROWS_WITH(solution.values(std::vector{1.0, 2.0, 3.0}), mentions("points"));
  CHECK_THROWS_WITH(solution.value(std::vector{0.0, 0.0}, 0.02), mentions("t must be"));
  CHECK_THROWS_WITH(solution.value(std::vector{0.0, std::nan("")}), mentions("finite"));
}

TEST_CASE("a point far outside the region draws a warning") {
  const heap::Solution solution = solve(heap::Problem{heap::Burgers{2}, heap::logistic(0), {0.05}}, quick());
  CHECK(!solution.warning_at(std::vector{1.05, -1.0}));
  CHECK_THAT(solution.warning_at(std::vector{0.0, 4.0}).value_or(""), mentions("x[1] = 4"));
}

}  // namespace solve_test
