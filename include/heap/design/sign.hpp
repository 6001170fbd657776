#pragma once

#include <heap/design/constraint_scale.hpp>
#include <heap/design/focus.hpp>

#include <algorithm>
#include <array>

namespace heap::HEAP_SIMD::detail {

/// F where u is zero, at random times of a sample.
inline Vector sampled_sources(const Setting& setting) {
  using V = Packet<double>;
  PointSet points(setting.dim, 2048);
  sample_unchecked(points, setting.sampler(0), 0x2E22);
  const Vector zeros(V::size);
  Vector sources(points.pitch());
  for (Index first = 0; first < points.pitch(); first += V::size) {
    const V t = draw_uniform<V>(0x2E21, first, 0) * setting.horizon;
    setting.rhs({setting.dim, t, 0, 0, read_only(points.packet(first)), {zeros.data(), 0}}).store(&sources[first]);
  }
  return sources;
}

/// Whether u cannot fall below zero: g does not on a sample or at its extremes, and nothing else pulls it there.
HEAP_DIRECTS inline bool stays_nonnegative(const Setting& setting) {
  const auto is_harmless = [&](const ConstraintData& c) {
    if (c.is_local() && !c.is_equality && c.factor() > 0) return c.curvature() == 0;
    return (c.is_dirichlet() || bounds_u(c)) && !c.field && c.sign * c.level / c.factor() >= 0;
  };
  if (is_absent(setting.initial) || !std::ranges::all_of(setting.constraints, is_harmless)) return false;
  const auto is_nonnegative = [](const Vector& values) {
    return std::ranges::all_of(values, [](double value) { return value >= 0; });
  };
  PointSet points(setting.dim, 2048);
  sample_unchecked(points, setting.sampler(0), 0x2E20);
  const Vector g = setting.initial(points);
  const auto keeps_sign = [&](const Instant& instant) {
    const PointSet terms = instant.jump->terms(points);
    return std::ranges::all_of(std::array{Vector(g.size()), g, Vector(g.size(), 1 + 2 * largest(g))},
                               [&](const Vector& u) { return is_nonnegative((*instant.jump)(u, terms).values); });
  };
  return is_nonnegative(g) && std::ranges::all_of(setting.timetable.instants(), keeps_sign) &&
         is_nonnegative(sampled_sources(setting)) &&
         is_nonnegative(setting.initial(PointSet::of(setting.dim, unseen_extremes(setting))));
}

}  // namespace heap::HEAP_SIMD::detail
