#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/evolve/run.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// What a solution misses of the boundary conditions, as the error estimate's paths meet it. A path ends at a Dirichlet
/// face, with the error there. It is mirrored at a Neumann face, and takes the error of the flux times the distance.
class BoundaryError {
 public:
  explicit BoundaryError(const Run& run) : setting_(*run.setting), evaluate_(run.ansatz) {}

  /// For `paths` that have just moved to time `t`, each with its `weight` and its `error` so far.
  void operator()(double t, std::span<const double> theta, PointSet& paths, double* weight, double* error) const {
    if (setting_.walls.empty()) return;
    for (const ConstraintData& constraint : setting_.constraints) {
      const std::vector<Crossing> crossed = crossings(constraint, paths, weight);
      if (crossed.empty()) continue;
      const std::vector<double> misses = misses_at(constraint, crossed, t, theta, paths);
      for (std::size_t k = 0; k < crossed.size(); ++k) {
        const Index path = crossed[k].path;
        const bool ends = constraint.is_dirichlet();
        error[path] += weight[path] * misses[k] * (ends ? 1 : 2 * crossed[k].depth);
        if (ends) weight[path] = 0;
      }
    }
    for (Index point = 0; point < paths.pitch(); point += Packet<double>::size) {
      fold_between_walls(setting_, {paths.coordinates.data() + point, paths.pitch()});
    }
  }

 private:
  struct Crossing {
    Index path;
    Face face;     // one of those crossed, which stands for all
    double depth;  // summed over them
  };

  std::vector<Crossing> crossings(const ConstraintData& constraint, const PointSet& paths, const double* weight) const {
    std::vector<Crossing> crossed;
    for (Index path = 0; path < paths.count; ++path) {
      Crossing crossing{path, {}, 0};
      for (std::size_t k = 0; k < constraint.faces().size(); ++k) {
        const Face face = constraint.faces()[(k + path) % constraint.faces().size()];
        const double depth =
            (paths.coordinates(face.axis, path) - face.end_of(setting_.walls[face.axis])) * face.outward();
        if (depth > 0) crossing = {path, face, crossing.depth + depth};
      }
      if (crossing.depth > 0 && weight[path] != 0) crossed.push_back(crossing);
    }
    return crossed;
  }

  std::vector<double> misses_at(const ConstraintData& constraint, const std::vector<Crossing>& crossed, double t,
                                std::span<const double> theta, const PointSet& paths) const {
    PointSet points(setting_.dim, std::ssize(crossed));
    std::vector<double> x(setting_.dim);
    for (Index k = 0; k < points.count; ++k) {
      paths.get(crossed[k].path, x);
      for (int i = 0; i < setting_.dim; ++i) x[i] = std::clamp(x[i], setting_.walls[i].lower, setting_.walls[i].upper);
      points.set(k, x);
    }
    Tensor<double> jets;
    evaluate_(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, points.count, Order::gradient,
              jets);
    std::vector<double> misses = constraint.bound_at(points, t);
    for (Index k = 0; k < points.count; ++k) {
      const Face face = crossed[k].face;
      const double found =
          constraint.is_dirichlet() ? jets(Index{value_row}, k) : jets(gradient_row + face.axis, k) * face.outward();
      misses[k] = found - misses[k];
    }
    return misses;
  }

  const Setting& setting_;
  Evaluator<double, Cpu> evaluate_;
};

}  // namespace heap::HEAP_SIMD::detail
