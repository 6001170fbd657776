#pragma once

#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

/// The choice of a soft minimum, mean or soft maximum over the coordinates that explains an initial condition.
namespace heap::detail {

/// log(mean exp(rate y)) / rate
inline double pool(const Vector& y, double rate) {
  if (rate == 0) return average(y);
  const double shift = rate < 0 ? *std::min_element(y.begin(), y.end()) : *std::max_element(y.begin(), y.end());
  double mass = 0;
  for (const double coordinate : y) mass += std::exp(rate * (coordinate - shift));
  return shift + std::log(mass / static_cast<double>(y.size())) / rate;
}

struct PoolChoice {
  Vector origin;         // pools are of y − origin
  double unit = 1;       // the rate at which a pool starts to tell the coordinates apart
  double rate = 0;       // of the pool whose gradient is most nearly parallel to the initial condition's
  double explained = 0;  // the share of the squared gradient that is parallel
};

class PoolSearch {
 public:
  /// `y` is a sample, whose first points are `first`.
  PoolSearch(const Setting& setting, const PointSet& y, const PointSet& first)
      : setting_(setting), y_(y.count, Vector(setting.dim)), slopes_(gradients_of(setting, setting.initial, first)) {
    for (Index p = 0; p < y.count; ++p) y.get(p, y_[p]);
  }

  /// For coordinates that are all alike.
  PoolChoice even() const { return about(Vector(setting_.dim)); }

  /// Also tries the coordinates relative to the region's centre, and the weights of a basket.
  PoolChoice any() const {
    Vector centre;
    for (int i = 0; i < setting_.dim; ++i) {
      const auto [lower, upper] = setting_.region[i];
      centre.push_back(setting_.logarithmic ? std::log(lower * upper) / 2 : (lower + upper) / 2);
    }
    PoolChoice best = even();
    for (const Vector& origin : {centre, setting_.logarithmic ? basket_origin() : centre}) {
      if (const PoolChoice other = about(origin); other.explained > best.explained + 1e-9) best = other;
    }
    return best;
  }

 private:
  /// Σ w_i x_i is the pool of rate 1 about −log w.
  Vector basket_origin() const {
    Vector weights(setting_.dim);
    for (std::size_t p = 0; p < slopes_.size(); ++p) {
      for (int i = 0; i < setting_.dim; ++i) weights[i] += std::abs(slopes_[p][i]) * std::exp(-y_[p][i]);
    }
    const double heaviest = largest(weights);
    for (double& weight : weights) weight = heaviest > 0 ? -std::log(std::max(weight / heaviest, 1e-9)) : 0;
    return weights;
  }

  PoolChoice about(const Vector& origin) const {
    // Over time, a coordinate counts by how far it moves, not by where it starts.
    Vector means(setting_.dim);
    for (std::size_t p = 0; p < y_.size() && !setting_.is_uniform(); ++p) {
      add_scaled(means.data(), 1.0 / static_cast<double>(y_.size()), y_[p].data(), setting_.dim);
    }
    double dispersion = 0;
    for (const Vector& y : y_) dispersion += square(moments_of(difference(y, means)).deviation);
    dispersion *= setting_.dim / (setting_.dim - 1.0) / static_cast<double>(y_.size());
    PoolChoice best{origin, dispersion > 0 ? 1 / std::sqrt(dispersion) : 1};

    Vector rates{0};
    if (setting_.logarithmic) rates.insert(rates.end(), {1, -1});  // arithmetic and harmonic means of prices
    for (double rate = best.unit; rate <= tuning::sharpest_pool * best.unit; rate *= 2)
      rates.insert(rates.end(), {rate, -rate});
    for (const double rate : rates) {
      if (const double share = explained(origin, rate); share > best.explained) best = {origin, best.unit, rate, share};
    }
    return best;
  }

  double explained(const Vector& origin, double rate) const {
    double parallel = 0;
    double all = 0;
    for (std::size_t p = 0; p < slopes_.size(); ++p) {
      Vector shares = difference(y_[p], origin);
      const double level = pool(shares, rate);
      for (double& share : shares) share = std::exp(rate * (share - level));
      parallel += square(inner(shares, slopes_[p])) / inner(shares, shares);
      all += inner(slopes_[p], slopes_[p]);
    }
    return all > 0 ? parallel / all : 0;
  }

  const Setting& setting_;
  std::vector<Vector> y_;
  std::vector<Vector> slopes_;
};

}  // namespace heap::detail
