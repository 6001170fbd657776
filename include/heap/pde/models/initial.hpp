#pragma once

#include <heap/core/error.hpp>
#include <heap/core/lanes.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>

namespace heap {

/// The coordinates of one point.
using Point = std::span<const double>;
/// A function of position. It is called on the host, from one thread at a time. A `Solution` keeps a copy
/// for its report, so capture by value what may not live as long.
using Function = std::function<double(Point)>;

namespace detail {

/// In SIMD lanes, as probing calls an initial condition many thousand times.
inline double total(Point x) {
  using V = HalfPacket<double>;
  V sums = 0;
  std::size_t i = 0;
  for (; i + V::size <= x.size(); i += V::size) sums += V::load(&x[i]);
  return std::accumulate(x.data() + i, x.data() + x.size(), sum_lanes(sums));
}

inline double average(Point x) { return total(x) / static_cast<double>(x.size()); }

}  // namespace detail

/// amplitude Π sin πx_i over the first `axes` coordinates, or over all of them for 0.
inline Function sine_product(double amplitude, int axes = 0) {
  detail::require_finite(amplitude, "amplitude");
  detail::require(axes >= 0, "axes must not be negative, got ", axes);
  return [=](Point x) {
    detail::require(axes <= std::ssize(x), "axes is ", axes, ", but the problem has ", x.size(), " dimensions");
    double product = amplitude;
    for (const double coordinate : axes == 0 ? x : x.first(axes)) product *= std::sin(std::numbers::pi * coordinate);
    return product;
  };
}

/// 1 / (1 + exp(−shift − mean x))
inline Function logistic(double shift) {
  detail::require_finite(shift, "shift");
  return [=](Point x) { return 1 / (1 + std::exp(-shift - detail::average(x))); };
}

/// offset + amplitude sin(Σx / √d)
inline Function sine_wave(double offset, double amplitude = 1) {
  detail::require_finite(offset, "offset");
  detail::require_finite(amplitude, "amplitude");
  return [=](Point x) { return offset + amplitude * std::sin(detail::total(x) / std::sqrt(x.size())); };
}

/// k min x_i
inline Function min_asset(double k = 1) {
  detail::require_finite(k, "k");
  return [=](Point x) { return k * *std::min_element(x.begin(), x.end()); };
}

}  // namespace heap
