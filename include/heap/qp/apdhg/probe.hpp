#pragma once

#include <heap/qp/apdhg/workspace.hpp>
#include <heap/tensor/random.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

/// What can be learnt of Q and A from a few products: their norms, and whether they are what they claim to be.
namespace heap::detail {

template <Real T, Backend B>
void fill_normal(Tensor<T, B>& out, std::uint64_t key) {
  out = Expression<T, B, RandomNode<true>>{{}, {key, out.shape().extents()}, out.shape()};
}

/// The norm of the symmetric map that `apply` makes of `x_trial`, into `gradient`. Leaves its leading unit vector in
/// `x_trial`. The estimate is from below.
template <Real T, Backend B, class Apply>
double power_iteration(QpWorkspace<T, B>& work, Index iterations, const Apply& apply) {
  fill_normal(work.gradient, 1);
  double size = work.length(work.gradient);
  for (Index i = 0; i < iterations && size > 0 && std::isfinite(size); ++i) {
    work.x_trial = work.gradient / size;
    apply();
    size = work.length(work.gradient);
  }
  return size;
}

/// gradient = C Q C x_trial.
template <Real T, Backend B, class Operator>
void multiply_scaled_q(QpWorkspace<T, B>& work, Operator& products) {
  work.gradient = work.column_scale * work.x_trial;
  products.multiply_q(work.gradient.view(), work.qx.view());
  work.gradient = work.column_scale * work.qx;
}

/// Too small a norm diverges, and power iteration always gives too small a norm.
inline constexpr double norm_margin = 1.05;

template <Real T, Backend B, class Operator>
double estimate_q_norm(QpWorkspace<T, B>& work, Operator& products, Index iterations) {
  return norm_margin * power_iteration(work, iterations, [&] { multiply_scaled_q(work, products); });
}

template <Real T, Backend B, class Operator>
double estimate_a_norm(QpWorkspace<T, B>& work, Operator& products, Index iterations) {
  if (work.m == 0) return 0;
  return norm_margin * std::sqrt(power_iteration(work, iterations, [&] {
           work.gradient = work.column_scale * work.x_trial;
           work.multiply_a(products, work.gradient);
           work.y_trial = square(work.row_scale) * work.ax;
           work.multiply_a_transposed(products, work.y_trial);
           work.gradient = work.column_scale * work.aty;
         }));
}

/// The relative error of an entry written with six digits. It can make a singular Q slightly indefinite.
inline constexpr double entry_rounding = 5e-6;

/// Refuses what is plainly wrong. Passing proves nothing: a slightly negative eigenvalue can hide from the probe.
template <Real T, Backend B, class Operator>
void verify_operator(QpWorkspace<T, B>& work, Operator& products, Index iterations) {
  const double slack = std::sqrt(work.epsilon);
  auto& u = work.x_trial;
  auto& v = work.bound;
  fill_normal(u, 2);
  fill_normal(v, 3);
  u = work.column_scale * u;
  v = work.column_scale * v;
  const auto agree = [&](const auto& a, const auto& b, const auto& c, const auto& d) {
    return std::abs(work.dot(a, b) - work.dot(c, d)) <= slack * (work.dot_of_sizes(a, b) + work.dot_of_sizes(c, d));
  };
  products.multiply_q(u.view(), work.qx.view());
  products.multiply_q(v.view(), work.gradient.view());
  require(agree(v, work.qx, u, work.gradient), "Q is not symmetric");

  fill_normal(work.y_trial, 4);
  work.y_trial = work.row_scale * work.y_trial;
  work.multiply_a(products, u);
  work.multiply_a_transposed(products, work.y_trial);
  require(agree(work.y_trial, work.ax, u, work.aty), "multiply_a_transposed is not the transpose of multiply_a");

  // The leading vector of ‖Q‖ I − Q is the direction in which Q curves least.
  power_iteration(work, iterations, [&] {
    multiply_scaled_q(work, products);
    work.gradient = work.q_norm * u - work.gradient;
  });
  multiply_scaled_q(work, products);
  require(work.dot(u, work.gradient) >= -std::max(slack, 2 * entry_rounding) * work.q_norm,
          "Q is not positive semi-definite, so the program is not convex");
}

}  // namespace heap::detail
