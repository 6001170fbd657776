#pragma once

#include <heap/backend/cpu/dots.hpp>
#include <heap/core/random.hpp>
#include <heap/tensor/tensor.hpp>

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

/// Evenly spread points for integrals, whose error falls much faster than that of independent draws.
namespace heap::detail {

/// A randomly shifted rank-1 lattice in the open unit cube, [dim, count], for a power of two of points. Each axis takes
/// the best of a few multipliers by the worst error on smooth periodic functions.
inline Tensor<double> lattice_points(Index dim, Index count, std::uint64_t key) {
  constexpr int candidates = 24;
  const auto size = static_cast<double>(count);
  const auto place = [&](Index point, Index multiplier) {
    return static_cast<double>(point * multiplier & (count - 1));
  };
  const auto kernel = [&](double at) { return 1 + 2 * (square(at / size) - at / size + 1.0 / 6); };
  Random random{key};
  Tensor<double> points(Shape{dim, count});
  std::vector<double> products(count, 1.0);
  for (Index axis = 0; axis < dim; ++axis) {
    Index best = 1;
    double least = HUGE_VAL;
    for (int trial = 0; trial < candidates; ++trial) {
      const Index multiplier = random.below(count) | 1;
      double error = 0;
      for (Index p = 1; p < count; ++p) error += products[p] * kernel(place(p, multiplier));
      if (error < least) best = multiplier;
      least = std::min(least, error);
    }
    const double shift = static_cast<double>(random.below(count)) + 0.5;
    for (Index p = 0; p < count; ++p) {
      products[p] *= kernel(place(p, best));
      points.data()[axis * count + p] = std::fmod(place(p, best) + shift, size) / size;
    }
  }
  return points;
}

/// The standard normal's quantile. Newton's method on the logarithm of the tail closes in from outside.
inline double normal_quantile(double share) {
  const double tail = std::min(share, 1 - share);
  double z = std::sqrt(-2 * std::log(tail));
  for (int iteration = 0; iteration < 6; ++iteration) {
    const double beyond = std::erfc(z / std::numbers::sqrt2) / 2;
    z += std::log(beyond / tail) * beyond * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2);
  }
  return share < 0.5 ? -z : z;
}

/// Gives `rows` of `count` numbers means of 0 and the identity for their covariance, exactly.
inline void whiten(double* rows, Index row_count, Index count) {
  const auto size = static_cast<double>(count);
  const std::vector<double> ones(count, 1.0);
  for (Index i = 0; i < row_count; ++i) {
    double* row = rows + i * count;
    for (Index j = -1; j < i; ++j) {
      const double* earlier = j < 0 ? ones.data() : rows + j * count;
      add_scaled(row, -dot_product(row, earlier, count) / size, earlier, count);
    }
    const double deviation = std::sqrt(dot_product(row, row, count) / size);
    for (double& entry : std::span(row, count)) entry /= deviation;
  }
}

}  // namespace heap::detail
