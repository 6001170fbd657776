#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace own_equation_test {

using heap::Point;
using heap::test::error_in_region;
using heap::test::quick;

TEST_CASE("an Ornstein-Uhlenbeck equation from lambdas matches its Gaussian, by either sampler") {
  const std::vector<double> pull{0.5, 1, 3};  // which makes the equation more than its bytes
  const std::vector<double> sigma{0.4, 1, 0.7};
  const auto equation = heap::equation(3, heap::diagonal(sigma), [](const auto& at) {
                          return at.diffusion + at.drift;
                        }).with_drift([pull](const auto& at, int i) { return -pull[i] * at.x(i); });
  const auto exact_at = [&](double t) -> heap::Function {
    return [=](Point x) {
      double u = 1;
      for (int i = 0; i < 3; ++i) {
        const double decay = std::exp(-pull[i] * t);
        const double variance = 1 + heap::square(sigma[i]) * (1 - decay * decay) / (2 * pull[i]);
        u *= std::exp(-heap::square(x[i] * decay) / (2 * variance)) / std::sqrt(variance);
      }
      return u;
    };
  };
  const heap::Problem problem{equation, exact_at(0), {0.5, {{-1, 1}, {0, 1}, {0.5, 0.5}}}};
  const heap::Solution solution = solve(problem, quick());
  const double error = error_in_region(problem, solution, exact_at(0.5));
  CHECK(error < 0.01);
  CHECK(std::abs(std::log(solution.report().error_estimate / error)) < std::log(5));

  const auto widely = problem.sampled_by([](double, heap::Draws& random, std::span<double> x) {
    for (double& coordinate : x) coordinate = random.normal(0.2, 0.9);
  });
  CHECK(error_in_region(problem, solve(widely, quick()), exact_at(0.5)) < 0.01);
}

/// One noise moves x₀ by (1 + t) x₁ / 2 and x₁ by 1/2, so that σ has one column and depends on time and place.
struct Sheared {
  int dim = 2;
  int noises = 1;
  auto diffusion(const auto& at, int i, int /*k*/) const { return i == 0 ? (1 + at.t) * at.x(1) / 2 : 0.5; }
  auto rhs(const auto& at) const { return at.diffusion; }
};

TEST_CASE("a state-dependent matrix gives the exact second moments") {
  const heap::Problem problem{Sheared{}, [](Point x) { return x[0] * (x[0] + x[1]); }, {0.5, {0.5, 1.5}}};
  // u = x₀² + x₀x₁ + a x₁² + b x₁ + c, with a' = (1 + t)² / 4, b' = (1 + t) / 4 and c' = a / 4.
  const auto exact = [](Point x) {
    const double t = 0.5;
    const double constant = ((std::pow(1 + t, 4) - 1) / 4 - t) / 48;
    return x[0] * (x[0] + x[1]) + (std::pow(1 + t, 3) - 1) / 12 * x[1] * x[1] + (t + t * t / 2) / 4 * x[1] + constant;
  };
  REQUIRE(error_in_region(problem, solve(problem, quick()), exact) < 0.015);
}

}  // namespace own_equation_test

TEST_CASE("a source does not hide the drift from the probes when g is zero") {
  // With dx0 = x1 dt + dW0, the mean of x0² over [0, T] depends on x1.
  const auto cost = heap::equation(2, heap::isotropic(0.3), [](const auto& at) {
                      return at.diffusion + at.drift + square(at.x(0));
                    }).with_drift([](const auto& at, int i) { return at.x(1) * (i == 0 ? 1 : 0); });
  const heap::Problem problem{cost, [](heap::Point) { return 0.0; }, {.horizon = 1}};
  const heap::Solution solution = heap::solve(problem, {.accuracy = heap::Accuracy::draft, .ansatz = {.widths = {12}}});
  for (const double x1 : {-0.8, 0.8}) {
    const double exact = 0.25 + 0.5 * x1 + x1 * x1 / 3 + 0.09 / 2 + 0.09 / 12;
    CHECK(std::abs(solution.value(std::vector{0.5, x1}) - exact) < 0.03);
  }
  auto flat = cost;
  flat.dim = 1;
  CHECK_THROWS_WITH((heap::Problem{flat, heap::logistic(0), {.horizon = 1}}), heap::test::mentions("x[1] is read"));
}
