#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace heap::test {

/// Prices a contract on one lognormal asset by summing over a grid of log prices, from each date to the one before.
struct OneAsset {
  using Value = std::function<double(double price)>;

  double volatility;
  double rate;
  double dividend = 0;

  /// `on_date` gives the value just before a date from that just after it, which is 0 at the last.
  double price(double spot, const std::vector<double>& dates,
               const std::function<double(const Value& later, double price, double date)>& on_date) const {
    constexpr int side = 1500;
    const double step = 7 * volatility * std::sqrt(dates.back()) / side;
    std::vector<double> values(2 * side + 1);
    const Value later = [&](double price) {
      const double place = std::clamp(std::log(price / spot) / step + side, 0.0, 2 * side - 1e-9);
      const auto below = static_cast<std::size_t>(place);
      return std::lerp(values[below], values[below + 1], place - std::floor(place));
    };
    for (std::size_t k = dates.size(); k-- > 0;) {
      // The mean over each cell, as a jump may lie within it.
      constexpr int parts = 64;
      std::vector<double> paid(values.size());
      for (int j = 0; j < parts * (2 * side + 1); ++j)
        paid[j / parts] += on_date(later, spot * std::exp(step * ((j + 0.5) / parts - 0.5 - side)), dates[k]) / parts;
      const double time = dates[k] - (k > 0 ? dates[k - 1] : 0);
      const double mean = (rate - dividend - volatility * volatility / 2) * time;
      const int reach = static_cast<int>(7 * volatility * std::sqrt(time) / step);
      std::fill(values.begin(), values.end(), 0);
      for (int move = -reach; move <= reach; ++move) {
        const double variance = volatility * volatility * time;
        const double weight = std::exp(-rate * time - std::pow(move * step - mean, 2) / (2 * variance)) * step /
                              std::sqrt(2 * M_PI * variance);
        for (int j = 0; j <= 2 * side; ++j) values[j] += weight * paid[std::clamp(j + move, 0, 2 * side)];
      }
    }
    return values[side];
  }
};

}  // namespace heap::test
