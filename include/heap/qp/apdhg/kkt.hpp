#pragma once

#include <heap/qp/apdhg/workspace.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>

/// The three ways in which a run can be shown to be over. Each is computed afresh from the operator.
namespace heap::detail {

/// Splits `gradient` between the bounds that it presses on, nearer than `reach` (1 + |x|), and the rest, which stays.
/// Leaves each absorbed entry times its bound in `bound`.
template <Real T, Backend B>
void absorb_in_bounds(QpWorkspace<T, B>& work, ConstView<T, B> x, double reach) {
  work.bound = select(work.gradient > 0, work.lower, work.upper);
  work.x_trial = abs(work.bound - x) < reach * (1 + abs(x));
  work.bound = select(work.x_trial, work.bound * work.gradient, 0);
  work.gradient = select(work.x_trial, 0 * work.gradient, work.gradient);  // 0 × NaN keeps the NaN
}

/// Rounding in large entries of x and y spreads to the small rows and columns that depend on them. Nothing tells which
/// those are, so a run first tries without an excuse, and then gets one that grows by a rounding error at a time.
inline constexpr Index steps_without_excuse = 10'000;
inline constexpr double steps_per_rounding = 256;

/// The excuse never passes this share of a row's or a column's own size.
inline constexpr double largest_excuse = 1e-3;

struct OwnScaleErrors {
  double row = 0;
  double column = 0;
};

/// The worst row and the worst column, each against its own size, so that a large one hides no fault in a small one.
/// Takes the products in `qx`, `ax` and `aty`, and keeps them.
template <Real T, Backend B, class Operator>
OwnScaleErrors measure_own_scales(QpWorkspace<T, B>& work, Operator& products, ConstView<T, B> x, ConstView<T, B> y,
                                  Index steps) {
  const double rounding =
      work.epsilon * static_cast<double>(std::max<Index>(steps - steps_without_excuse, 0)) / steps_per_rounding;
  const double x_noise = rounding * work.highest(abs(x / work.column_scale));
  const double y_noise = rounding * work.highest(abs(y / work.row_scale));
  const auto beyond_noise = [](auto& residual, const auto& size, const auto& noise) {
    residual = max(abs(residual) / size - min(noise / size, largest_excuse), 0);
  };

  OwnScaleErrors errors;
  work.row_size = work.row_units + abs(max(work.b, work.ax));
  work.y_trial = work.b - work.ax;
  beyond_noise(work.y_trial, work.row_size, work.a_norm * x_noise / work.row_scale);
  errors.row = work.highest(select(work.b - work.ax > work.y_floor, work.y_trial, 0));  // slack is no violation

  // The gap is one sum, in which a small term is lost. Its terms are the pull of rows that are slack, and of bounds
  // that x is not at; here each counts in its own column, weighted by that distance.
  work.y_trial = y * min(work.y_trial, 1);
  work.gradient = work.qx + work.c - work.aty;
  work.bound = select(work.gradient > 0, work.lower, work.upper);
  work.gradient = abs(work.gradient) * min(abs(work.bound - x) / (1 + abs(x)), 1);
  if (work.m > 0) {
    products.multiply_a_transposed(work.y_trial.view(), work.bound.view());
    work.gradient += abs(work.bound);
  }
  work.x_trial = work.gradient_units + max(abs(work.c), max(abs(work.qx), abs(work.aty)));
  beyond_noise(work.gradient, work.x_trial, (work.q_norm * x_noise + work.a_norm * y_noise) / work.column_scale);
  errors.column = work.largest(work.gradient);
  return errors;
}

/// `steps` is how many the run has taken.
template <Real T, Backend B, class Operator>
HEAP_DIRECTS KktResiduals measure_kkt(QpWorkspace<T, B>& work, Operator& products, ConstView<T, B> x, ConstView<T, B> y,
                                      [[maybe_unused]] Index steps) {
  KktResiduals kkt;
  products.multiply_q(x, work.qx.view());
  work.multiply_a(products, x);
  work.multiply_a_transposed(products, y);
  OwnScaleErrors own{};
  if constexpr (!Sampled<Operator>) own = measure_own_scales(work, products, x, y, steps);

  // A slack row's b does not count, or one of −1e20 would excuse every violation.
  const double row_size = work.highest(abs(max(work.b, work.ax)));
  const bool rows_finite = work.finite(work.ax);
  work.shortfall(work.b);
  kkt.violation = work.largest(work.ax);
  kkt.relative_violation = std::max(kkt.violation / (work.units.row + row_size), own.row);

  // A far bound absorbs nothing: rounding in the gradient, times a bound of 1e20, would keep the gap open for ever.
  work.gradient = work.qx + work.c - work.aty;
  absorb_in_bounds(work, x, 1e3);
  kkt.stationarity = work.largest(work.gradient);
  const double gradient_size = std::max({work.largest(work.c), work.largest(work.qx), work.largest(work.aty)});

  const double curvature = work.dot(x, work.qx) / 2;
  const double dual = work.dot(work.b, y) + work.total(work.bound) - curvature;
  kkt.objective = curvature + work.dot(work.c, x);
  kkt.gap = std::abs(kkt.objective - dual);

  kkt.error = std::max({kkt.relative_violation, own.column, kkt.stationarity / (work.units.gradient + gradient_size),
                        kkt.gap / (work.units.objective + std::max(std::abs(kkt.objective), std::abs(dual)))});
  if (!rows_finite || !std::isfinite(kkt.violation + kkt.stationarity + kkt.gap + own.row + own.column))
    kkt.error = work.infinity;
  return kkt;
}

/// A certificate must be exact for matrices within this relative distance of the scaled Q and A.
template <Real T>
inline constexpr double certificate_tolerance = std::same_as<T, double> ? 1e-9 : 1e-5;

/// It must also rule out every solution up to this many times the size of the present iterate.
inline constexpr double certificate_reach = 100;

/// Farkas: if y ≥ 0 on the inequality rows and bᵀy exceeds (Aᵀy)ᵀx all over the box, no x satisfies the rows. Moves `y`
/// into its cone, and if it is such a proof scales it to ‖y‖₁ = 1 and returns the excess.
template <Real T, Backend B, class Operator>
HEAP_DIRECTS std::optional<double> proves_infeasible(QpWorkspace<T, B>& work, Operator& products, Tensor<T, B>& y,
                                                     ConstView<T, B> x, double tolerance) {
  y = max(y, work.y_floor);
  const double size = work.total(abs(y));
  if (!(size > 0 && std::isfinite(size))) return std::nullopt;
  y = y / size;
  work.multiply_a_transposed(products, y);
  work.gradient = -work.aty;
  absorb_in_bounds(work, x, work.infinity);
  const double excess = work.dot(work.b, y) + work.total(work.bound);
  const double terms =
      work.dot_of_sizes(work.row_units, y) + work.dot_of_sizes(work.b, y) + work.total(abs(work.bound));
  const bool holds = excess > tolerance * terms && excess > certificate_reach * work.dot_of_sizes(work.gradient, x) &&
                     work.highest(abs(work.gradient * work.column_scale)) <=
                         certificate_tolerance<T> * work.a_norm * work.highest(abs(y / work.row_scale));
  return holds ? std::optional(excess) : std::nullopt;
}

/// A direction d that the box and the rows allow for ever, with Q d = 0 and cᵀd < 0. Moves `d` into the box's cone and
/// scales it to ‖d‖₁ = 1.
template <Real T, Backend B, class Operator>
bool proves_descent_ray(QpWorkspace<T, B>& work, Operator& products, Tensor<T, B>& d, ConstView<T, B> x,
                        ConstView<T, B> y, double tolerance) {
  d = select(abs(select(d > 0, work.upper, work.lower)) < work.infinity, 0, d);
  const double size = work.total(abs(d));
  if (!(size > 0 && std::isfinite(size))) return false;
  d = d / size;
  const double descent = -work.dot(work.c, d);
  if (!(descent > tolerance * work.total((work.gradient_units + abs(work.c)) * abs(d)))) return false;
  products.multiply_q(d.view(), work.qx.view());
  work.multiply_a(products, d);
  work.shortfall(0);
  const double allowed = certificate_tolerance<T> * work.highest(abs(d / work.column_scale));
  return work.highest(abs(work.qx * work.column_scale)) <= allowed * work.q_norm &&
         work.highest(abs(work.ax * work.row_scale)) <= allowed * work.a_norm &&
         descent > certificate_reach * (std::abs(work.dot(work.qx, x)) + work.dot_of_sizes(work.ax, y));
}

}  // namespace heap::detail
