#pragma once

#include <heap/solution/finding.hpp>
#include <heap/solution/obstacle.hpp>

#include <optional>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Paths come in blocks with a key each: one for each replicate, and then its mirror image.
inline constexpr Index block_size = 2 * replicates;

/// The ways in which each path's outcome is counted.
///
/// The first rows take each event by its tangent at the field: one row, or with an obstacle one for each policy. With
/// an obstacle, the best stop in hindsight follows, and the best among every second time of the grid. Events that are
/// not linear in u add a row for each side of the bracket that lacks one; `Legs` says how.
struct OutcomeRows {
  bool stops = false;
  bool has_legs = false;

  int tangents() const { return stops ? policies : 1; }
  int middling() const { return tangents() / 2; }

  /// On the side of the obstacle's hindsight, or else above.
  int outer() const { return tangents(); }
  int sparse() const { return outer() + 1; }

  /// On the other side, with the middling policy.
  int inner() const { return has_legs ? size() - 1 : middling(); }

  bool has_bracket() const { return stops || has_legs; }
  bool is_outer(int row) const { return row == outer() || (stops && row == sparse()); }
  int size() const { return tangents() + (stops ? 2 : has_legs ? 1 : 0) + (has_legs ? 1 : 0); }
};

/// What each path has found of u − v, for the field v. In a run in logarithms, that is of log u − log v.
struct Outcomes {
  /// Where the paths were at one time, and their residuals there.
  struct Snapshot {
    double t;
    PointSet places;
    Vector weights;
    Vector residuals;
  };

  OutcomeRows layout;
  std::vector<Vector> rows;
  Vector lost;     // 1 where a path has met a place at which the equation or the field is not finite
  Vector payoffs;  // the most that g, an event or the obstacle has offered each path
  std::vector<Snapshot> snapshots{};
  Vector times{};                // at which the field was read
  Vector block_residuals{};      // [times, blocks, 2]: weighted, and summed over a block's even and its odd paths
  std::optional<Index> shift{};  // the variant of a shifted grid
};

}  // namespace heap::HEAP_SIMD::detail
