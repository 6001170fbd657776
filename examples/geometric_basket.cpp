// A call on the geometric mean of 20 correlated assets, all different, against its closed form.
#include <heap/heap.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

constexpr int assets = 20;
constexpr double strike = 100;

struct Quote {
  double price;
  double exposure;  // spot times delta, which is the same for every asset
};

/// The geometric mean is itself lognormal, so Black's formula prices the call with a year to go.
Quote closed_form(const heap::Market& market) {
  double mean = 0;
  double variance = 0;
  for (int i = 0; i < assets; ++i) {
    const double sigma = market.volatilities[i];
    mean += (std::log(market.spots[i]) + market.rate - market.dividends[i] - sigma * sigma / 2) / assets;
    for (int j = 0; j < assets; ++j) variance += sigma * market.volatilities[j] * market.correlation(i, j);
  }
  const double deviation = std::sqrt(variance) / assets;
  const double forward = std::exp(mean + deviation * deviation / 2);
  const double d2 = (mean - std::log(strike)) / deviation;
  const auto discounted_normal = [&](double z) { return std::exp(-market.rate) * std::erfc(-z / std::sqrt(2.0)) / 2; };
  const double in_assets = forward * discounted_normal(d2 + deviation);
  return {in_assets - strike * discounted_normal(d2), in_assets / assets};
}

}  // namespace

int main() {
  std::vector<double> spots;
  std::vector<double> volatilities;
  std::vector<double> dividends;
  heap::Matrix correlation(assets);
  for (int i = 0; i < assets; ++i) {
    spots.push_back(80 + 2 * i);
    volatilities.push_back(0.4 - 0.012 * i);
    dividends.push_back(0.01 * (i % 4));
    for (int j = 0; j < assets; ++j) correlation[i].push_back(0.2 + 0.8 * std::pow(0.6, std::abs(i - j)));
  }
  const heap::Market market{spots, volatilities, dividends, correlation, 0.04};
  const heap::Valuation call = heap::price(market, {.payoff = heap::geometric_call(strike), .maturity = 1});

  const Quote exact = closed_form(market);
  const std::vector<double> delta = call.delta();
  double worst = 0;
  for (int i = 0; i < assets; ++i) worst = std::max(worst, std::abs(delta[i] * spots[i] / exact.exposure - 1));
  std::printf("price %.4f (exact %.4f), theta %.3f a year\n", call.price(), exact.price, call.theta());
  std::printf("delta of the first asset %.5f; the worst relative error of a delta is %.1e\n", delta[0], worst);
  return worst < 0.02 && std::abs(call.price() / exact.price - 1) < 0.005 ? 0 : 1;
}
