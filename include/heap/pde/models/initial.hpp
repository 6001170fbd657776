#pragma once

#include <heap/pde/function.hpp>

#include <cmath>
#include <numbers>

namespace heap {

/// amplitude Π sin πx_i over the first `axes` coordinates, or over all of them for 0.
inline Function sine_product(double amplitude, int axes = 0) {
  detail::require_finite(amplitude, "amplitude");
  detail::require(axes >= 0, "axes must not be negative, got ", axes);
  return [=](const Symbols& x) {
    detail::require(axes <= x.size(), "axes is ", axes, ", but the problem has ", x.size(), " dimensions");
    Symbol product = amplitude;
    for (int i = 0; i < (axes == 0 ? x.size() : axes); ++i) product *= sin(std::numbers::pi * x[i]);
    return product;
  };
}

/// 1 / (1 + exp(−shift − mean x))
inline Function logistic(double shift) {
  detail::require_finite(shift, "shift");
  return [=](const Symbols& x) { return 1 / (1 + exp(-shift - sum(x) / x.size())); };
}

/// offset + amplitude sin(Σx / √d)
inline Function sine_wave(double offset, double amplitude = 1) {
  detail::require_finite(offset, "offset");
  detail::require_finite(amplitude, "amplitude");
  return [=](const Symbols& x) { return offset + amplitude * sin(sum(x) / std::sqrt(x.size())); };
}

/// k min x_i
inline Function min_asset(double k = 1) {
  detail::require_finite(k, "k");
  return [=](const Symbols& x) { return k * min(x); };
}

}  // namespace heap
