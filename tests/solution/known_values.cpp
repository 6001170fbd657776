#include <heap/solution/obstacle.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace known_values_test {

using heap::test::quick;
using Numbers = std::vector<double>;

TEST_CASE("an American put is its payoff at maturity and deep in the money, and never less") {
  const heap::Market market{.spots = {100}, .volatilities = 0.2, .rate = 0.08};
  const heap::Function fitted = [](heap::Point x) { return std::max(100 - x[0], 0.0); };
  const heap::Function payoff = GENERATE_COPY(heap::basket_put(100), fitted);
  const heap::Valuation put = heap::price(market, {payoff, 1, heap::Exercise::american, 0.3}, quick());
  for (int k = 0; k < 60; ++k) {
    const Numbers x{60 + 2.5 * k};
    CHECK(put.price(x, 1) == payoff(x));
    for (const double t : {0.0, 0.6, 0.99}) CHECK(put.price(x, t) >= payoff(x));
  }
  const Numbers deep{72};
  CHECK(put.delta(deep)[0] == Approx(-1).epsilon(1e-9));
  CHECK(std::abs(put.gamma(deep)[0]) < 1e-6);
  CHECK(put.theta(deep) == 0);
  const heap::Answers found = put.at(deep, {.gradient = true});
  CHECK(found.values[0] == 28);
  CHECK(found.lower[0] == 28);
  CHECK(found.gradients.values[0] == Approx(-1).epsilon(1e-9));
}

TEST_CASE("a European put has no negative price, but a forward has") {
  const heap::Market market{.spots = {100, 100}, .volatilities = {0.2, 0.3}};
  const heap::Valuation put = heap::price(market, {heap::min_put(85), 0.02}, quick());
  for (int k = 0; k < 200; ++k) CHECK(put.price(Numbers{80 + 0.2 * k, 120 - 0.1 * k}) >= 0);
  CHECK(heap::price(market, {"x[0] - 100", 0.02}, quick()).price(Numbers{90, 100}) == Approx(-10).epsilon(1e-3));
}

TEST_CASE("a narrow well below zero is not cut off") {
  const heap::Problem well{heap::FormulaEquation{.dim = 6, .sigma = 1, .rhs = "diffusion"},
                           "1 - 80 * exp(-dot(x, x) / 2e-4)",
                           {.horizon = 1e-4}};
  CHECK(!heap::detail::stays_nonnegative(heap::detail::setting_of(well)));
  CHECK(solve(well, {.accuracy = heap::Accuracy::draft, .points = 128}).value(Numbers(6)) == Approx(-9).epsilon(0.03));
}

TEST_CASE("a maturity of 0 gives the payoff") {
  const auto exercise = GENERATE(heap::Exercise::european, heap::Exercise::american);
  const heap::Valuation put =
      heap::price({.spots = {95}, .volatilities = 0.2, .rate = 0.05}, {heap::basket_put(100), 0, exercise}, quick());
  CHECK(put.price() == 5);
  CHECK(put.error() == 0);
  CHECK(put.delta() == Numbers{-1});
  CHECK(put.price(Numbers{101}) == 0);
}

TEST_CASE("simulated paths are not called extrapolation at their own dates") {
  const heap::Solution solution =
      solve(heap::pricing_problem({Numbers(5, 100), 0.3, 0, 0.4, 0.05}, {heap::basket_put(100), 1}), quick());
  heap::detail::Random random{4};
  int warned = 0;
  for (int path = 0; path < 200; ++path) {
    const double shared = random.normal();
    Numbers x(5);
    for (double& price : x)
      price = 100 * std::exp(0.3 * std::sqrt(0.75) * (std::sqrt(0.4) * shared + std::sqrt(0.6) * random.normal()));
    warned += solution.warning_at(x, 0.25) ? 1 : 0;
  }
  CHECK(warned <= 2);
  CHECK(solution.warning_at(Numbers(5, 200)));
  CHECK(solution.warning_at(Numbers(5, 2000), 0.25));
}

}  // namespace known_values_test
