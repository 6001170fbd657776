#pragma once

#include <heap/solution/paths/outcomes.hpp>
#include <heap/solution/paths/witness.hpp>

#include <cmath>
#include <span>

namespace heap::HEAP_SIMD::detail {

/// Moves blocks of paths by the drift and the noise of a linearised equation, one step at a time. It refers to its
/// arguments.
class PathStepper {
 public:
  /// What is moved. A path of weight 0 stays, and one whose step is not finite is lost.
  struct Paths {
    PointSet& places;
    Vector& weights;
    Vector& lost;
  };

  /// For the test of whether a path has touched a wall. Without walls it holds nothing of use.
  struct Step {
    PointSet before;
    PointSet variances;
  };

  PathStepper(const Setting& setting, const LocalRate& rate, std::span<const std::uint64_t> keys, Witness* witness,
              const Paths& paths)
      : setting_(setting), rate_(rate), keys_(keys), witness_(witness), paths_(paths), last_drifts_(paths.places) {}

  /// After a jump, the last drift says nothing of the next.
  void forget_drift() { last_length_ = 0; }

  /// One step over `times`, whose first is number `step` of all.
  Step operator()(std::span<const double> times, Index step) {
    const int dim = setting_.dim;
    const Index count = paths_.places.count;
    const Dynamics& dynamics = *setting_.dynamics;
    const double length = times.front() - times.back();
    // Adams and Bashforth's rule, lest a strong drift carry the paths past a narrow feature.
    const double lean = length < 4 * last_length_ && length > last_length_ / 4 ? length / last_length_ / 2 : 0;
    last_length_ = length;
    const bool has_walls = !setting_.walls.empty();
    const bool keeps_places = has_walls || witness_ != nullptr;
    Step taken{keeps_places ? paths_.places : PointSet(dim, 1), PointSet(dim, has_walls ? count : 1)};
    PointSet drawn(setting_.metric.column_count(dim), witness_ != nullptr ? count : 1);
    const auto kernel = [&](Index block, Index first, Rows<V> scratch) {
      const Rows<V> move = scratch;
      const Rows<V> work = move.from(dim);
      const Rows<V> normals = dynamics.normals_in(work);
      draw_normals(times, step, block, first, normals);
      for (const Index p : {block * block_size + first, block * block_size + replicates + first}) {
        const Rows<V> x = paths_.places.packet(p);
        const ConstRows<V> drift{rate_.by_gradient.data() + p, count};
        const V time = max(V::load(rate_.by_diffusion.data() + p), 0) * length;
        const Rows<V> last = last_drifts_.packet(p);
        for (int i = 0; i < dim; ++i) {
          const V own = setting_.logarithmic ? drift[i] / x[i] : drift[i];
          move.set(i, (own + lean * (own - last[i])) * length);
          last.set(i, own);
        }
        dynamics.diffuse_by_normals({dim, times.front(), read_only(x)}, time, move, work);
        for (int i = 0; has_walls && i < dim; ++i)
          taken.variances.packet(p).set(i, time * dynamics.variance(i, read_only(work)));
        take(p, read_only(move));
        for (int k = 0; k < setting_.metric.column_count(dim); ++k) {
          if (witness_ != nullptr) drawn.packet(p).set(k, normals[k]);
          normals.set(k, -normals[k]);
        }
      }
    };
    Cpu::for_each_point<double>(count / block_size, replicates, 32 + dim + dynamics.work_rows(), kernel);
    if (witness_ != nullptr) witness_->depart(taken.before, rate_, drawn, length);
    for (double& x : std::span(paths_.places.row(0), setting_.period > 0 ? count * dim : 0))
      x = std::remainder(x, setting_.period);
    return taken;
  }

 private:
  using V = Packet<double>;

  /// Each part of the step has numbers of its own, so that a finer grid follows the same Brownian motion.
  void draw_normals(std::span<const double> times, Index step, Index block, Index first, Rows<V> normals) const {
    const int noises = setting_.metric.column_count(setting_.dim);
    const double length = times.front() - times.back();
    for (int k = 0; k < noises; ++k) {
      V sum = 0;
      for (Index part = 0; part + 1 < std::ssize(times); ++part) {
        const V own = witness_ != nullptr ? witness_->normal(block, first, step + part, k)
                                          : draw<V>(keys_[block], first, (step + part) * noises + k).normal;
        sum += own * std::sqrt((times[part] - times[part + 1]) / length);
      }
      normals.set(k, sum);
    }
  }

  void take(Index first, ConstRows<V> move) const {
    V size = 0;
    for (int i = 0; i < setting_.dim; ++i) size += abs(move[i]);
    const V weight = V::load(&paths_.weights[first]);
    const V moves = select(weight, size < HUGE_VAL, 0);
    select(weight, 1 - moves, V::load(&paths_.lost[first])).store(&paths_.lost[first]);
    select(moves, weight, 0).store(&paths_.weights[first]);
    const Rows<V> x = paths_.places.packet(first);
    for (int i = 0; i < setting_.dim; ++i)
      x.set(i, select(moves, setting_.logarithmic ? x[i] * exp(move[i]) : x[i] + move[i], x[i]));
  }

  const Setting& setting_;
  const LocalRate& rate_;
  std::span<const std::uint64_t> keys_;
  Witness* witness_;
  Paths paths_;
  PointSet last_drifts_;
  double last_length_ = 0;
};

}  // namespace heap::HEAP_SIMD::detail
