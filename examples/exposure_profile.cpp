// The exposure profile of an American basket put: its mean value and 95% quantile at 20 dates, on simulated paths.
// One solve gives the value on every path and date. Nested simulation checks it at three of them.
#include <heap/heap.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr int assets = 3;
constexpr int dates = 20;
constexpr double maturity = 1;
constexpr double strike = 100;
constexpr double rate = 0.05;
constexpr double correlation = 0.4;
constexpr std::array<double, assets> volatilities{0.2, 0.3, 0.25};

using Prices = std::array<double, assets>;

double payoff(const Prices& x) { return std::max(strike - std::accumulate(x.begin(), x.end(), 0.0) / assets, 0.0); }

/// Paths on which the option is still alive. The holder exercises it where waiting is worth less than a cent or two.
class Scenarios {
 public:
  std::vector<Prices> alive;
  std::vector<double> values;  // of the option on each

  Scenarios(const heap::Valuation& option, std::vector<Prices> starts, double date, std::mt19937_64& random)
      : alive(std::move(starts)), option_(option), date_(date), random_(random) {}

  double date() const { return date_; }

  /// Moves on to a later date, and returns all that exercise pays then.
  double advance(double date) {
    const double step = date - std::exchange(date_, date);
    std::vector<double> points;
    for (Prices& x : alive) {
      const double shared = std::sqrt(correlation) * normal_(random_);
      for (int i = 0; i < assets; ++i) {
        const double noise = shared + std::sqrt(1 - correlation) * normal_(random_);
        x[i] *=
            std::exp((rate - volatilities[i] * volatilities[i] / 2) * step + volatilities[i] * std::sqrt(step) * noise);
        points.push_back(x[i]);
      }
    }
    const std::vector<double> prices = option_.prices(points, date);
    double paid = 0;
    values.clear();
    for (std::size_t p = 0; p < prices.size(); ++p) {
      if (payoff(alive[p]) > 0 && prices[p] < payoff(alive[p]) + 0.015) {
        paid += payoff(alive[p]);
      } else {
        alive[values.size()] = alive[p];
        values.push_back(prices[p]);
      }
    }
    alive.resize(values.size());
    return paid;
  }

 private:
  const heap::Valuation& option_;
  double date_;
  std::mt19937_64& random_;
  std::normal_distribution<double> normal_;
};

struct Exposure {
  double mean;
  double quantile;
};

/// Of so many paths, on the rest of which the option has ended.
Exposure exposure_of(std::vector<double> values, std::size_t paths) {
  values.resize(paths);
  std::sort(values.begin(), values.end());
  return {std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(paths), values[paths * 95 / 100]};
}

/// The mean of what inner paths are paid. It takes from the solve only when to exercise.
double nested_value(const heap::Valuation& option, const Prices& x, double date, std::mt19937_64& random) {
  constexpr int paths = 1500;
  Scenarios inner(option, std::vector(paths, x), date, random);
  double value = 0;
  while (inner.date() < maturity) {
    const double paid = inner.advance(std::min(inner.date() + maturity / 40, maturity));
    value += std::exp(-rate * (inner.date() - date)) * paid / paths;
  }
  return value;
}

}  // namespace

int main() {
  const heap::Market market{.spots = {100, 95, 105},
                            .volatilities = std::vector(volatilities.begin(), volatilities.end()),
                            .correlation = correlation,
                            .rate = rate};
  const heap::Valuation put = heap::price(market, {heap::basket_put(strike), maturity, heap::Exercise::american});

  constexpr std::size_t paths = 20000;
  constexpr std::size_t checked = 100;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same paths on every run
  Scenarios outer(put, std::vector(paths, Prices{100, 95, 105}), 0, random);
  bool agrees = true;
  std::printf("date   mean    95%%\n");
  for (int k = 1; k <= dates; ++k) {
    outer.advance(maturity * k / (dates + 1));
    const Exposure all = exposure_of(outer.values, paths);
    std::printf("%.2f %6.3f %6.3f", outer.date(), all.mean, all.quantile);
    if (k % 6 == 0) {
      std::vector<double> nested;
      for (std::size_t p = 0; p < checked; ++p)
        nested.push_back(nested_value(put, outer.alive[p], outer.date(), random));
      const Exposure own = exposure_of({outer.values.begin(), outer.values.begin() + checked}, checked);
      const Exposure other = exposure_of(nested, checked);
      std::printf("   on %zu live paths %.3f and %.3f, nested %.3f and %.3f", checked, own.mean, own.quantile,
                  other.mean, other.quantile);
      agrees =
          agrees && std::abs(own.mean / other.mean - 1) < 0.02 && std::abs(own.quantile / other.quantile - 1) < 0.04;
    }
    std::printf("\n");
  }
  return agrees ? 0 : 1;
}
