#pragma once

#include <heap/core/random.hpp>
#include <heap/pde/equation/metric.hpp>

#include <cstdint>

namespace heap::detail {

struct Space;

/// Where the equation is sampled at one instant: the region, spread by the equation's own diffusion and drift, since
/// those are the points that the answer in the region depends on. A kernel draws them itself if all axes are alike.
/// Otherwise `host` draws them, and the kernel reads them from `points`.
template <Real T>
struct Sampler {
  int dim;
  bool logarithmic;
  T lower;
  T width;
  Metric<T> metric;
  T drift;     // in x, or in log x
  T duration;  // the time still to go; 0 gives the box itself
  T aligned;   // the share of points that start near the box's diagonal
  T time = 0;
  bool of_region = false;  // whether these are the points where the answer is wanted, rather than the equation's
  const Space* host = nullptr;
  const T* points = nullptr;  // [dim, pitch]
  Index pitch = 0;

  /// The streams from here on are free for other uses under the same key.
  HEAP_INLINE Index first_free_stream() const { return dim + 3; }

  /// Each point diffuses for its own time: short ones serve earlier times, long ones keep the tails in hand.
  template <LaneType V>
  HEAP_INLINE V travel_time(std::uint64_t key, Index point) const {
    return draw_uniform<V>(key, point, dim) * (2 * duration);
  }

  template <LaneType V>
  HEAP_HD void operator()(std::uint64_t key, Index point, Rows<V> x, Rows<V> work) const {
    if (points != nullptr) {
      for (int i = 0; i < dim; ++i) x.set(i, V::load(points + i * pitch + point));
      return;
    }
    // Independent coordinates never move together in high dimensions, but users' points do.
    const V pull = clamp((aligned - draw_uniform<V>(key, point, dim + 1)) * (aligned > 0 ? 2 / aligned : 0), 0, 1);
    const V diagonal = draw_uniform<V>(key, point, dim + 2);
    V shared = 0;
    constexpr int streams = V::size == 1 ? 1 : sizeof(T) / 2;  // four registers of words
    for (int first = 0; first < dim; first += streams) {
      const RandomBlock<V::size, streams> block(key, point, first);
      for (int s = 0; s < streams && first + s < dim; ++s) {
        const V uniform = block.template uniform<V>(s);
        x.set(first + s, lower + width * (uniform + pull * (diagonal - uniform)));
        if (duration == 0) continue;
        const V normal = block.template normal<V>(s);
        work.set(first + s, normal);
        shared += normal;
      }
    }
    if (duration == 0) return;
    const V travel = travel_time<V>(key, point);
    const V root = sqrt(travel);
    const V common_move = drift * travel + root * shared * metric.common;
    for (int i = 0; i < dim; ++i) {
      const V move = common_move + root * work[i] * metric.own;
      x.set(i, logarithmic ? x[i] * exp(move) : x[i] + move);
    }
  }

  /// For a kernel, which finds at `copy` the numbers of the host's `table`.
  template <Real U>
  Sampler<U> as(const T* table, const U* copy) const {
    const auto moved = [&](const T* pointer) { return pointer != nullptr ? copy + (pointer - table) : nullptr; };
    const Metric<U> other{U(metric.own),        U(metric.common), moved(metric.scales),
                          moved(metric.matrix), metric.columns,   metric.varying};
    return {dim, logarithmic, U(lower), U(width), other, U(drift), U(duration), U(aligned), U(time), of_region};
  }
};

}  // namespace heap::detail
