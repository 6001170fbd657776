#pragma once

#include <heap/pde/problem.hpp>
#include <heap/solution/answers.hpp>
#include <heap/solution/quantity.hpp>
#include <heap/solution/report.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heap {

class Solution;

namespace detail {

class SolvedRun;
struct PathBackend;

HEAP_API bool is_european(const Problem& problem);

/// Both come with solve.hpp.
template <Backend B>
const PathBackend& path_backend();
HEAP_API Answers answers_at(const Solution&, std::span<const double>, const AnswerOptions&, const PathBackend&);

}  // namespace detail

/// u(x, t) for t from 0 to the horizon, which is the default. Cheap to copy, and safe to read from several threads.
///
/// `at` gives the best answer, with an error bar. The other calls read the field, in microseconds a point.
/// Each quantity has a singular form for one point, and a plural one for many. Many points are stored one after
/// another, and so are their answers. Derivatives are by x itself, also where the diffusion is lognormal.
class Solution {
  using Quantity = detail::Quantity;
  using Points = std::span<const double>;
  using Time = std::optional<double>;

 public:
  HEAP_API int dim() const;
  HEAP_API double horizon() const;
  HEAP_API Interval region(int axis) const;

  /// What it solves. Only a solution from a file of format 1 has none.
  HEAP_API std::optional<Problem> problem() const;

  /// False while a solve that was `on_demand` has not needed its field. Whatever does need it solves it first, and
  /// `solve_field` does so at once, with a `progress` like that of `SolveOptions`.
  HEAP_API bool has_field() const;
  HEAP_API void solve_field(const std::function<void(double)>& progress = {}) const;

  /// Refines the field at the points by paths, on the backend `B`. Throws `RunError` if a bar stays above a tenth of
  /// the solution's size.
  template <Backend B = Cpu>
  Answers at(Points points, const AnswerOptions& options = {}) const {
    return detail::answers_at(*this, points, options, detail::path_backend<B>());
  }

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

  /// Measured on the first call, so a caller who never asks pays nothing. That call uses the problem's callbacks.
  const Report& report() const& { return measured_report(); }
  Report report() const&& { return measured_report(); }

  /// That of the field, or while there is none, of the draft that `at` has used in its place. Nothing if it has used
  /// none.
  HEAP_API std::optional<Report> report_so_far() const;

  /// Of any constraint, whether or not the problem had it.
  HEAP_API Violation violation(const Constraint& constraint) const;

  /// Says so if `x` lies too far outside the region for the field there to be trusted at that time.
  HEAP_API std::optional<std::string> warning_at(Point x, Time t = {}) const;

  /// The numbers, from 0, of the points that have such a warning.
  HEAP_API std::vector<Index> far_points(Points points, Time t = {}) const;

  /// Whether `x` lies between the boundaries, if there are any.
  HEAP_API bool is_defined_at(Point x) const;

 private:
  friend detail::Access;

  explicit Solution(std::shared_ptr<const detail::SolvedRun> run) : data_(std::move(run)) {}

  Point one_point(Point x) const {
    detail::require(std::ssize(x) == dim(), "x has ", x.size(), " coordinates, but the problem has ", dim());
    return x;
  }

  HEAP_API std::vector<double> evaluate(Quantity quantity, Points points, Time t) const;
  HEAP_API const Report& measured_report() const;
  HEAP_API double share_to_go(Time t) const;

  std::shared_ptr<const detail::SolvedRun> data_;
};

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/solution/solution_impl.hpp>
#endif
