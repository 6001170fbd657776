#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/core/linkage.hpp>
#include <heap/evolve/stepping/trajectory.hpp>
#include <heap/solution/coverage.hpp>
#include <heap/solution/quantity.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

namespace heap::detail {

/// u(x, t) and its derivatives, from an ansatz and the path of its parameters. It refers to all three of its arguments.
///
/// Gradients and ∂t u are the ansatz's own. Second derivatives are central differences of the gradients, so an ansatz
/// needs no code for them.
class Surface {
 public:
  Surface(const Ansatz& ansatz, const Trajectory& trajectory, const Coverage& coverage)
      : ansatz_(ansatz), trajectory_(trajectory), coverage_(coverage), dim_(ansatz.dim), evaluate_(ansatz) {}

  const Ansatz& ansatz() const { return ansatz_; }
  const Trajectory& trajectory() const { return trajectory_; }
  const Coverage& coverage() const { return coverage_; }
  double horizon() const { return trajectory_.times.back(); }

  /// The points lie one after another, and so do their answers.
  HEAP_API std::vector<double> operator()(Quantity quantity, std::span<const double> points, double t) const;

  /// For central differences.
  struct Neighbours {
    std::vector<double> moved;  // for each point and axis: the point a step ahead, then a step behind
    std::vector<double> spans;
  };

  Neighbours neighbours(std::span<const double> points) const {
    Neighbours all;
    for (Index k = 0; k < std::ssize(points); ++k) {
      const Index axis = k % dim_;
      const double x = points[k];
      const double length = coverage_.logarithmic ? std::min(coverage_.length[axis], x) : coverage_.length[axis];
      const double step = std::max(relative_step * length, 1e-10 * std::abs(x));
      for (const double coordinate : {x + step, x - step}) {
        all.moved.insert(all.moved.end(), points.begin() + (k - axis), points.begin() + (k - axis + dim_));
        all.moved.end()[axis - dim_] = coordinate;
      }
      all.spans.push_back((x + step) - (x - step));  // as rounded
    }
    return all;
  }

  /// Whole Hessians, or their diagonals, of any function with these gradients.
  std::vector<double> curvatures(
      std::span<const double> points, bool whole,
      const std::function<std::vector<double>(std::span<const double>)>& gradients_at) const {
    std::vector<double> answers;
    const Index stride = std::max<Index>(batch / (2 * dim_), 1) * dim_;
    for (Index first = 0; first < std::ssize(points); first += stride) {
      const Neighbours beside = neighbours(points.subspan(first, std::min(stride, std::ssize(points) - first)));
      const std::vector<double> gradients = gradients_at(beside.moved);
      const auto change = [&](Index k, Index of) {
        return (gradients[2 * k * dim_ + of] - gradients[(2 * k + 1) * dim_ + of]) / beside.spans[k];
      };
      for (Index k = 0; k < std::ssize(beside.spans); ++k) {
        const Index i = k % dim_;
        if (!whole) answers.push_back(change(k, i));
        for (Index j = 0; whole && j < dim_; ++j) answers.push_back((change(k, j) + change(k - i + j, i)) / 2);
      }
    }
    return answers;
  }

 private:
  static constexpr Index batch = 4096;
  static constexpr double relative_step = 1e-5;  // balances rounding against truncation, each near 1e-10

  /// Values or gradients.
  std::vector<double> direct(const std::vector<double>& theta, std::span<const double> points,
                             Quantity quantity) const {
    const bool values = quantity == Quantity::value;
    const PointSet set = PointSet::of(dim_, points);
    Tensor<double> jets;
    evaluate_(View<const double>(theta.data(), {std::ssize(theta)}), set.coordinates, set.count,
              values ? Order::value : Order::gradient, jets);
    const View<double> rows = jets.view().slice(0, values ? value_row : gradient_row, values ? 1 : dim_);
    return rows.slice(1, 0, set.count).transposed().to_vector();
  }

  std::vector<double> rates(const std::vector<double>& theta, const std::vector<double>& slope,
                            std::span<const double> points) const {
    std::vector<double> all = evaluate_.rates(theta, slope, PointSet::of(dim_, points));
    all.resize(points.size() / dim_);
    return all;
  }

  const Ansatz& ansatz_;
  const Trajectory& trajectory_;
  const Coverage& coverage_;
  Index dim_;
  Evaluator<double, Cpu> evaluate_;
};

}  // namespace heap::detail

#if !defined(HEAP_COMPILED)
#include <heap/solution/surface_impl.hpp>
#endif
