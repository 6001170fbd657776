#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <random>

namespace price_test {

using heap::Market;
using heap::Point;
using heap::test::mentions;

double normal(double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

heap::SolveOptions small() {
  return {.accuracy = heap::Accuracy::draft, .points = 256, .ansatz = {.widths = {16, 16}}};
}

Market pair() { return {{105, 95}, {0.35, 0.2}, {0.04, 0.01}, {{1, -0.3}, {-0.3, 1}}, 0.05}; }

/// Margrabe's price of giving the second asset of `pair` for the first.
double exchange(double first, double second, double to_go) {
  const double deviation = std::sqrt((0.35 * 0.35 + 0.2 * 0.2 + 2 * 0.3 * 0.35 * 0.2) * to_go);
  const double received = first * std::exp(-0.04 * to_go);
  const double given = second * std::exp(-0.01 * to_go);
  const double d1 = std::log(received / given) / deviation + deviation / 2;
  return received * normal(d1) - given * normal(d1 - deviation);
}

TEST_CASE("an exchange option's price and Greeks match Margrabe's, today and later") {
  heap::SolveOptions options = small();
  options.tolerance = 1e-3;
  const heap::Valuation value = heap::price(pair(), {.payoff = heap::spread_call(0), .maturity = 2}, options);
  const std::vector<double> points{105, 95, 95, 105};
  for (const double t : {0.0, 0.7}) {
    for (std::size_t p = 0; p < 2; ++p) {
      CAPTURE(t, p);
      const auto exact = [&](double first, double second, double later = 0) {
        return exchange(points[2 * p] + first, points[2 * p + 1] + second, 2 - t - later);
      };
      CHECK(std::abs(value.prices(points, t)[p] / exact(0, 0) - 1) < 0.015);
      CHECK(std::abs(value.deltas(points, t)[2 * p] / (exact(0.5, 0) - exact(-0.5, 0)) - 1) < 0.03);
      CHECK(std::abs(value.deltas(points, t)[2 * p + 1] / (exact(0, 0.5) - exact(0, -0.5)) - 1) < 0.03);
      const double cross = exact(0.5, 0.5) - exact(0.5, -0.5) - exact(-0.5, 0.5) + exact(-0.5, -0.5);
      CHECK(std::abs(value.gammas(points, t)[4 * p + 1] / cross - 1) < 0.25);
      CHECK(std::abs(value.thetas(points, t)[p] * 0.02 / (exact(0, 0, 0.01) - exact(0, 0, -0.01)) - 1) < 0.15);
    }
  }
  const auto today = [](double first, double second, double later = 0) {
    return exchange(105 + first, 95 + second, 2 - later);
  };
  CHECK(std::abs(value.price() - today(0, 0)) <= 2 * value.error());
  CHECK(value.error() < 1e-3 * value.price());
  CHECK(std::abs(value.delta()[1] / (today(0, 0.5) - today(0, -0.5)) - 1) < 2e-3);
  CHECK(std::abs(value.gamma()[1] / (today(0.5, 0.5) - today(0.5, -0.5) - today(-0.5, 0.5) + today(-0.5, -0.5)) - 1) <
        0.02);
  CHECK(std::abs(value.theta() * 0.02 / (today(0, 0, 0.01) - today(0, 0, -0.01)) - 1) < 5e-3);
  CHECK(std::abs(value.at(value.spots(), {.time = 0.7}).values[0] / today(0, 0, 0.7) - 1) < 1e-3);
  CHECK_THROWS_WITH(value.price(value.spots(), 2.1), mentions("t must be between 0 and 2"));
}

TEST_CASE("an American put on perfectly correlated assets is worth what a tree says of one", "[long]") {
  constexpr int steps = 400;
  const double up = std::exp(0.3 / std::sqrt(steps));
  const double chance = (std::exp(0.06 / steps) - 1 / up) / (up - 1 / up);
  std::vector<double> tree(steps + 2);
  for (int step = steps; step >= 0; --step) {
    for (int k = 0; k <= step; ++k) {
      const double held = std::exp(-0.08 / steps) * std::lerp(tree[k], tree[k + 1], chance);
      tree[k] = std::max(held, 100 - 100 * std::pow(up, 2 * k - step));
    }
  }
  // The geometric mean has the volatility 0.3, and these dividends give it the yield 0.02.
  const Market market{{80, 125}, {0.2, 0.4}, {0, 0.03}, 1.0, 0.08};
  const heap::Option put{heap::geometric_put(100), 1, heap::Exercise::american};
  const heap::Valuation value = heap::price(market, put, small());
  CHECK(std::abs(value.price(market.spots) / tree[0] - 1) < 0.015);
  CHECK(std::abs(value.price() / tree[0] - 1) < 5e-3);
  CHECK(value.bracket().lower < tree[0] + 0.005);  // the tree's own error
  CHECK(value.bracket().upper > tree[0] - 0.005);
  CHECK(value.bracket().upper - value.bracket().lower < 0.02 * tree[0]);
}

TEST_CASE("a European option's field waits until it is read, and changes none of its answers") {
  int recordings = 0;
  const auto payoff = [&](const heap::Symbols& x) { return ++recordings, max(x[0] - x[1], 0); };
  const heap::Valuation value = heap::price(pair(), {.payoff = payoff, .maturity = 2}, small());
  const int at_first = recordings;
  const heap::Answers before = value.greeks();
  CHECK(std::abs(before.values[0] - exchange(105, 95, 2)) <= 2 * before.errors[0]);
  CHECK(!value.solution().has_field());
  CHECK(!value.solution().report_so_far());
  CHECK_THROWS_WITH(value.at(std::vector{105.0, -1.0}), mentions("positive price"));

  const auto give_up = [](double /*share*/) { throw heap::RunError("stopped"); };
  CHECK_THROWS_WITH(value.solution().solve_field(give_up), mentions("stopped"));
  CHECK(std::abs(value.price(value.spots()) / exchange(105, 95, 2) - 1) < 0.015);
  CHECK(value.solution().has_field());
  CHECK(recordings == at_first);  // so a payoff may refer to what is gone by then
  const heap::Answers after = value.at(value.spots(), {.gradient = true, .rate = true, .vega = true, .rho = true});
  CHECK(after.values == before.values);
  CHECK(after.vegas.values == before.vegas.values);
}

TEST_CASE("a geometric call on many assets with one correlation has the price and the deltas of one asset") {
  constexpr int assets = 70;
  const double correlation = GENERATE(0.0, 0.4, -0.01);
  Market market{std::vector(assets, 100.0), 0.0, 0.0, correlation, 0.03};
  std::vector<double> volatilities;
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < assets; ++i) {
    volatilities.push_back(0.15 + 0.005 * i);
    sum += volatilities[i] / assets;
    squares += volatilities[i] * volatilities[i] / assets;
  }
  market.volatilities = volatilities;
  const double variance = correlation * sum * sum + (1 - correlation) * squares / assets;
  const double forward = 100 * std::exp(0.03 - squares / 2 + variance / 2);
  const double d1 = (std::log(forward / 95) + variance / 2) / std::sqrt(variance);
  const double received = std::exp(-0.03) * forward * normal(d1);
  const double exact = received - std::exp(-0.03) * 95 * normal(d1 - std::sqrt(variance));

  const heap::Valuation value = heap::price(market, {heap::geometric_call(95), 1}, {.accuracy = heap::Accuracy::draft});
  const heap::Answers found = value.at(market.spots, {.gradient = true, .hessian_diagonal = true});
  CHECK(std::abs(found.values[0] - exact) <= 2 * found.errors[0]);
  CHECK(found.errors[0] < 1e-2 * exact);
  const double delta = received / 100 / assets;
  const double density = std::exp(-d1 * d1 / 2) / std::sqrt(2 * std::numbers::pi * variance);
  const double gamma = delta / 100 * ((1 + density / normal(d1)) / assets - 1);
  for (const int i : {0, assets - 1}) {
    CHECK(std::abs(found.gradients.values[i] - delta) <= 2 * found.gradients.errors[i]);
    CHECK(std::abs(found.hessian_diagonals.values[i] - gamma) <= 2 * found.hessian_diagonals.errors[i]);
  }
  CHECK(!value.solution().has_field());
}

TEST_CASE("far_points lists just the points that have a warning") {
  const heap::Solution solution = heap::price(pair(), {.payoff = heap::spread_call(0), .maturity = 2}).solution();
  std::mt19937_64 random(5);
  std::lognormal_distribution<double> prices(std::log(100), 0.8);
  std::vector<double> points(2000);
  for (double& x : points) x = prices(random);
  for (const double t : {0.0, 1.5, 2.0}) {
    std::vector<heap::Index> warned;
    for (heap::Index p = 0; p < 1000; ++p) {
      if (solution.warning_at(Point(points).subspan(2 * p, 2), t)) warned.push_back(p);
    }
    CHECK((!warned.empty() && warned.size() < 1000));
    CHECK(solution.far_points(points, t) == warned);
  }
}

TEST_CASE("the further payoffs") {
  const std::vector<double> x{1, 2, 6};
  CHECK(heap::basket_put(5)(x) == 2);
  CHECK(heap::basket_call(1, {2, -1, 0.5})(x) == 2);
  CHECK(heap::basket_put(4, {2, -1, 0.5})(x) == 1);
  CHECK(heap::max_put(7)(x) == 1);
  CHECK(heap::min_call(0.5)(x) == 0.5);
  CHECK(heap::min_put(0.5)(x) == 0);
}

TEST_CASE("a bad market or option is refused with the argument's name") {
  const heap::Option option{heap::spread_call(0), 1};
  const auto refused = [](const Market& market, const heap::Option& contract, const char* name) {
    CHECK_THROWS_WITH(heap::pricing_problem(market, contract), mentions(name));
  };
  refused({}, option, "spots");
  refused({{1, -1}, 0.2}, option, "spots");
  refused({{1, 1}}, option, "volatilities");
  refused({{1, 1}, {0.2, -0.1}}, option, "volatilities");
  refused({{1, 1}, 0.2, {0, 0, 0}}, option, "dividends");
  refused({{1, 1, 1}, 0.2, 0, pair().correlation}, option, "correlation");
  refused({{1, 1, 1}, 0.2, 0, -0.6}, {heap::max_call(1), 1}, "correlation");
  refused({{1, 1}, 0.2, 0, 0, HUGE_VAL}, option, "rate");
  refused({{1, 1, 1}, 0.2}, option, "spread_call");
  refused(pair(), {{}, 1}, "payoff");
  refused(pair(), {option.payoff, -1}, "maturity");
  refused(pair(), {.payoff = option.payoff, .maturity = 1, .range = 1}, "range");
}

}  // namespace price_test
