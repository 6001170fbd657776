#pragma once

#include <heap/qp/jacobian/sampled_qp.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace heap::detail {

/// The constraints of a batch-1 `SampledQp` as intervals. Constraints with proportional stencils bound the same
/// quantity and share a group; group 0 is the residual rows themselves. An empty interval proves a contradiction.
template <Real T, Backend B>
class RowIntervals {
 public:
  explicit RowIntervals(const SampledQp<T, B>& qp) : mix_(qp.slabs()), conflicts_(Shape{qp.constraints(), 1}) {
    const Index slabs = qp.slabs();
    mix_[0] = 1;
    for (Index c = 0; c < qp.constraints(); ++c) {
      const std::span<const double> stencil(qp.host_stencil.data() + c * slabs, slabs);
      Index group = 0;
      while (group * slabs < std::ssize(mix_) && ratio(stencil, group) == 0) ++group;
      if (group * slabs == std::ssize(mix_)) mix_.insert(mix_.end(), stencil.begin(), stencil.end());
      members_.push_back({group, ratio(stencil, group)});
    }
    lower_ = Tensor<T, B>(Shape{1, std::ssize(mix_) / slabs, qp.slab_size()});
    upper_ = lower_;
  }

  /// [groups, slabs]
  const std::vector<double>& mix() const { return mix_; }
  /// [1, groups, slab size]
  const Tensor<T, B>& lower() const { return lower_; }
  const Tensor<T, B>& upper() const { return upper_; }

  /// Reads the QP's present bounds. With `in_order`, a constraint yields to those before it, so no interval is empty.
  void update(const SampledQp<T, B>& qp, bool in_order) {
    lower_.view().assign(-std::numeric_limits<T>::infinity());
    upper_.view().assign(std::numeric_limits<T>::infinity());
    for (Index c = 0; c < std::ssize(members_); ++c) {
      const auto [group, factor] = members_[c];
      const View<T, B> lower = lower_[0][group];
      const View<T, B> upper = upper_[0][group];
      const auto limit = qp.bounds[0][c] * (1 / factor);
      maximum_into(conflicts_[c], qp.bounds[0][c] - (factor > 0 ? upper : lower) * factor);
      const View<T, B> moved = factor > 0 ? lower : upper;
      if (in_order) {
        moved.assign(clamp(limit, lower, upper));
      } else {
        factor > 0 ? moved.assign(max(moved, limit)) : moved.assign(min(moved, limit));
      }
    }
  }

  /// For each constraint, the most by which it asks for more than those before it allow. Waits for the device.
  std::vector<double> conflicts() const { return to_doubles(conflicts_); }

 private:
  struct Member {
    Index group;
    double factor;
  };

  /// The factor that takes a group's combination to `stencil`, or 0 if there is none.
  double ratio(std::span<const double> stencil, Index group) const {
    double across = 0;
    double own = 0;
    double other = 0;
    for (Index s = 0; s < std::ssize(stencil); ++s) {
      const double entry = mix_[group * std::ssize(stencil) + s];
      across += entry * stencil[s];
      own += entry * entry;
      other += stencil[s] * stencil[s];
    }
    return across * across >= (1 - 1e-13) * own * other ? across / own : 0;
  }

  std::vector<double> mix_;
  std::vector<Member> members_;
  Tensor<T, B> lower_;
  Tensor<T, B> upper_;
  Tensor<T, B> conflicts_;
};

}  // namespace heap::detail
