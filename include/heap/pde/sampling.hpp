#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/core/random.hpp>

#include <cstdint>

namespace heap::detail {

/// Where the equation is sampled at one instant: the region, spread by the equation's own diffusion and drift, since
/// those are the points that the answer in the region depends on.
template <Real T>
struct Sampler {
  int dim;
  bool logarithmic;
  T lower;
  T width;
  Metric<T> metric;
  T drift;     // in x, or in log x
  T duration;  // the time still to go; 0 gives the region itself
  T aligned;   // the share of points that start near the region's diagonal

  /// The streams from here on are free for other uses under the same key.
  HEAP_INLINE Index first_free_stream() const { return dim + 3; }

  template <LaneType V>
  HEAP_HD void operator()(std::uint64_t key, Index point, Rows<V> x, Rows<V> work) const {
    // Each point diffuses for its own time: short ones serve earlier times, long ones keep the tails in hand.
    const V time = draw<V>(key, point, dim).uniform * (2 * duration);
    // Independent coordinates never move together in high dimensions, but users' points do.
    const V pull = clamp((aligned - draw<V>(key, point, dim + 1).uniform) * (aligned > 0 ? 2 / aligned : 0), 0, 1);
    const V diagonal = draw<V>(key, point, dim + 2).uniform;
    V shared = 0;
    for (int i = 0; i < dim; ++i) {
      const Draw<V> numbers = draw<V>(key, point, i);
      x.set(i, lower + width * (numbers.uniform + pull * (diagonal - numbers.uniform)));
      work.set(i, numbers.normal);
      shared += numbers.normal;
    }
    if (duration == 0) return;
    const V root = sqrt(time);
    const V common_move = drift * time + root * shared * metric.common;
    for (int i = 0; i < dim; ++i) {
      const V move = common_move + root * work[i] * metric.own;
      x.set(i, logarithmic ? x[i] * exp(move) : x[i] + move);
    }
  }

  template <Real U>
  Sampler<U> as() const {
    return {dim, logarithmic, U(lower), U(width), {U(metric.own), U(metric.common)}, U(drift), U(duration), U(aligned)};
  }
};

struct SampleKernel {
  Sampler<double> sampler;
  std::uint64_t key;
  double* x;
  Index pitch;

  template <LaneType V>
  void operator()(Index /*member*/, Index point, Rows<V> scratch) const {
    sampler(key, point, Rows<V>{x + point, pitch}, scratch);
  }
};

/// On the host, the points that a kernel draws for `key`.
inline void sample_into(PointSet& points, const Sampler<double>& sampler, std::uint64_t key) {
  Cpu::for_each_point<double>(1, points.pitch(), sampler.dim,
                              SampleKernel{sampler, key, points.coordinates.data(), points.pitch()});
}

inline PointSet sample(const Sampler<double>& sampler, std::uint64_t key, Index count) {
  PointSet points(sampler.dim, count);
  sample_into(points, sampler, key);
  return points;
}

}  // namespace heap::detail
