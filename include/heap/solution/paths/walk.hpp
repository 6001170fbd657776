#pragma once

#include <heap/solution/finding.hpp>
#include <heap/solution/obstacle.hpp>
#include <heap/solution/paths/walls.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Paths come in blocks with a key each: one for each replicate, and then its mirror image.
inline constexpr Index block_size = 2 * replicates;

/// After one for each policy: the best stop in hindsight, and the best among every second time of the grid.
enum OutcomeRow : int { hindsight_row = policies, sparse_hindsight_row, outcome_rows };

/// What each path has found of u − v, for the field v. In a run in logarithms, that is of log u − log v.
struct Outcomes {
  /// Where the paths were at one time, and their residuals there.
  struct Snapshot {
    double t;
    PointSet places;
    Vector weights;
    Vector residuals;
  };

  /// With no obstacle, one row. Otherwise those of `OutcomeRow`.
  std::vector<Vector> rows;
  Vector lost;     // 1 where a path has met a place at which the equation or the field is not finite
  Vector payoffs;  // the most that g or the obstacle has offered each path
  std::vector<Snapshot> snapshots{};
  Vector times{};            // at which the field was read
  Vector block_residuals{};  // [times, blocks, 2]: weighted, and summed over a block's even and its odd paths
};

/// Follows the equation as it is linearised about the field v, back in time. By Feynman and Kac, u − v is the mean sum
/// along such paths of the residual F[v] − ∂t v, and of what v misses at a boundary and at time 0.
///
/// With an obstacle h, a path may instead stop and take h − v. What has been summed until then is the martingale part
/// of v, however wrong v is. So any policy gives a bound on u from one side, and the best stop in hindsight gives one
/// from the other (Rogers, 2002).
class Walk {
 public:
  /// The run must lack the obstacle's constraints. It refers to all its arguments.
  Walk(const Run& run, const Obstacle& obstacle, const FieldJets& jets, LocalRate& rate, PointSet starts,
       std::span<const std::uint64_t> keys)
      : run_(run),
        setting_(*run.setting),
        obstacle_(obstacle),
        jets_(jets),
        rate_(rate),
        keys_(keys),
        places_(std::move(starts)),
        count_(places_.count),
        out_{std::vector<Vector>(obstacle ? outcome_rows : 1, Vector(count_, -HUGE_VAL)), Vector(count_),
             Vector(count_)} {}

  /// Reads the field at every `stride`th time of the grid, and moves `parts` times in between. Walks of either stride
  /// follow the same Brownian motion.
  HEAP_DIRECTS Outcomes operator()(const Vector& grid, Index stride, Index parts, Index snapshots) && {
    const Index steps = std::ssize(grid) - 1;
    Vector times(stride + 1);
    for (Index k = 0; k < steps; k += stride) {
      const double t = grid[k];
      read_residuals(t);
      if (k > 0) integrate(grid[k - stride] - t);
      if (obstacle_) consider_stopping(t, grid[0], k % 2 == 0);
      sum_residuals(t);
      if (std::ssize(out_.snapshots) < snapshots && 2 * snapshots * k >= (2 * std::ssize(out_.snapshots) + 1) * steps)
        out_.snapshots.push_back({t, places_, weights_, residuals_});
      last_residuals_ = residuals_;
      last_growths_ = growths_;
      for (Index first = k * parts; first < (k + stride) * parts; first += stride) {
        for (Index j = first; j <= first + stride; ++j) {
          const Index step = std::min(j / parts, steps - 1);
          times[j - first] =
              std::lerp(grid[step], grid[step + 1], static_cast<double>(j - step * parts) / static_cast<double>(parts));
        }
        if (first > k * parts) rate_.from_jets(times[0], places_, true);
        move(times, first, t);
      }
    }
    integrate(grid[steps - stride]);  // the residual may be infinite at time 0, so the last one stands for it
    finish();
    return std::move(out_);
  }

 private:
  using V = Packet<double>;

  void read_residuals(double t) {
    const Vector theta = run_.trajectory.at(t);
    const double* rates = rate_(t, theta, places_, true).data();
    if (run_.in_logarithms) rate_.of_logarithm(places_, true);
    std::copy_n(rate_.jets().data(), count_, values_.begin());
    std::copy_n(rate_.by_value.data(), count_, growths_.begin());
    // A difference of two values is far cheaper than the Jacobian's product. A bracket needs no more digits than a
    // one-sided one has.
    const double instant = std::min((obstacle_ ? 1e-8 : 1e-6) * setting_.horizon, 1e-4 * t);
    const Vector slope = run_.trajectory.slope_at(t);
    const auto values_after = [&](double time) {
      Vector moved = theta;
      add_scaled(moved.data(), time, slope.data(), std::ssize(theta));
      jets_(moved, places_, Order::value, {}, readings_);
      return Vector(readings_.data(), readings_.data() + count_);
    };
    const Vector changes =
        difference(obstacle_ ? values_ : values_after(instant / 2), values_after(obstacle_ ? -instant : -instant / 2));
    for (Index p = 0; p < count_; ++p) {
      residuals_[p] = rates[p] - changes[p] / instant / (run_.in_logarithms ? values_[p] : 1);
      if (!std::isfinite(residuals_[p] + growths_[p] + weights_[p])) lose(p);
    }
  }

  /// Of the paths that a middling policy has not stopped.
  void sum_residuals(double t) {
    const Vector& outcomes = out_.rows[obstacle_ ? policies / 2 : 0];
    out_.times.push_back(t);
    for (Index first = 0; first < count_; first += block_size) {
      std::array<double, 2> sums{};
      for (Index p = first; p < first + block_size; ++p)
        sums[p % 2] += outcomes[p] == -HUGE_VAL ? weights_[p] * residuals_[p] : 0;
      out_.block_residuals.insert(out_.block_residuals.end(), sums.begin(), sums.end());
    }
  }

  void lose(Index p) {
    if (weights_[p] != 0) out_.lost[p] = 1;
    weights_[p] = residuals_[p] = growths_[p] = 0;
  }

  /// The trapezoid rule, with the weight's exponential taken exactly, as it may be stiff.
  void integrate(double length) {
    for (Index p = 0; p < count_; p += V::size) {
      const auto mean = [&](const Vector& a, const Vector& b) {
        return (V::load(&a[p]) + V::load(&b[p])) * (length / 2);
      };
      const V growth = mean(growths_, last_growths_);
      const V weight = V::load(&weights_[p]);
      const V average = select(abs(growth) > 1e-5, (exp(growth) - 1) / growth, 1 + growth / 2);
      (V::load(&sums_[p]) + select(weight, weight * average * mean(residuals_, last_residuals_), 0)).store(&sums_[p]);
      select(weight, weight * exp(growth), 0).store(&weights_[p]);
    }
  }

  void keep_best(Index p, double gain, bool is_even) {
    out_.rows[hindsight_row][p] = std::max(out_.rows[hindsight_row][p], gain);
    if (is_even) out_.rows[sparse_hindsight_row][p] = std::max(out_.rows[sparse_hindsight_row][p], gain);
  }

  void consider_stopping(double t, double whole_time, bool is_even) {
    const Vector rewards = obstacle_.rewards(places_, t);
    for (Index p = 0; p < count_; ++p) {
      if (rewards[p] == -HUGE_VAL || weights_[p] == 0) continue;
      out_.payoffs[p] = std::max(out_.payoffs[p], rewards[p]);
      const double lead = obstacle_.sign * values_[p] - rewards[p];
      const double gain = obstacle_.sign * sums_[p] - weights_[p] * lead;
      const double cost_of_waiting = -obstacle_.sign * residuals_[p] * whole_time;
      keep_best(p, gain, is_even);
      for (int k = 0; k < policies && cost_of_waiting > 0; ++k) {
        if (out_.rows[k][p] == -HUGE_VAL && lead <= patiences[k] * cost_of_waiting) out_.rows[k][p] = gain;
      }
    }
  }

  /// One step over `times`, whose first is number `step` of all. The field was last read at `read`.
  void move(std::span<const double> times, Index step, double read) {
    const int dim = setting_.dim;
    const Dynamics& dynamics = *setting_.dynamics;
    const double length = times.front() - times.back();
    // Adams and Bashforth's rule, lest a strong drift carry the paths past a narrow feature. It starts anew after a
    // jump.
    const double lean = length < 4 * last_length_ && length > last_length_ / 4 ? length / last_length_ / 2 : 0;
    last_length_ = length;
    const bool has_walls = !setting_.walls.empty();
    const PointSet before = has_walls ? places_ : PointSet(dim, 1);
    PointSet variances = before;
    const auto kernel = [&](Index block, Index first, Rows<V> scratch) {
      const Rows<V> move = scratch;
      const Rows<V> work = move.from(dim);
      const Rows<V> normals = dynamics.normals_in(work);
      for (int k = 0; k < setting_.metric.column_count(dim); ++k) {
        V sum = 0;
        for (Index part = 0; part + 1 < std::ssize(times); ++part) {
          const Index stream = (step + part) * setting_.metric.column_count(dim) + k;
          sum += draw<V>(keys_[block], first, stream).normal * std::sqrt((times[part] - times[part + 1]) / length);
        }
        normals.set(k, sum);
      }
      for (const Index p : {block * block_size + first, block * block_size + replicates + first}) {
        const Rows<V> x = places_.packet(p);
        const ConstRows<V> drift{rate_.by_gradient.data() + p, count_};
        const V time = max(V::load(rate_.by_diffusion.data() + p), 0) * length;
        const Rows<V> last = last_drifts_.packet(p);
        for (int i = 0; i < dim; ++i) {
          const V own = setting_.logarithmic ? drift[i] / x[i] : drift[i];
          move.set(i, (own + lean * (own - last[i])) * length);
          last.set(i, own);
        }
        dynamics.diffuse_by_normals({dim, times.front(), read_only(x)}, time, move, work);
        for (int i = 0; has_walls && i < dim; ++i)
          variances.packet(p).set(i, time * dynamics.variance(i, read_only(work)));
        take_step(p, read_only(move));
        for (int k = 0; k < setting_.metric.column_count(dim); ++k) normals.set(k, -normals[k]);
      }
    };
    Cpu::for_each_point<double>(count_ / block_size, replicates, 32 + dim + dynamics.work_rows(), kernel);
    for (double& x : std::span(places_.row(0), setting_.period > 0 ? count_ * dim : 0))
      x = std::remainder(x, setting_.period);
    if (has_walls) meet_walls(times.front() - length / 2, read, before, variances, step);
  }

  void take_step(Index first, ConstRows<V> move) {
    V size = 0;
    for (int i = 0; i < setting_.dim; ++i) size += abs(move[i]);
    const V weight = V::load(&weights_[first]);
    const V moves = select(weight, size < HUGE_VAL, 0);
    select(weight, 1 - moves, V::load(&out_.lost[first])).store(&out_.lost[first]);
    select(moves, weight, 0).store(&weights_[first]);
    const Rows<V> x = places_.packet(first);
    for (int i = 0; i < setting_.dim; ++i)
      x.set(i, select(moves, setting_.logarithmic ? x[i] * exp(move[i]) : x[i] + move[i], x[i]));
  }

  void meet_walls(double t, double read, const PointSet& before, const PointSet& variances, Index step) {
    std::vector<std::uint64_t> keys;
    for (const std::uint64_t key : keys_) keys.push_back(split_key(key, step));
    const WallEncounters encounters(setting_, jets_);
    for (const auto& [p, amount, ends] :
         encounters(t, run_.trajectory.at(t), before, places_, variances, weights_, keys, block_size)) {
      sums_[p] += weights_[p] * (amount + (ends ? last_residuals_[p] * (read - t) : 0));
      if (ends) weights_[p] = 0;
    }
  }

  void finish() {
    jets_(run_.trajectory.states[0], places_, Order::value, {}, readings_);
    const Vector g = setting_.initial(places_);
    const Vector rewards = obstacle_.rewards(places_, 0);
    const double sign = obstacle_.sign;
    for (Index p = 0; p < count_; ++p) {
      const double v = readings_.data()[p];
      const double miss = run_.in_logarithms ? std::log(g[p] / v) : sign * std::max(sign * g[p], rewards[p]) - v;
      if (!std::isfinite(miss * weights_[p])) lose(p);
      if (weights_[p] != 0) out_.payoffs[p] = std::max(out_.payoffs[p], g[p]);
      const double whole = sums_[p] + (weights_[p] != 0 ? weights_[p] * miss : 0);
      if (obstacle_) keep_best(p, sign * whole, true);
      for (Vector& row : out_.rows) row[p] = row[p] == -HUGE_VAL ? whole : sign * row[p];
    }
  }

  const Run& run_;
  const Setting& setting_;
  const Obstacle& obstacle_;
  const FieldJets& jets_;
  LocalRate& rate_;
  std::span<const std::uint64_t> keys_;
  PointSet places_;
  Index count_;
  Outcomes out_;  // until the end, times the obstacle's sign, and −∞ for a path that has not stopped
  Vector sums_ = Vector(count_);
  Vector weights_ = Vector(count_, 1);
  Vector values_ = Vector(count_);
  Vector residuals_ = Vector(count_);
  Vector growths_ = Vector(count_);
  Vector last_residuals_;
  Vector last_growths_;
  PointSet last_drifts_ = places_;
  double last_length_ = 0;
  Tensor<double> readings_;
};

}  // namespace heap::HEAP_SIMD::detail
