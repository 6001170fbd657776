#pragma once

#include <heap/solution/local_rate.hpp>

namespace heap::HEAP_SIMD::detail {

/// Gives a `Walk` its random numbers, and watches each of its steps. The walk then moves once between two readings.
class Witness {
 public:
  using V = Packet<double>;

  /// Of paths that have just taken a step, and follow one policy and the tangents of the events.
  struct Arrival {
    const PointSet& places;
    const Tensor<double>& jets;  // at an event or at time 0, where the field may have a jump, only its value
    bool is_smooth;
    Vector weights;  // since the start; 0 for a path that has ended
    Vector totals;   // of the residuals and the misses so far
  };

  virtual ~Witness() = default;

  virtual int policy() const = 0;

  /// For the paths from `first` on in a block, and one column of σ in one step of the finest grid.
  virtual V normal(Index block, Index first, Index step, int column) const = 0;

  /// `rate` is as it was read at `places`, and `normals` drive the step, which takes `length`.
  virtual void depart(const PointSet& places, const LocalRate& rate, const PointSet& normals, double length) = 0;

  virtual void arrive(const Arrival& arrival) = 0;
};

}  // namespace heap::HEAP_SIMD::detail
