#pragma once

#include <heap/pde/constraints/constraint.hpp>
#include <heap/solution/report.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

enum class Quantity { value, gradient, hessian, hessian_diagonal, rate };

class Surface;
struct Run;

/// Behind this, evaluation and diagnostics are compiled with the solver rather than wherever a `Solution` is used.
class SolutionState {
 public:
  SolutionState() = default;
  SolutionState(const SolutionState&) = delete;
  SolutionState& operator=(const SolutionState&) = delete;
  virtual ~SolutionState() = default;

  virtual int dim() const = 0;
  virtual double horizon() const = 0;
  virtual Interval region(int axis) const = 0;
  virtual std::vector<double> evaluate(Quantity quantity, std::span<const double> points, double t) const = 0;
  virtual std::optional<std::string> warning_at(Point x) const = 0;
  virtual const Surface& surface() const = 0;
  virtual const Report& report() const = 0;
  virtual Violation violation(const ConstraintData& constraint) const = 0;
  /// Does nothing for a solution from a file, which has no equation.
  virtual void inspect_run(const std::function<void(const Run&)>& inspect) const = 0;
};

}  // namespace detail

/// u(x, t) for t from 0 to the horizon, which is the default. Cheap to copy, and safe to read from several threads.
///
/// Each quantity has a singular form for one point, and a plural one for many. Many points are stored one after
/// another, and so are their answers. Derivatives are by x itself, also where the diffusion is lognormal.
class Solution {
  using Quantity = detail::Quantity;
  using Points = std::span<const double>;
  using Time = std::optional<double>;

 public:
  int dim() const { return data_->dim(); }
  double horizon() const { return data_->horizon(); }
  Interval region(int axis) const { return data_->region(axis); }

  double value(Point x, Time t = {}) const { return values(one_point(x), t)[0]; }
  std::vector<double> values(Points points, Time t = {}) const { return evaluate(Quantity::value, points, t); }

  /// ∂u/∂x_i: `dim` numbers for each point.
  std::vector<double> gradient(Point x, Time t = {}) const { return gradients(one_point(x), t); }
  std::vector<double> gradients(Points points, Time t = {}) const { return evaluate(Quantity::gradient, points, t); }

  /// ∂²u/∂x_i∂x_j: a symmetric matrix of `dim` rows for each point. It costs 2 `dim` gradients.
  std::vector<double> hessian(Point x, Time t = {}) const { return hessians(one_point(x), t); }
  std::vector<double> hessians(Points points, Time t = {}) const { return evaluate(Quantity::hessian, points, t); }

  /// ∂²u/∂x_i²: `dim` numbers for each point, in the time of the whole matrix but not its memory.
  std::vector<double> hessian_diagonal(Point x, Time t = {}) const { return hessian_diagonals(one_point(x), t); }
  std::vector<double> hessian_diagonals(Points points, Time t = {}) const {
    return evaluate(Quantity::hessian_diagonal, points, t);
  }

  /// ∂t u
  double rate(Point x, Time t = {}) const { return rates(one_point(x), t)[0]; }
  std::vector<double> rates(Points points, Time t = {}) const { return evaluate(Quantity::rate, points, t); }

  /// Measured on the first call, so a caller who never asks pays nothing. That call uses the problem's functions.
  const Report& report() const& { return data_->report(); }
  Report report() const&& { return data_->report(); }

  /// Of any constraint, whether or not the problem had it. A solution from a file cannot measure this.
  Violation violation(const Constraint& constraint) const { return data_->violation(detail::Access::data(constraint)); }

  /// Says so if `x` lies too far outside the region for the answer there to be trusted.
  std::optional<std::string> warning_at(Point x) const { return data_->warning_at(one_point(x)); }

 private:
  friend detail::Access;
  explicit Solution(std::shared_ptr<const detail::SolutionState> state) : data_(std::move(state)) {}

  Point one_point(Point x) const {
    detail::require(std::ssize(x) == dim(), "x has ", x.size(), " coordinates, but the problem has ", dim());
    return x;
  }

  std::vector<double> evaluate(Quantity quantity, Points points, Time t) const {
    return data_->evaluate(quantity, points, t.value_or(horizon()));
  }

  std::shared_ptr<const detail::SolutionState> data_;
};

}  // namespace heap
