#pragma once

#include <heap/pde/constraints/data.hpp>

#include <algorithm>
#include <cmath>

#include <vector>

/// Which boundary condition holds on which face of the region.
namespace heap::detail {

/// Gives the condition that names no faces those that the others leave, and returns for each axis the interval between
/// its faces that have a condition, infinite where they have none. Without boundary conditions there are no walls.
inline std::vector<Interval> assign_faces(std::vector<ConstraintData>& constraints, const Region& region, int dim) {
  std::vector<Interval> walls(dim, {-HUGE_VAL, HUGE_VAL});
  const auto is_open = [&](const Face& face) { return std::isinf(face.end_of(walls[face.axis])); };
  const auto close = [&](const ConstraintData& constraint, const Face& face) {
    Interval& wall = walls[face.axis];
    (face.side == Side::upper ? wall.upper : wall.lower) = face.end_of(region[face.axis]);
    require(wall.lower < wall.upper, constraint.name, ": the region has no width between the faces of x[", face.axis,
            "]");
  };

  ConstraintData* general = nullptr;
  bool any = false;
  for (ConstraintData& constraint : constraints) {
    any |= constraint.on_faces();
    if (constraint.on_faces() && constraint.as<OnFaces>()->takes_other_faces) {
      if (general != nullptr) {
        reject(general->name, " and ", constraint.name, " are both stated for every face; choose faces with on_face");
      }
      general = &constraint;
      continue;
    }
    for (const Face& face : constraint.faces()) {
      require_between(face.axis, 0, dim - 1, constraint.name + ": axis");
      require(is_open(face), constraint.name, ": ", face.name(), " has a condition already");
      close(constraint, face);
    }
  }
  if (general == nullptr) return any ? walls : std::vector<Interval>{};

  std::vector<Face>& faces = std::get<OnFaces>(general->subject).faces;
  faces.clear();
  for (int axis = 0; axis < dim; ++axis) {
    for (const Face face : {Face{axis, Side::lower}, Face{axis, Side::upper}}) {
      if (!is_open(face)) continue;
      faces.push_back(face);
      close(*general, face);
    }
  }
  require(!faces.empty(), general->name, ": every face has another condition");
  return walls;
}

inline bool is_bounded(const Interval& interval) { return std::isfinite(interval.upper - interval.lower); }

inline bool is_closed(const std::vector<Interval>& walls) {
  return std::all_of(walls.begin(), walls.end(), is_bounded);
}

/// Whether permuting the axes leaves the set of faces as it is.
inline bool are_exchangeable(std::span<const Face> faces, int dim) {
  const auto upper = std::count_if(faces.begin(), faces.end(), [](const Face& f) { return f.side == Side::upper; });
  return upper % dim == 0 && (std::ssize(faces) - upper) % dim == 0;
}

}  // namespace heap::detail
