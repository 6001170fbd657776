#pragma once

#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>
#include <heap/pde/constraints/stencils.hpp>
#include <heap/pde/time_marks.hpp>

#include <algorithm>
#include <utility>
#include <vector>

/// Kinks and jumps in the data of a problem between faces, which a network alone cannot follow.
namespace heap::detail {

inline bool starts_with_a_kink(const Setting& setting) {
  return setting.initial.is_recorded() &&
         std::ranges::any_of(setting.initial.program(setting.dim).nodes, [](const ProgramNode& node) {
           using enum Operation;
           return node.operation == maximum || node.operation == minimum || node.operation == abs ||
                  node.operation == select;
         });
}

/// Whether the Dirichlet values of two faces differ where they meet, at any time.
HEAP_DIRECTS inline bool jumps_at_a_corner(const Setting& setting, const PointSet& inside, double size_of_g) {
  std::vector<std::pair<const ConstraintData*, Face>> faces;
  for (const ConstraintData& constraint : setting.constraints) {
    for (const Face& face : constraint.is_dirichlet() ? constraint.faces() : std::span<const Face>())
      faces.emplace_back(&constraint, face);
  }
  // Just short of the edge, as one level may tell its faces apart.
  const auto values_on = [&](std::size_t own, std::size_t other, double t) {
    PointSet points = inside.first(16);
    for (const std::size_t k : {own, other}) {
      const Face& face = faces[k].second;
      const double end = face.end_of(setting.walls[face.axis]);
      for (double& x : std::span(points.row(face.axis), points.count)) x = std::lerp(end, x, k == own ? 0 : 1e-6);
    }
    return faces[own].first->bound_at(points, t);
  };
  double gap = 0;
  double size = size_of_g;
  for (std::size_t a = 0; a < faces.size(); ++a) {
    // Two neighbours in the list link every face to every other, and one of them is across another axis.
    for (std::size_t b = a + 1; b < std::min(a + 3, faces.size()); ++b) {
      for (int k = 0; k <= 7 && faces[a].second.axis != faces[b].second.axis; ++k) {
        const double t = setting.horizon * k / 7;
        gap = std::max(gap, largest(difference(values_on(a, b, t), values_on(b, a, t))));
        size = std::max({size, largest(values_on(a, a, t)), largest(values_on(b, b, t))});  // over each whole face
      }
    }
  }
  return gap > tuning::face_jump * size;
}

/// Whether g is a formula with a kink, or Dirichlet values jump: against g, in time or at a corner.
HEAP_DIRECTS inline bool is_rough_between_faces(const Setting& setting) {
  const Sampler<double> sampler = setting.sampler(0);
  const PointSet inside = sample(sampler, 0xFACE, 256);
  const double size = largest(setting.initial(inside));
  bool moves = false;
  for (const ConstraintData& constraint : setting.constraints) {
    if (!constraint.is_dirichlet()) continue;
    PointSet points = inside;
    Stencils::move(points, Stencils::anchor_of(constraint, setting), sampler, 0xFACF);
    if (largest(difference(constraint.bound_at(points, 0), setting.initial(points))) > tuning::face_jump * size)
      return true;
    moves = moves || constraint.field_moves;
  }
  return (moves && !TimeMarks(setting).jumps.empty()) || jumps_at_a_corner(setting, inside, size) ||
         starts_with_a_kink(setting);
}

}  // namespace heap::detail
