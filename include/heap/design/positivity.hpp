#pragma once

#include <heap/design/formula/anatomy.hpp>
#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

/// Problems whose solution stays positive and spans many orders of magnitude, such as a density.
namespace heap::HEAP_SIMD::detail {

/// Whether the equation leaves u = 0 alone, and g is positive and somewhere far smaller than elsewhere.
HEAP_DIRECTS inline bool spans_magnitudes(const Setting& setting) {
  using V = Packet<double>;
  constexpr Index count = 256;
  const auto allows_zero = [](const ConstraintData& c) {
    return c.is_integral() || (c.is_local() && !c.is_equality && !c.field && c.sign * c.level <= 0);
  };
  if (setting.period > 0 || !std::ranges::all_of(setting.constraints, allows_zero)) return false;
  if (setting.initial.is_recorded()) {
    const Program& g = setting.initial.program(setting.dim);
    if (Anatomy(g, 1, setting.dim, setting.logarithmic, false)[g.outputs[0]].sign != Sign::positive) return false;
  }
  // The paths of the equation may run off to infinity, so this looks around the region.
  PointSet points = sample(setting.own_sampler ? setting.sampler(0) : setting.region_sampler(), 0x9051, count);
  const Vector zeros(V::size);
  for (Index first = 0; first < count; first += V::size) {
    const Rows<V> x = points.packet(first);
    for (int i = 0; i < setting.dim && !setting.own_sampler; ++i) {
      const V move = draw<V>(0x9052, first, i).normal * (setting.scales[i].together * std::sqrt(setting.horizon));
      x.set(i, setting.logarithmic ? x[i] * exp(move) : x[i] + move);
    }
    const V t = draw_uniform<V>(0x9053, first, 0) * setting.horizon;
    if (sum_lanes(abs(setting.rhs({setting.dim, t, 0, 0, read_only(x), {zeros.data(), 0}}))) != 0) return false;
  }
  Vector values = setting.initial(points);
  if (!std::ranges::all_of(values, [](double value) { return value >= 0 && value < HUGE_VAL; })) return false;
  std::sort(values.begin(), values.end());
  // A function that is zero where it does not merely underflow has no logarithm.
  const double least = *std::upper_bound(values.begin(), values.end() - 1, 0.0);
  const bool underflows = values[0] > 0 || least < tuning::underflowing;
  return underflows && values.back() > 0 && values[count / 20] < tuning::spanned_magnitudes * values.back();
}

/// A size of g that a good part of the sample reaches.
inline double typical_size(const Setting& setting) {
  Vector values = initial_values(setting.initial, sample(setting.sampler(0), 0x9057, 256));
  std::sort(values.begin(), values.end());
  return std::max(values[values.size() * 3 / 4], tuning::underflowing);
}

/// Particles that start where g has its mass, and follow the equation's flow forward, as a density's mass does. The
/// answer in the region depends on them and on the way between, and not on the paths that lead back from the region,
/// which a confining drift sends off to infinity.
class Cloud {
 public:
  /// Nothing if the mass of g is not finite.
  HEAP_DIRECTS static std::optional<Cloud> of(const Setting& setting) {
    Cloud cloud(setting);
    if (!cloud.find_mass(setting)) return std::nullopt;
    for (int slice = 0; slice < slices; ++slice) {
      cloud.slices_.push_back(cloud.slices_.back());
      for (int step = 0; step < steps; ++step) cloud.flow(setting, slice * steps + step);
    }
    for (PointSet& y : cloud.slices_) {
      if (setting.logarithmic) y.coordinates = log(y.coordinates);
      Vector& deviations = cloud.deviations_.emplace_back();
      for (int i = 0; i < setting.dim; ++i) deviations.push_back(moments_of({y.row(i), y.row(i + 1)}).deviation);
    }
    return cloud;
  }

  /// A point in the region, or by a particle, or between the two.
  void operator()(double t, Draws& random, std::span<double> x) const {
    const auto slice =
        static_cast<std::size_t>(std::clamp(t / horizon_ * slices + random.uniform(), 0.0, 1.0 * slices));
    const auto particle = static_cast<Index>(random() % count);
    const double share = std::clamp(random.uniform(-0.3, 1.5), 0.0, 1.0);
    const double blur = random.uniform(0, tuning::cloud_blur);
    for (int i = 0; i < std::ssize(x); ++i) {
      const double start = random.uniform(region_[i].lower, region_[i].upper);
      const double y = std::lerp(logarithmic_ ? std::log(start) : start, slices_[slice].row(i)[particle], share) +
                       random.normal(0, blur * deviations_[slice][i]);
      x[i] = logarithmic_ ? std::exp(y) : y;
    }
  }

 private:
  using V = Packet<double>;
  static constexpr Index count = 256;
  static constexpr int slices = 32;
  static constexpr int steps = 8;  // in each

  explicit Cloud(const Setting& setting)
      : region_(setting.region),
        horizon_(setting.horizon),
        logarithmic_(setting.logarithmic),
        slices_{sample(setting.region_sampler(), 0x9054, count)},
        work_(Shape{setting.dim + setting.dynamics->work_rows(), V::size}) {}

  /// In y.
  double length(const Setting& setting, int axis) const {
    const auto [lower, upper] = region_[axis];
    const double own = std::hypot(logarithmic_ ? std::log(upper / lower) : upper - lower,
                                  setting.scales[axis].together * std::sqrt(horizon_));
    return own > 0 ? own : 1;
  }

  /// By Metropolis's rule. At first, a particle far below another takes that one's place.
  bool find_mass(const Setting& setting) {
    PointSet& particles = slices_[0];
    PointSet trial = particles;
    Vector values = setting.initial(particles);
    Vector x(setting.dim);
    Random random{0x9055};
    double step = 1 / std::sqrt(setting.dim);
    const int sweeps = 200 + 10 * std::min(setting.dim, 100);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const std::uint64_t key = random.next_key();
      for (int i = 0; i < setting.dim; ++i) {
        for (Index first = 0; first < count; first += V::size) {
          const V move = draw<V>(key, first, i).normal * (step * length(setting, i));
          const V own = particles.packet(first)[i];
          trial.packet(first).set(i, logarithmic_ ? own * exp(move) : own + move);
        }
      }
      const Vector tried = setting.initial(trial);
      double taken = 0;
      for (Index p = 0; p < count; ++p) {
        if (!(tried[p] < HUGE_VAL) || step > tuning::longest_cloud_step) return false;
        const Index other = (p + 1 + sweep) % count;
        const bool is_lost = 2 * sweep < sweeps && values[p] <= values[other] * std::exp(-20.0 - setting.dim);
        const bool moves = tried[p] > values[p] * random.uniform();
        if (!moves && !is_lost) continue;
        moves ? trial.get(p, x) : particles.get(other, x);
        particles.set(p, x);
        values[p] = moves ? tried[p] : values[other];
        taken += moves ? 1.0 / count : 0;
      }
      step *= std::exp(taken - 0.3);
    }
    return true;
  }

  /// One step of the last slice, against the drift of the equation's linear part.
  void flow(const Setting& setting, int step) {
    const double time = horizon_ / (slices * steps);
    const Vector zeros(V::size);
    const Rows<V> move{work_.data(), V::size};
    for (Index first = 0; first < count; first += V::size) {
      const Rows<V> x = slices_.back().packet(first);
      const Interpreter<V> rhs = host_interpreter<V>(setting.rhs_code->linearised());
      run_rhs<V>(rhs, {setting.dim, step * time, 0, 0, read_only(x), {zeros.data(), 0}});
      for (int i = 0; i < setting.dim; ++i)
        move.set(i, rhs.output(rhs_by_gradient + i) * (logarithmic_ ? -time / x[i] : V(-time)));
      const V duration = max(rhs.output(rhs_by_diffusion), 0) * time;
      setting.dynamics->diffuse({setting.dim, step * time, read_only(x)}, duration, split_key(0x9056, step), first,
                                move, move.from(setting.dim));
      for (int i = 0; i < setting.dim; ++i) {
        const double longest = length(setting, i) / 4;  // a stiff drift would overshoot
        move.set(i, select(abs(move[i]) < HUGE_VAL, clamp(move[i], -longest, longest), 0));
      }
      advance(setting, x, move);
    }
  }

  Region region_;
  double horizon_;
  bool logarithmic_;
  std::vector<PointSet> slices_;  // at evenly spaced times; in y once they are all made
  std::vector<Vector> deviations_;
  Tensor<double> work_;
};

}  // namespace heap::HEAP_SIMD::detail
