#include <heap/heap.hpp>
#include <support/catch.hpp>
#include <support/one_asset.hpp>

namespace contracts_test {

using heap::Answers;
using heap::Estimates;
using heap::Market;
using heap::Option;
using heap::test::OneAsset;
using Pricer = std::function<double(const Market&)>;
using Terms = std::function<double(const OneAsset::Value&, double, double)>;

const heap::SolveOptions draft{.accuracy = heap::Accuracy::draft};

Market three() {
  return {{100, 90, 115}, {0.3, 0.2, 0.4}, {0.01, 0.03, 0}, {{1, 0.5, 0.1}, {0.5, 1, -0.2}, {0.1, -0.2, 1}}, 0.05};
}

double normal(double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

/// The geometric mean of a market's assets is one lognormal asset.
Pricer on_geometric_mean(const std::function<double(const OneAsset&, double spot)>& price) {
  return [=](const Market& market) {
    const auto count = static_cast<int>(market.spots.size());
    double spot = 1;
    double variance = 0;
    double loss = 0;
    for (int i = 0; i < count; ++i) {
      spot *= std::pow(market.spots[i], 1.0 / count);
      loss += (market.dividends[i] + heap::square(market.volatilities[i]) / 2) / count;
      for (int j = 0; j < count; ++j)
        variance += market.volatilities[i] * market.volatilities[j] * market.correlation(i, j) / (count * count);
    }
    return price({std::sqrt(variance), market.rate, loss - variance / 2}, spot);
  };
}

Pricer on_geometric_mean(const std::vector<double>& dates, const Terms& terms) {
  return on_geometric_mean([=](const OneAsset& asset, double spot) { return asset.price(spot, dates, terms); });
}

/// Within its bar, give or take the reference's own error, and with a bar below `width` of it.
void check_entry(const Estimates& found, std::size_t k, double truth, double width) {
  CAPTURE(k, found.values[k], found.errors[k], truth);
  CHECK(std::abs(found.values[k] - truth) < 1.5 * found.errors[k] + 1e-3 * std::abs(truth));
  CHECK(found.errors[k] < width * std::abs(truth));
}

void check_price(const Answers& found, double truth, double width) {
  CAPTURE(found.values[0], found.errors[0], truth);
  CHECK(std::abs(found.values[0] - truth) < 1.5 * found.errors[0] + 1e-5 * truth);
  CHECK(found.errors[0] < width * truth);
}

/// Against bumps of the reference, for a market of `three`.
void check_greeks(const Option& option, const Pricer& reference, double width) {
  const Answers found =
      heap::price(three(), option, draft)
          .at(three().spots, {.tolerance = 1e-3, .gradient = true, .vega = true, .rho = true, .correlation = true});
  const auto slope = [&](double step, const auto& bump) {
    Market up = three();
    Market down = three();
    bump(up, step), bump(down, -step);
    return (reference(up) - reference(down)) / (2 * step);
  };
  check_price(found, reference(three()), width / 10);
  check_entry(found.gradients, 1, slope(0.5, [](Market& m, double by) { m.spots[1] += by; }), width);
  check_entry(found.vegas, 0, slope(0.005, [](Market& m, double by) { m.volatilities = {0.3 + by, 0.2, 0.4}; }), width);
  check_entry(found.vegas, 2, slope(0.005, [](Market& m, double by) { m.volatilities = {0.3, 0.2, 0.4 + by}; }), width);
  check_entry(found.rhos, 0, slope(0.002, [](Market& m, double by) { m.rate += by; }), width);
  const double by_correlation = slope(0.02, [](Market& m, double by) {
    m.correlation = {{1, 0.5, 0.1 + by}, {0.5, 1, -0.2}, {0.1 + by, -0.2, 1}};
  });
  for (const std::size_t k : {2, 6}) check_entry(found.correlations, k, by_correlation, 3 * width);
}

const heap::Definitions with_index{.define = {{"index", "prod(x)**(1 / 3)"}}};

TEST_CASE("a Bermudan put's price and Greeks match a sum over a grid") {
  const std::vector<double> dates{0.25, 0.6, 1};
  const Option put{
      .payoff = heap::geometric_put(105), .maturity = 1, .exercise = heap::Exercise::bermudan, .exercise_dates = dates};
  check_greeks(
      put, on_geometric_mean(dates, [](const auto& later, double s, double) { return std::max(later(s), 105 - s); }),
      0.03);
}

TEST_CASE("so do those of a digital") {
  const Option digital{heap::digital({"index > 115", with_index}, 10), 1};
  const auto exact = [](const OneAsset& asset, double spot) {
    const double d2 = (std::log(spot / 115) + asset.rate - asset.dividend) / asset.volatility - asset.volatility / 2;
    return 10 * std::exp(-asset.rate) * normal(d2);
  };
  check_greeks(digital, on_geometric_mean(exact), 0.03);
}

TEST_CASE("so do those of an autocall with coupons") {
  const std::vector<double> dates{0.5, 1, 1.5};
  const Option note{
      .payoff = {"100 if index > 80 else index", with_index},
      .maturity = 1.5,
      .events = {heap::coupon(dates, heap::Function("3 if index > 90 else 0", with_index)),
                 heap::autocall(dates, heap::Function("index > 110 - 4 * t", with_index), "100 + 5 * t")}};
  const auto terms = [](const auto& later, double s, double t) {
    const double held = t < 1.5 ? later(s) : s > 80 ? 100 : s;
    return s > 110 - 4 * t ? 100 + 5 * t : held + (s > 90 ? 3 : 0);
  };
  check_greeks(note, on_geometric_mean(dates, terms), 0.1);
}

const Market one{{100}, 0.25, 0, 0, 0.05};

Answers today(const Market& market, const Option& option, const heap::AnswerOptions& asked = {.tolerance = 1e-3}) {
  return heap::price(market, option, draft).at(market.spots, asked);
}

TEST_CASE("cash dividends lower the price on their dates") {
  const Option call{.payoff = heap::basket_call(100), .maturity = 1, .events = {heap::cash_dividend({0.3, 0.8}, 3)}};
  const Pricer reference = on_geometric_mean({0.3, 0.8, 1}, [](const auto& later, double s, double t) {
    return t < 1 ? later(s - 3) : std::max(s - 100, 0.0);
  });
  const Answers found = today(one, call, {.tolerance = 1e-3, .vega = true, .rho = true});
  check_price(found, reference(one), 1e-3);
  check_entry(found.vegas, 0, (reference({{100}, 0.255, 0, 0, 0.05}) - reference({{100}, 0.245, 0, 0, 0.05})) / 0.01,
              0.01);
  check_entry(found.rhos, 0, (reference({{100}, 0.25, 0, 0, 0.052}) - reference({{100}, 0.25, 0, 0, 0.048})) / 0.004,
              0.01);

  // An American call is only ever exercised just before a dividend.
  Option american = call;
  american.exercise = heap::Exercise::american;
  const Pricer exercised = on_geometric_mean(
      {0.3, 0.8, 1}, [](const auto& later, double s, double t) { return std::max(t < 1 ? later(s - 3) : 0, s - 100); });
  check_price(today(one, american), exercised(one), 3e-3);
}

TEST_CASE("a bracket holds a note that the issuer may call and the holder may put") {
  const Option note{.payoff = "max(x[0], 100)",
                    .maturity = 2,
                    .events = {{{0.5, 1.5}, "min(u, max(x[0], 112))"}, {{1}, "max(u, 103)"}}};
  const double truth = on_geometric_mean({0.5, 1, 1.5, 2}, [](const auto& later, double s, double t) {
    return t == 2 ? std::max(s, 100.0) : t == 1 ? std::max(later(s), 103.0) : std::min(later(s), std::max(s, 112.0));
  })(one);
  const Answers found = today(one, note);
  check_price(found, truth, 1e-3);
  CHECK((found.lower[0] < truth * (1 + 1e-5) && truth * (1 - 1e-5) < found.upper[0]));
}

TEST_CASE("paths have no bias over many dates, whether or not the option may be exercised") {
  std::vector<double> dates;
  for (int k = 1; k <= 64; ++k) dates.push_back(k / 64.0);
  const Option put{.payoff = heap::basket_put(100),
                   .maturity = 1,
                   .exercise = heap::Exercise::bermudan,
                   .exercise_dates = dates,
                   .events = {heap::knock_out(dates, "x[0] > 112")}};
  const auto terms = [](const auto& later, double s, double) { return s > 112 ? 0 : std::max(later(s), 100 - s); };
  // A draft field does not last so many dates, and on a busy machine this one takes all of the default budget.
  check_price(heap::price(one, put).at(one.spots, {.tolerance = 0.01, .seconds = 300}),
              on_geometric_mean(dates, terms)(one), 0.01);
}

/// Of a call struck at 100, from the sums of the variance and of the rates over its life.
double black(double spot, double variance, double rate, double dividend = 0) {
  const double d1 = (std::log(spot / 100) + rate - dividend + variance / 2) / std::sqrt(variance);
  return spot * std::exp(-dividend) * normal(d1) - 100 * std::exp(-rate) * normal(d1 - std::sqrt(variance));
}

TEST_CASE("many dates of exercise leave gamma a narrow bar") {
  std::vector<double> dates;
  for (int month = 1; month <= 24; ++month) dates.push_back(month / 12.0);
  const Market market{.spots = {100}, .volatilities = 0.2, .rate = 0.05};
  const Option put{
      .payoff = heap::basket_put(100), .maturity = 2, .exercise = heap::Exercise::bermudan, .exercise_dates = dates};
  const Answers found = heap::price(market, put).at(market.spots, {.gradient = true, .hessian_diagonal = true});
  // By QuantLib's finite differences, on 4000 times and 2000 prices.
  check_entry(found.gradients, 0, -0.384295, 0.015);
  check_entry(found.hessian_diagonals, 0, 0.0176154, 0.05);
  CHECK(std::abs(found.hessian_diagonals.values[0] / 0.0176154 - 1) < 0.02);
}

TEST_CASE("a continuous barrier matches the method of images") {
  const auto exact = [](double sigma) {
    return black(100, sigma * sigma, 0.05) - std::pow(0.9, 0.1 / (sigma * sigma) - 1) * black(81, sigma * sigma, 0.05);
  };
  const Answers found = today(one, {.payoff = heap::basket_call(100), .maturity = 1, .barrier = {.lower = 90}},
                              {.tolerance = 1e-3, .vega = true});
  check_price(found, exact(0.25), 3e-3);
  check_entry(found.vegas, 0, (exact(0.251) - exact(0.249)) / 0.002, 0.2);
}

TEST_CASE("stepped curves give Black's formula in their sums, with today's numbers in theta") {
  const Market market{.spots = {100},
                      .volatility_curve = {{0.25, 3}, {0.4, 0.2}},
                      .dividend_curve = {{1, 2}, {0.01, 0.04}},
                      .rate_curve = {{0.5, 1.5, 2}, {0.02, 0.06, 0.03}}};
  const auto exact = [](double sigma, double rate, double date) {
    return black(100, heap::square(0.4 + sigma) * (0.25 - date) + heap::square(0.2 + sigma) * 1.75,
                 0.085 + 2 * rate - 0.02 * date, 0.05 - 0.01 * date);
  };
  const heap::Valuation call = heap::price(market, {heap::basket_call(100), 2});
  CHECK(call.price() == Approx(exact(0, 0, 0)).epsilon(5e-4));
  CHECK(call.vega()[0] == Approx((exact(1e-4, 0, 0) - exact(-1e-4, 0, 0)) / 2e-4).epsilon(3e-3));
  CHECK(call.rho() == Approx((exact(0, 1e-4, 0) - exact(0, -1e-4, 0)) / 2e-4).epsilon(3e-3));
  CHECK(call.theta() == Approx((exact(0, 0, 1e-4) - exact(0, 0, -1e-4)) / 2e-4).epsilon(5e-3));
  CHECK(call.price(market.spots) == Approx(exact(0, 0, 0)).epsilon(2e-3));
}

}  // namespace contracts_test
