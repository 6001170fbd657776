#pragma once

#include <heap/core/rows.hpp>
#include <heap/tensor/tensor.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Points on the host, a row per coordinate: [dim, padded count]. The padding holds valid points.
struct PointSet {
  Tensor<double> coordinates;
  Index count = 0;

  PointSet(Index dim, Index points) : PointSet(unset(dim, points)) { coordinates.view().assign(1); }

  /// Of points that lie one after another.
  static PointSet of(Index dim, std::span<const double> points) {
    PointSet set(dim, std::ssize(points) / dim);
    for (Index p = 0; p < set.count; ++p) set.set(p, points.subspan(p * dim, dim));
    return set;
  }

  /// For a caller that writes all points, the padding too.
  static PointSet unset(Index dim, Index points) {
    return {Tensor<double>::uninitialized(Shape{dim, padded(points)}), points};
  }

  Index dim() const { return coordinates.shape().extents()[2]; }
  Index pitch() const { return padded(count); }

  double* row(Index i) { return coordinates.data() + i * pitch(); }
  const double* row(Index i) const { return coordinates.data() + i * pitch(); }
  Rows<Packet<double>> packet(Index first) { return {coordinates.data() + first, pitch()}; }
  ConstRows<Packet<double>> packet(Index first) const { return {coordinates.data() + first, pitch()}; }

  void get(Index point, std::span<double> x) const {
    for (Index i = 0; i < std::ssize(x); ++i) x[i] = row(i)[point];
  }
  void set(Index point, std::span<const double> x) {
    for (Index i = 0; i < std::ssize(x); ++i) row(i)[point] = x[i];
  }

  PointSet first(Index points) const { return {coordinates.view().slice(1, 0, padded(points)), points}; }

  /// `function` at each point, and zero in the padding.
  template <class Function>
  std::vector<double> map(const Function& function) const {
    std::vector<double> values(pitch());
    std::vector<double> listed(line * dim());
    for (Index point = 0; point < count; ++point) {
      if (point % line == 0) list(point, listed.data());
      values[point] = function(std::span<const double>(listed).subspan(point % line * dim(), dim()));
    }
    return values;
  }

 private:
  /// The points that share a cache line. A column's lines evict each other, so each is read only once.
  static constexpr Index line = 8;

  PointSet(Tensor<double> rows, Index points) : coordinates(std::move(rows)), count(points) {}

  HEAP_SHARED void list(Index first_point, double* out) const {
    const Index size = dim();
    for (Index i = 0; i < size; ++i) {
      HEAP_UNROLL
      for (Index k = 0; k < line; ++k) out[k * size + i] = row(i)[first_point + k];
    }
  }
};

/// Overwrites the points with those of `key`.
using PointSource = std::function<void(PointSet&, std::uint64_t key)>;

/// Something's value at each point, and zero in the padding.
using PointValues = std::function<std::vector<double>(const PointSet&)>;

}  // namespace heap::HEAP_SIMD::detail
