#pragma once

#include <heap/evolve/report.hpp>
#include <heap/pde/constraint.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

/// Behind this, evaluation and diagnostics are compiled with the solver rather than wherever a `Solution` is used.
class SolutionState {
 public:
  virtual ~SolutionState() = default;
  virtual int dim() const = 0;
  virtual double horizon() const = 0;
  virtual std::vector<double> evaluate(std::span<const double> points, double t, bool gradients) const = 0;
  virtual const Report& report() const = 0;
  virtual Violation violation(const ConstraintData& constraint) const = 0;
  virtual std::optional<std::string> warning_at(Point x) const = 0;
};

}  // namespace detail

/// u(x, t) for t from 0 to the horizon, which is the default. Cheap to copy, and safe to read from several threads.
class Solution {
 public:
  int dim() const { return data_->dim(); }
  double horizon() const { return data_->horizon(); }

  double value(Point x) const { return value(x, horizon()); }
  double value(Point x, double t) const { return data_->evaluate(one_point(x), t, false)[0]; }

  /// For many points, stored one after another.
  std::vector<double> values(std::span<const double> points) const { return values(points, horizon()); }
  std::vector<double> values(std::span<const double> points, double t) const {
    return data_->evaluate(points, t, false);
  }

  std::vector<double> gradient(Point x) const { return gradient(x, horizon()); }
  std::vector<double> gradient(Point x, double t) const { return data_->evaluate(one_point(x), t, true); }

  /// Measured on the first call, so a caller who never asks pays nothing. That call uses the problem's functions.
  const Report& report() const& { return data_->report(); }
  Report report() const&& { return data_->report(); }

  /// Of any constraint, whether or not the problem had it.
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

  std::shared_ptr<const detail::SolutionState> data_;
};

}  // namespace heap
