#pragma once

#include <heap/solution/surface.hpp>

namespace heap::detail {

HEAP_API std::vector<double> Surface::operator()(Quantity quantity, std::span<const double> points, double t) const {
  require_between(t, 0, horizon(), "t");
  coverage_.require_points(points);
  const std::vector<double> theta = trajectory_.at(t);
  std::vector<double> answers;
  if (quantity == Quantity::hessian || quantity == Quantity::hessian_diagonal) {
    answers = curvatures(points, quantity == Quantity::hessian,
                         [&](std::span<const double> moved) { return direct(theta, moved, Quantity::gradient); });
  }
  for (Index first = answers.empty() ? 0 : std::ssize(points); first < std::ssize(points); first += batch * dim_) {
    const auto some = points.subspan(first, std::min(batch * dim_, std::ssize(points) - first));
    const std::vector<double> part =
        quantity == Quantity::rate ? rates(theta, trajectory_.slope_at(t), some) : direct(theta, some, quantity);
    answers.insert(answers.end(), part.begin(), part.end());
  }
  for (const double answer : answers) {
    if (!std::isfinite(answer)) throw RunError("the solution is not finite at one of the points");
  }
  return answers;
}

}  // namespace heap::detail
