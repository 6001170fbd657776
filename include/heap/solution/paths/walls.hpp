#pragma once

#include <heap/solution/local_rate.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::detail {

/// Meets the boundary conditions on a step of some paths. The least distance from a face on the way is drawn from the
/// Brownian bridge between the step's ends, so no crossing between two times is missed. It refers to its arguments.
class WallEncounters {
 public:
  /// What a path has found the field to miss at a face.
  struct Miss {
    Index path;
    double amount;  // of the value, or of the flux times the distance pushed back
    bool ends;
  };

  WallEncounters(const Setting& setting, const FieldJets& jets) : setting_(setting), jets_(jets) {}

  /// Puts `after` back between the walls. `variances` are those of the step in y, and `keys` one for each `block`
  /// paths.
  HEAP_DIRECTS std::vector<Miss> operator()(double t, std::span<const double> theta, const PointSet& before,
                                            PointSet& after, const PointSet& variances, const Vector& weights,
                                            std::span<const std::uint64_t> keys, Index block) const {
    std::vector<Miss> all;
    Vector alive = weights;
    for (const ConstraintData& constraint : setting_.constraints) {
      std::vector<Miss> found;
      std::vector<Face> faces;
      for (const Face& face : constraint.faces()) {
        const double wall = warp(face.end_of(setting_.walls[face.axis]));
        for (Index p = 0; p < before.count; ++p) {
          if (alive[p] == 0) continue;
          const double from = (wall - warp(before.row(face.axis)[p])) * face.outward();
          const double to = (wall - warp(after.row(face.axis)[p])) * face.outward();
          const double variance = variances.row(face.axis)[p];
          if (from * to > 12 * variance) continue;
          const double chance =
              draw_uniform<Lane<double>>(keys[p / block], p % block, 2 * face.axis + (face.outward() > 0 ? 1 : 0))[0];
          const double depth = (std::sqrt(square(from - to) - 2 * variance * std::log(chance)) - from - to) / 2;
          if (!(depth > 0)) continue;
          after.row(face.axis)[p] = unwarp(wall - (to + depth) * face.outward());
          found.push_back({p, depth * (setting_.logarithmic ? unwarp(wall) : 1), constraint.is_dirichlet()});
          faces.push_back(face);
          if (constraint.is_dirichlet()) alive[p] = 0;
        }
      }
      if (!found.empty()) measure(constraint, t, theta, midway(before, after, found, faces), faces, found);
      all.insert(all.end(), found.begin(), found.end());
    }
    for (int i = 0; i < setting_.dim; ++i) clamp_to_walls(setting_, after, i);
    return all;
  }

 private:
  double warp(double x) const { return setting_.logarithmic ? std::log(x) : x; }
  double unwarp(double y) const { return setting_.logarithmic ? std::exp(y) : y; }

  PointSet midway(const PointSet& before, const PointSet& after, const std::vector<Miss>& found,
                  const std::vector<Face>& faces) const {
    PointSet points(setting_.dim, std::ssize(found));
    for (Index k = 0; k < points.count; ++k) {
      for (int i = 0; i < setting_.dim; ++i) {
        const double middle = (before.row(i)[found[k].path] + after.row(i)[found[k].path]) / 2;
        points.row(i)[k] = i == faces[k].axis ? faces[k].end_of(setting_.walls[i]) : setting_.clamp_to_walls(i, middle);
      }
    }
    return points;
  }

  void measure(const ConstraintData& constraint, double t, std::span<const double> theta, const PointSet& points,
               const std::vector<Face>& faces, std::vector<Miss>& found) const {
    Tensor<double> jets;
    jets_(theta, points, constraint.is_dirichlet() ? Order::value : Order::gradient, {}, jets);
    const Vector wanted = constraint.bound_at(points, t);
    for (Index k = 0; k < points.count; ++k) {
      found[k].amount =
          constraint.is_dirichlet()
              ? wanted[k] - jets(Index{value_row}, k)
              : found[k].amount * (wanted[k] - jets(gradient_row + faces[k].axis, k) * faces[k].outward());
    }
  }

  const Setting& setting_;
  const FieldJets& jets_;
};

}  // namespace heap::detail
