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

template <Real T, Backend B, class Operator>
KktResiduals measure_kkt(QpWorkspace<T, B>& work, Operator& products, ConstView<T, B> x, ConstView<T, B> y) {
  KktResiduals kkt;
  products.multiply_q(x, work.qx.view());
  work.multiply_a(products, x);
  work.multiply_a_transposed(products, y);

  // A slack row's b does not count, or one of −1e20 would excuse every violation.
  const double row_size = work.highest(abs(max(work.b, work.ax)));
  const bool rows_finite = work.finite(work.ax);
  work.shortfall(work.b);
  kkt.violation = work.largest(work.ax);
  kkt.relative_violation = kkt.violation / (work.units.row + row_size);

  // A far bound absorbs nothing: rounding in the gradient, times a bound of 1e20, would keep the gap open for ever.
  work.gradient = work.qx + work.c - work.aty;
  absorb_in_bounds(work, x, 1e3);
  kkt.stationarity = work.largest(work.gradient);
  const double gradient_size = std::max({work.largest(work.c), work.largest(work.qx), work.largest(work.aty)});

  const double curvature = work.dot(x, work.qx) / 2;
  const double dual = work.dot(work.b, y) + work.total(work.bound) - curvature;
  kkt.objective = curvature + work.dot(work.c, x);
  kkt.gap = std::abs(kkt.objective - dual);

  kkt.error = std::max({kkt.relative_violation, kkt.stationarity / (work.units.gradient + gradient_size),
                        kkt.gap / (work.units.objective + std::max(std::abs(kkt.objective), std::abs(dual)))});
  if (!rows_finite || !std::isfinite(kkt.violation + kkt.stationarity + kkt.gap)) kkt.error = work.infinity;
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
std::optional<double> proves_infeasible(QpWorkspace<T, B>& work, Operator& products, Tensor<T, B>& y, ConstView<T, B> x,
                                        double tolerance) {
  y = max(y, work.y_floor);
  const double size = work.total(abs(y));
  if (!(size > 0 && std::isfinite(size))) return std::nullopt;
  y = y / size;
  work.multiply_a_transposed(products, y);
  work.gradient = -work.aty;
  absorb_in_bounds(work, x, work.infinity);
  const double excess = work.dot(work.b, y) + work.total(work.bound);
  const double terms = work.units.row + work.dot_of_sizes(work.b, y) + work.total(abs(work.bound));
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
  if (!(descent > tolerance * (work.units.gradient + work.dot_of_sizes(work.c, d)))) return false;
  products.multiply_q(d.view(), work.qx.view());
  work.multiply_a(products, d);
  work.shortfall(0);
  const double allowed = certificate_tolerance<T> * work.highest(abs(d / work.column_scale));
  return work.highest(abs(work.qx * work.column_scale)) <= allowed * work.q_norm &&
         work.highest(abs(work.ax * work.row_scale)) <= allowed * work.a_norm &&
         descent > certificate_reach * (std::abs(work.dot(work.qx, x)) + work.dot_of_sizes(work.ax, y));
}

}  // namespace heap::detail
