#pragma once

#include "job.hpp"

#include <cmath>
#include <vector>

/// The paper's measures of a solution, from its public interface alone. They assume a diagonal σ, as all its equations
/// have.
namespace heap::bench {

struct Snapshot {
  Tensor<double> u;
  Tensor<double> rate;
  Tensor<double> rhs;
  Tensor<double> laplacian;
};

inline Snapshot snapshot(const detail::Process& process, const Solution& solution, const std::vector<double>& points,
                         double t) {
  const Index dim = process.dim();
  const Index count = std::ssize(points) / dim;
  const auto by_rows = [&](const std::vector<double>& flat) -> Tensor<double> {
    return View<const double>(flat.data(), {count, dim}).transposed();
  };
  detail::LocalState state{by_rows(points), by_rows(solution.gradients(points, t)),
                           Tensor<double>({count}, solution.values(points, t))};
  const Tensor<double> curvatures = by_rows(solution.hessian_diagonals(points, t));
  Tensor<double> laplacian(Shape{count});
  for (int i = 0; i < dim; ++i) {
    laplacian += curvatures[i];
    Tensor<double> term = curvatures[i] * (process.variance(i) / 2);
    if (process.is_logarithmic()) term *= square(state.x[i]);
    state.diffusion += term;
  }
  return {state.u, Tensor<double>({count}, solution.rates(points, t)), process.rhs(t, state), laplacian};
}

inline constexpr int instants = 8;

/// The mean over time of ‖∂t u − F‖² / ‖F‖², on fresh points of the region.
inline double squared_residual(const detail::Process& process, const Solution& solution) {
  double total = 0;
  for (int i = 0; i < instants; ++i) {
    const double t = process.horizon() * (i + 0.5) / instants;
    const Snapshot now = snapshot(process, solution, region_points(process, 96, 100 + i), t);
    total += sum(square(now.rate - now.rhs)) / sum(square(now.rhs)) / instants;
  }
  return total;
}

/// ‖min(A v − b, 0)‖² / ‖A v‖² at the horizon, for the one bound on the rate.
inline double squared_violation(const detail::Process& process, const Solution& solution) {
  const detail::PointBound bound = process.bounds().at(0);
  const Snapshot end = snapshot(process, solution, region_points(process, 256, 200), process.horizon());
  const Tensor<double> limit = end.u * bound.growth - end.laplacian * bound.curvature;
  const double level = bound.level(std::vector<double>(process.dim()), 0);  // a constant
  return sum(square(relu(level + (limit - end.rate) * bound.sign))) / sum(square(end.rate));
}

/// u at the horizon, and the root mean square over time of ∂t u − F, at the centres of a square of cells in the first
/// two coordinates. The others stay at the region's middle.
inline Json slice(const detail::Process& process, const Solution& solution) {
  constexpr int side = 32;
  std::vector<double> points;
  for (int cell = 0; cell < side * side; ++cell) {
    for (int i = 0; i < process.dim(); ++i) {
      const int place = i == 0 ? cell % side : cell / side;
      points.push_back(std::lerp(process.region(i).lower, process.region(i).upper, i < 2 ? (place + 0.5) / side : 0.5));
    }
  }
  Tensor<double> residual(Shape{side * side});
  for (int i = 0; i < instants; ++i) {
    const Snapshot now = snapshot(process, solution, points, process.horizon() * (i + 0.5) / instants);
    residual += square(now.rate - now.rhs) / instants;
  }
  residual = sqrt(residual);
  return {{"values", solution.values(points)}, {"residuals", residual.to_vector()}};
}

/// Solves and measures each member. A run that fails is a result like any other.
template <class Solve>
Json judge(const Json& job, const std::vector<Problem>& members, const Solve& solve, bool values_only = false) {
  Json answers = Json::array();
  for (const Problem& member : members) {
    const detail::Process process(member);
    Json answer;
    try {
      const double begin = cpu_seconds();
      const Solution solution = solve(member);
      answer["seconds"] = cpu_seconds() - begin;
      const std::vector<double> points = test_points(job, member, answers.size());
      answer["values"] = solution.values(points);
      if (job.value("start", false))
        answer["start"] = detail::Access::data(solution)->surface()(detail::Quantity::value, points, 0);
      if (!values_only && job.value("measures", false)) {
        answer["residual"] = squared_residual(process, solution);
        answer["violation"] = squared_violation(process, solution);
      }
      if (!values_only && job.value("slice", -1) == std::ssize(answers)) answer["slice"] = slice(process, solution);
    } catch (const RunError& error) {
      answer = {{"failure", error.what()}};
    }
    answers.push_back(answer);
  }
  return answers;
}

}  // namespace heap::bench
