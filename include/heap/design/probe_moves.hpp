#pragma once

#include <heap/design/probes.hpp>

#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

/// Moves of a whole set of points that a symmetry would not notice. Neighbouring points share a map, so that it runs
/// along the rows.
namespace heap::HEAP_SIMD::detail {

/// Each run of points has its own permutation, which `key` chooses.
inline PointSet permuted(const PointSet& points, std::uint64_t key) {
  constexpr Index run = 8;
  Random random{key};
  PointSet image = PointSet::unset(points.dim(), points.count);
  std::vector<Index> order(points.dim());
  std::iota(order.begin(), order.end(), 0);
  for (Index first = 0; first < points.pitch(); first += run) {
    std::uint64_t digits = 0;  // one key serves several swaps, as the digits of a mixed radix
    for (Index i = 1; i < points.dim(); ++i) {
      if (digits < 1U << 20) digits = random.next_key();
      std::swap(order[i], order[digits % (i + 1)]);
      digits /= i + 1;
    }
    for (Index i = 0; i < points.dim(); ++i) {
      std::memcpy(image.row(i) + first, points.row(order[i]) + first, run * sizeof(double));
    }
  }
  return image;
}

/// Each point has its own mirror through `centre`. Reflections generate all rotations.
inline PointSet reflected(PointSet points, std::uint64_t key, const Vector& centre) {
  using V = Packet<double>;
  Vector storage(points.dim() * V::size);
  const Rows<V> normal{storage.data(), V::size};
  for (Index first = 0; first < points.pitch(); first += V::size) {
    const Rows<V> x = points.packet(first);
    V distance = 0;
    V squared_length = 0;
    for (Index i = 0; i < points.dim(); ++i) {
      normal.set(i, draw_uniform<V>(key, first, i) - 0.5);
      distance += (x[i] - centre[i]) * normal[i];
      squared_length += square(normal[i]);
    }
    distance *= -2 / squared_length;
    for (Index i = 0; i < points.dim(); ++i) x.add(i, distance * normal[i]);
  }
  return points;
}

/// Takes what it wishes out of moves in y.
using Confine = std::function<void(Rows<Packet<double>>)>;

/// Each point goes towards another of the set, by what `confine` leaves of the way. That is measured in `units`.
inline PointSet drawn_together(const Setting& setting, const PointSet& points, const Vector& units,
                               const Confine& confine) {
  using V = Packet<double>;
  PointSet moved = PointSet::unset(points.dim(), points.count);
  Vector storage(points.dim() * V::size);
  const Rows<V> move{storage.data(), V::size};
  for (Index first = 0; first < points.pitch(); first += V::size) {
    const ConstRows<V> x = points.packet(first);
    const ConstRows<V> other = points.packet((first + point_group) % points.pitch());
    for (int i = 0; i < setting.dim; ++i) {
      move.set(i, (setting.logarithmic ? log(other[i] / x[i]) : other[i] - x[i]) * (1 / units[i]));
    }
    confine(move);
    for (int i = 0; i < setting.dim; ++i) {
      moved.packet(first).set(i, setting.logarithmic ? x[i] * exp(move[i] * units[i]) : x[i] + move[i] * units[i]);
    }
  }
  return moved;
}

}  // namespace heap::HEAP_SIMD::detail
