#pragma once

#include <heap/pde/sampling/point_set.hpp>
#include <heap/pde/space.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

/// Sampling on the host.
namespace heap::HEAP_SIMD::detail {

/// Mirrors each coordinate back between its walls.
inline void fold_between_walls(const Space& space, Rows<Packet<double>> x) {
  for (int i = 0; i < std::ssize(space.walls); ++i) {
    const auto [lower, upper] = space.walls[i];
    for (double& coordinate : std::span(x.data + i * x.pitch, Packet<double>::size)) {
      if (!(coordinate < lower || coordinate > upper)) continue;
      const double wall = coordinate < lower ? lower : upper;
      // In log x, so that a price stays positive.
      const auto distance = [&](double a, double b) { return space.logarithmic ? std::log(a / b) : a - b; };
      const double width = space.logarithmic && lower <= 0 ? HUGE_VAL : distance(upper, lower);
      const double depth = width > 0 ? std::abs(std::remainder(distance(coordinate, wall), 2 * width)) : 0;
      const double inward = coordinate < lower ? depth : -depth;
      coordinate = std::clamp(space.logarithmic ? wall * std::exp(inward) : wall + inward, lower, upper);
    }
  }
}

/// Moves x by a step in y.
inline void advance(const Space& space, Rows<Packet<double>> x, Rows<Packet<double>> move) {
  for (int i = 0; i < space.dim; ++i) x.set(i, space.logarithmic ? x[i] * exp(move[i]) : x[i] + move[i]);
  fold_between_walls(space, x);
}

struct SampleKernel {
  using V = Packet<double>;

  Sampler<double> sampler;
  std::uint64_t key;
  double* out;
  Index pitch;

  void operator()(Index /*member*/, Index point, Rows<V> scratch) const {
    const Rows<V> x{out + point, pitch};
    if (sampler.host == nullptr) return sampler(key, point, x, scratch);
    const Space& space = *sampler.host;
    Sampler<double>{space.dim, false, 0, 1, {}, 0, 0, sampler.aligned}(key, point, x, scratch);
    const bool in_cell = space.period > 0 && !sampler.of_region;
    for (int i = 0; i < space.dim; ++i) {
      const auto [lower, upper] = in_cell ? Interval{-space.period / 2, space.period / 2} : space.region[i];
      x.set(i, lower + x[i] * (upper - lower));
    }
    fold_between_walls(space, x);
    if (sampler.duration == 0 && !(in_cell && space.focus)) return;
    V time = sampler.travel_time<V>(key, point);
    if (space.focus) {
      // A kink is as wide at the horizon as a path's reach is at the start, so these points need all of that at all
      // times.
      const V choice = draw_uniform<V>(key, point, space.dim + 1) * 2 - 1;
      time = select(choice > 0, draw_uniform<V>(key, point, space.dim) * (4 * space.horizon), time);
      for (int i = 0; i < space.dim; ++i) {
        x.set(i, V::generate([&](int lane) {
                const auto chosen = static_cast<Index>(choice[lane] * static_cast<double>(space.focus->count));
                return choice[lane] > 0 ? space.focus->row(i)[std::min(chosen, space.focus->count - 1)] : x[i][lane];
              }));
      }
    }
    travel(space, point, time, x, scratch);
    for (int i = 0; i < space.dim && in_cell; ++i)
      x.set(i, V::generate([&](int lane) { return std::remainder(x[i][lane], space.period); }));
  }

  /// Euler-Maruyama steps, back from the horizon. One is exact if the coefficients are constant.
  void travel(const Space& space, Index point, const V& time, Rows<V> x, Rows<V> move) const {
    const Dynamics& dynamics = *space.flow;
    const int steps =
        dynamics.is_constant() ? 1 : static_cast<int>(std::clamp(6 * sampler.duration * space.stiffness, 12.0, 1000.0));
    const V length = time / steps;
    for (int step = 0; step < steps; ++step) {
      const Place<V> at{space.dim, max(space.horizon - length * step, 0), read_only(x)};
      dynamics.drift(at, move);
      for (int i = 0; i < space.dim; ++i) move.set(i, move[i] * length);
      dynamics.diffuse(at, length, split_key(key, step), point, move, move.from(space.dim));
      advance(space, x, move);
    }
  }
};

inline void sample_by_user(PointSet& points, const Sampler<double>& sampler, std::uint64_t key) {
  using V = Packet<double>;
  std::vector<double> x(sampler.dim);
  for (Index point = 0; point < points.pitch(); ++point) {
    auto random = Access::make<Draws>(split_key(key, point));
    std::fill(x.begin(), x.end(), std::nan(""));
    sampler.host->own_sampler(sampler.time, random, x);
    for (int i = 0; i < sampler.dim; ++i) {
      require(std::isfinite(x[i]), "the sampler must set every coordinate to a finite number, but x[", i, "] is ",
              x[i]);
      require(!sampler.logarithmic || x[i] > 0, "the sampler must give positive prices, but x[", i, "] is ", x[i]);
    }
    points.set(point, x);
  }
  for (Index point = 0; point < points.pitch(); point += V::size) {
    fold_between_walls(*sampler.host, points.packet(point));
  }
}

/// Carries most points through the events that move a path from the horizon before it reaches time `t`. The rest stay
/// about the region.
inline void follow_moves(const Space& space, double t, PointSet& points) {
  for (auto move = space.later_moves.rbegin(); move != space.later_moves.rend() && move->first > t; ++move) {
    const PointSet moved = move->second->moved(points);
    for (int i = 0; i < space.dim; ++i) {
      for (Index p = 0; p < points.pitch(); ++p) {
        const double x = moved.row(i)[p];
        if (p % 4 != 0 && std::isfinite(x) && (x > 0 || !space.logarithmic))
          points.row(i)[p] = space.period > 0 ? std::remainder(x, space.period) : space.clamp_to_walls(i, x);
      }
    }
  }
}

/// Paths that run off to infinity are left there.
inline void sample_unchecked(PointSet& points, const Sampler<double>& sampler, std::uint64_t key) {
  const Space* host = sampler.host;
  if (host != nullptr && host->own_sampler && !sampler.of_region) return sample_by_user(points, sampler, key);
  Cpu::for_each_point<double>(1, points.pitch(), sampler.dim + (host != nullptr ? host->dynamics->work_rows() : 0),
                              SampleKernel{sampler, key, points.coordinates.data(), points.pitch()});
  if (host != nullptr && !sampler.of_region) follow_moves(*host, sampler.time, points);
}

/// The points that a kernel sees for `key`.
inline void sample_into(PointSet& points, const Sampler<double>& sampler, std::uint64_t key) {
  sample_unchecked(points, sampler, key);
  if (sampler.host == nullptr) return;
  for (const double coordinate : std::span(points.coordinates.data(), points.coordinates.size())) {
    require(std::isfinite(coordinate),
            "the paths of the equation's drift and diffusion do not stay finite: define both on all of space, as in "
            "sqrt(max(x, 0)), or give the problem a sampler");
  }
}

/// The same to the rounding of `T`, which in `float` takes half the time.
template <Real T>
void sample_rounded(PointSet& points, const Sampler<double>& sampler, std::uint64_t key) {
  if constexpr (std::same_as<T, float>) {
    if (sampler.host == nullptr) {
      using V = Packet<T>;
      const Sampler<T> rounded = sampler.as<T>(nullptr, nullptr);
      return parallel_for(points.pitch() / V::size, 8 * points.coordinates.size(), [&](Index packet) {
        const Rows<V> x{thread_scratch<T>(2 * V::size * sampler.dim), V::size};
        rounded(key, packet * V::size, x, x.from(sampler.dim));
        for (int i = 0; i < sampler.dim; ++i)
          convert<double, T>(points.row(i) + packet * V::size, {x.from(i).data, V::size});
      });
    }
  }
  sample_into(points, sampler, key);
}

inline PointSet sample(const Sampler<double>& sampler, std::uint64_t key, Index count) {
  PointSet points = PointSet::unset(sampler.dim, count);
  sample_into(points, sampler, key);
  return points;
}

}  // namespace heap::HEAP_SIMD::detail
