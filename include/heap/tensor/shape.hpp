#pragma once

#include <heap/backend/backend.hpp>
#include <heap/core/error.hpp>

#include <algorithm>
#include <initializer_list>
#include <ostream>

namespace heap {

/// The extents of a tensor of up to four axes. Negative axes count from the end. Shapes broadcast as NumPy's do.
class Shape {
 public:
  Shape() = default;

  HEAP_SHARED Shape(std::initializer_list<Index> extents) : rank_(static_cast<int>(extents.size())) {
    detail::require(rank_ <= detail::max_rank, "shape: at most ", detail::max_rank, " axes, got ", rank_);
    int slot = detail::max_rank - rank_;
    double size = 1;
    for (const Index extent : extents) {
      detail::require(extent >= 0, "shape: an extent must not be negative, got ", extent);
      size *= static_cast<double>(extent);
      extents_[slot++] = extent;
    }
    detail::require(size < 0x1p48, "shape: ", size, " elements are too many");
  }

  Shape(const detail::Coord& extents, int rank) : extents_(extents), rank_(rank) {}

  int rank() const { return rank_; }
  Index size() const { return extents_.volume(); }
  Index operator[](int axis) const { return extents_[slot(axis)]; }

  /// The extents, with ones in front to make four.
  const detail::Coord& extents() const { return extents_; }

  /// Where `axis` lies in `extents()`.
  HEAP_SHARED int slot(int axis) const {
    detail::require(axis >= -rank_ && axis < rank_, "axis ", axis, " is outside the shape ", *this);
    return detail::max_rank + (axis < 0 ? axis : axis - rank_);
  }

  HEAP_SHARED Shape with(int axis, Index extent) const {
    Shape changed = *this;
    changed.extents_[slot(axis)] = extent;
    return changed;
  }

  HEAP_SHARED bool broadcasts_to(const Shape& target) const {
    for (int slot = 0; slot < detail::max_rank; ++slot) {
      if (extents_[slot] != 1 && extents_[slot] != target.extents_[slot]) return false;
    }
    return true;
  }

  HEAP_SHARED friend bool operator==(const Shape& a, const Shape& b) {
    return a.rank_ == b.rank_ && std::equal(a.extents_.at, a.extents_.at + detail::max_rank, b.extents_.at);
  }

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    out << '[';
    for (int slot = detail::max_rank - shape.rank_; slot < detail::max_rank; ++slot) {
      out << shape.extents_[slot] << (slot + 1 < detail::max_rank ? ", " : "");
    }
    return out << ']';
  }

 private:
  detail::Coord extents_{{1, 1, 1, 1}};
  int rank_ = 0;
};

HEAP_SHARED inline Shape broadcast(const Shape& a, const Shape& b) {
  detail::Coord extents = a.extents();
  for (int slot = 0; slot < detail::max_rank; ++slot) {
    if (extents[slot] == 1) extents[slot] = b.extents()[slot];
  }
  const Shape joint(extents, std::max(a.rank(), b.rank()));
  detail::require(b.broadcasts_to(joint), "shapes ", a, " and ", b, " do not broadcast");
  return joint;
}

}  // namespace heap
