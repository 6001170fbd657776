#pragma once

#include <heap/pde/sampling/sampling.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

/// The lengths and rates of a problem's sample: by formula where there is one, and otherwise from a pilot sample.
namespace heap::HEAP_SIMD::detail {

inline double total(std::span<const double> values) {
  using V = HalfPacket<double>;
  V sums = 0;
  std::size_t i = 0;
  for (; i + V::size <= values.size(); i += V::size) sums += V::load(&values[i]);
  return std::accumulate(values.data() + i, values.data() + values.size(), sum_lanes(sums));
}

inline double average(std::span<const double> values) { return total(values) / static_cast<double>(values.size()); }

struct Moments {
  double mean;
  double deviation;
};

inline Moments moments_of(std::span<const double> values) {
  const double centre = average(values);
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value - centre));
  if (size == 0) return {centre, 0};
  double squares = 0;
  for (const double value : values) squares += square((value - centre) / size);
  return {centre, size * std::sqrt(squares / static_cast<double>(values.size()))};
}

inline AxisScales uniform_scales(const Space& space) {
  const double sigma = std::sqrt(space.dynamics->variance(0));
  if (space.period > 0) return {space.period / 4, {-space.period / 2, space.period / 2}, sigma, space.metric.own};
  const auto [lower, upper] = space.region[0];
  const double reach = sigma * std::sqrt(space.horizon);
  const double unit = space.logarithmic ? std::sqrt(lower * upper) : 1;
  const double diffused = std::min(unit * reach, space.logarithmic ? unit : HUGE_VAL);
  const double length = std::hypot((upper - lower) / std::sqrt(12.0), diffused);
  const double drifted = 2 * space.region_sampler().drift * space.horizon;
  const double below = std::min(drifted, 0.0) - 3.5 * reach;
  const double above = std::max(drifted, 0.0) + 3.5 * reach;
  return {length > 0 ? length : unit,
          space.logarithmic ? Interval{lower * std::exp(below), upper * std::exp(above)}
                            : Interval{lower + below, upper + above},
          sigma, space.metric.own};
}

/// It passes over points that are not finite, as walls or a sampler that the problem is yet to be given may avoid them.
class Pilot {
 public:
  explicit Pilot(const Space& space)
      : space_(space),
        dim_(space.dim),
        starts_(sample(space.region_sampler(), 0x9170, count)),
        noise_(dim_, count),
        work_(Shape{3 * Index{dim_} + space.dynamics->work_rows(), V::size}) {
    const double instant = 1e-8 * (space.horizon > 0 ? space.horizon : 1);
    noise_.coordinates.view().assign(0);
    for (Index point = 0; point < count; point += V::size) {
      space.flow->diffuse(place(starts_.packet(point)), instant, 0x9171, point, noise_.packet(point), work(0));
    }
    noise_.coordinates *= 1 / std::sqrt(instant);
  }

  /// The largest √|J_ij J_ji| of the drift's Jacobian J, which no choice of units changes, at points that have
  /// diffused for the horizon.
  double stiffness() {
    if (!space_.flow->has_local_drift() || space_.period > 0 || space_.own_sampler) return 0;
    const Rows<V> x = work(0);
    const Rows<V> here = work(1);
    const Rows<V> there = work(2);
    for (int i = 0; i < dim_; ++i) {
      x.set(i, starts_.packet(0)[i]);
      here.set(i, noise_.packet(0)[i] * std::sqrt(space_.horizon));
    }
    advance(space_, x, here);
    space_.flow->drift(place(x), here);
    Tensor<double> jacobian(Shape{dim_, dim_});
    for (int j = 0; j < dim_; ++j) {
      const V held = x[j];
      const V step = space_.logarithmic ? V(1e-6) : abs(held) * 1e-6 + 1e-12;
      x.set(j, held + (space_.logarithmic ? held * step : step));
      space_.flow->drift(place(x), there);
      x.set(j, held);
      for (int i = 0; i < dim_; ++i) {
        const V slope = abs(there[i] - here[i]) / step;
        for (int lane = 0; lane < V::size; ++lane) {
          if (std::isfinite(slope[lane])) jacobian(i, j) = std::max(jacobian(i, j), slope[lane]);
        }
      }
    }
    double fastest = 0;
    for (int i = 0; i < dim_; ++i) {
      for (int j = 0; j <= i; ++j) fastest = std::max(fastest, std::sqrt(jacobian(i, j) * jacobian(j, i)));
    }
    return fastest;
  }

  /// Needs the space's stiffness.
  std::vector<AxisScales> scales() const {
    PointSet points(dim_, count);
    sample_unchecked(points, space_.sampler(0), 0x9172);
    PointSet last = points;  // a user's sample may travel
    if (space_.own_sampler) sample_unchecked(last, space_.sampler(space_.horizon), 0x9173);
    std::vector<AxisScales> all;
    std::vector<double> shared(count);
    for (int i = 0; i < dim_; ++i) {
      const Moments y = finite_moments(points, i, space_.logarithmic);
      const auto in_x = [&](double value) { return space_.logarithmic ? std::exp(value) : value; };
      const bool spreads = y.deviation > 1e-12 * std::abs(y.mean);
      const double length = space_.logarithmic ? std::exp(y.mean) * (spreads ? std::min(y.deviation, 1.0) : 1)
                            : spreads          ? y.deviation
                            : y.mean != 0      ? std::abs(y.mean)
                                               : 1;
      Interval extent = space_.region[i];
      for (const Moments& at : {y, finite_moments(last, i, space_.logarithmic)}) {
        extent = {std::min(extent.lower, in_x(at.mean - 3.5 * at.deviation)),
                  std::max(extent.upper, in_x(at.mean + 3.5 * at.deviation))};
      }
      const double sigma = finite_moments(noise_, i, false).deviation;
      all.push_back({length, space_.period > 0 ? Interval{-space_.period / 2, space_.period / 2} : extent, sigma, 0});
      for (Index p = 0; p < count && sigma > 0; ++p) shared[p] += noise_.coordinates(i, p) / sigma / dim_;
    }
    // The mean of unit noises of correlation ρ has the variance ρ + (1 − ρ) / d.
    const double correlation = dim_ > 1 ? (dim_ * square(moments_of(shared).deviation) - 1) / (dim_ - 1) : 0;
    for (AxisScales& axis : all) axis.apart = axis.together * (correlation > 0 ? std::sqrt(abs(1 - correlation)) : 1);
    return all;
  }

 private:
  using V = Packet<double>;
  static constexpr Index count = 256;

  Rows<V> work(Index block) { return Rows<V>{work_.data(), V::size}.from(block * dim_); }
  Place<V> place(Rows<V> x) const { return {dim_, space_.horizon, read_only(x)}; }

  static Moments finite_moments(const PointSet& points, int axis, bool of_logarithm) {
    std::vector<double> values;
    for (const double value : std::span(points.row(axis), count)) {
      const double y = of_logarithm ? std::log(value) : value;
      if (std::isfinite(y)) values.push_back(y);
    }
    return values.empty() ? Moments{0, 0} : moments_of(values);
  }

  const Space& space_;
  int dim_;
  PointSet starts_;
  PointSet noise_;  // the diffusion's steps from there, scaled to unit time
  Tensor<double> work_;
};

inline void measure(Space& space) {
  if (space.is_uniform()) return space.scales.assign(space.dim, uniform_scales(space));
  Pilot pilot(space);
  space.stiffness = pilot.stiffness();
  space.scales = pilot.scales();
}

}  // namespace heap::HEAP_SIMD::detail
