#include <support/catch.hpp>
#include <support/quick_solve.hpp>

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
  const heap::Valuation value = heap::price(pair(), {.payoff = heap::spread_call(0), .maturity = 2}, small());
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

TEST_CASE("an American put on perfectly correlated assets is worth what a tree says of one") {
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
