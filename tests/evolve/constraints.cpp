#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace constraint_test {

using heap::test::error_in_region;
using heap::test::mentions;
using heap::test::quick;

/// ∂t u = x₀ u at each point on its own, so that constrained answers have closed forms.
struct Growth {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(0); }
  static auto rhs(const auto& at) { return at.x(0) * at.u; }
};

const heap::Problem& growth() {
  static const heap::Problem problem{Growth{2}, [](heap::Point) { return 1.0; }, {0.5}};
  return problem;
}

/// An American put on one lognormal price, by a binomial tree.
double tree_price(double spot, double strike, double drift, double variance, double rate) {
  constexpr int steps = 300;
  const double dt = 1.0 / steps;
  std::vector<double> value(steps + 2);
  for (int k = steps; k >= 0; --k) {
    for (int j = 0; j <= k; ++j) {
      const double price = spot * std::exp(drift * dt * k + std::sqrt(variance * dt) * (2 * j - k));
      value[j] = std::max(strike - price, std::exp(-rate * dt) * (value[j] + value[j + 1]) / 2);
    }
  }
  return value[0];
}

TEST_CASE("bounds on the rate clip it pointwise") {
  const auto problem = growth().subject_to(heap::rate_at_most(0.3)).subject_to(heap::theta_floor(-0.4));
  const auto exact = [](heap::Point x) { return std::min(std::exp(std::max(x[0], -0.4) / 2), 1.15); };
  CHECK(error_in_region(problem, solve(problem, quick()), exact) < 0.01);
}

TEST_CASE("a constraint on a subdomain leaves the rest alone", "[long]") {
  const heap::Solution solution = solve(growth().subject_to(heap::rate_at_most(0.5).on(0, {-1, 0.4})), quick());
  CHECK(std::abs(solution.value(std::vector{0.9, 0.0}) - std::exp(0.45)) < 0.01);
  const heap::Solution held = solve(growth().subject_to(heap::rate_at_least(0).on(0, {-HUGE_VAL, 0})), quick());
  CHECK(std::abs(held.value(std::vector{-0.7, 0.0}) - 1) < 0.01);
}

TEST_CASE("obstacles from both sides may move") {
  const auto ceiling = [](heap::Point, double t) { return 1 + 0.1 * t + 0.6 * t * t; };
  const auto floor = [](heap::Point x) { return 0.8 + 0.1 * x[0]; };
  const auto problem = growth().subject_to(heap::at_most(ceiling)).subject_to(heap::at_least(floor));
  // A point follows the ceiling until that rises faster than it can.
  const auto exact = [&](heap::Point x) {
    double u = 1;
    for (int step = 1; step <= 500; ++step)
      u = std::clamp(u * std::exp(x[0] / 1000), floor(x), ceiling(x, step / 1000.0));
    return u;
  };
  const heap::Solution solution = solve(problem, quick());
  CHECK(error_in_region(problem, solution, exact) < 0.01);
  CHECK(solution.report().error_estimate < 0.01);
}

TEST_CASE("equalities hold u, or its rate, to a moving level", "[long]") {
  const auto level = [](heap::Point x, double t) { return 1 + x[0] * std::sin(6 * t); };
  const auto problem = growth().subject_to(heap::equal_to(level));
  CHECK(error_in_region(
            problem, solve(problem, quick()), [&](heap::Point x) { return level(x, 0.3); }, 0.3) < 3e-3);
  const auto rate = [](heap::Point, double t) { return -4 * t; };
  const heap::Solution solution = solve(growth().subject_to(heap::rate_equal_to(rate).on(0, {-1, 0})), quick());
  CHECK(std::abs(solution.value(std::vector{-0.6, 0.0}) - 0.5) < 0.02);
  CHECK(std::abs(solution.value(std::vector{0.8, 0.0}) - std::exp(0.4)) < 0.03);
}

TEST_CASE("a solution that must not increase is levelled", "[long]") {
  const heap::Solution solution = solve(growth().subject_to(heap::decreasing(0)), quick());
  for (const double x : {-0.8, 0.0, 0.8}) CHECK(std::abs(solution.value(std::vector{x, 0.0}) - 1) < 0.03);
  CHECK(solution.violation(heap::decreasing(0)).rms < 0.02);
}

TEST_CASE("a bound on a derivative holds", "[long]") {
  const heap::Constraint gentle = at_least(-heap::derivative(0), -0.2);
  const heap::Solution solution = solve(growth().subject_to(gentle), quick());
  CHECK(solution.violation(gentle).rms < solve(growth(), quick()).violation(gentle).rms / 20);
  CHECK(std::abs(solution.gradient(std::vector{0.2, 0.0})[0] - 0.2) < 0.02);
}

TEST_CASE("an American put on a correlated geometric mean matches a tree") {
  const auto problem =
      heap::Problem{heap::BlackScholes{4, 0.08, 0.08, 0.3, 0.3}, heap::geometric_put(100), {1, {100, 100}}};
  const double price = tree_price(100, 100, 0.08 - 0.045, 0.09 * (1 + 3 * 0.3) / 4, 0.08);
  const std::vector<double> spot(4, 100);
  CHECK(std::abs(solve(problem.subject_to(heap::obstacle()), quick()).value(spot) / price - 1) < 0.03);
  CHECK(solve(problem, quick()).value(spot) < 0.92 * price);
}

TEST_CASE("T1 binds everywhere on the least asset, and T2's violation falls tenfold", "[long]") {
  const heap::Problem problem{heap::BlackScholes{.dim = 3, .rate = 0.1}, heap::min_asset(), {1, {90, 110}}};
  CHECK(error_in_region(problem, solve(problem.subject_to(heap::theta_floor(0.1)), quick()),
                        heap::min_asset(std::exp(0.1))) < 0.02);
  const heap::Constraint floor = heap::theta_floor(0.1, 10);
  CHECK(solve(problem.subject_to(floor), quick()).violation(floor).rms <
        solve(problem, quick()).violation(floor).rms / 10);
}

TEST_CASE("contradicting constraints are reported with time and size, or compromised with slack") {
  const auto impossible = growth().subject_to(heap::rate_at_most(0.1)).subject_to(heap::rate_at_least(0.4));
  CHECK_THROWS_WITH(solve(impossible, quick()),
                    mentions("infeasible at t = 0: rate_min conflicts with the others by 0.3"));
  const auto in_part = growth().subject_to(heap::rate_at_most(0).on(0, {-1, 0})).subject_to(heap::rate_at_least(1));
  CHECK_THROWS_WITH(solve(in_part, quick()), mentions("conflicts with the others by 1 in du/dt"));
  // u ≥ 0.9 and a fall of at least 0.5 a unit of time agree until t = 0.2.
  const auto later = growth().subject_to(heap::rate_at_most(-0.5)).subject_to(at_least(heap::identity(), 0.9));
  CHECK_THROWS_WITH(solve(later, quick()), mentions("infeasible at t = 0."));

  heap::SolveOptions soft = quick();
  soft.slack = 1;
  // At x₀ = 0 the rate minimises r² + (r − 0.4)² + (r − 0.1)².
  CHECK(std::abs(solve(impossible, soft).value(std::vector{0.0, 0.0}) - (1 + 0.5 * 0.5 / 3)) < 5e-3);
}

}  // namespace constraint_test
