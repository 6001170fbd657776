#pragma once

#include <heap/solution/paths/legs.hpp>
#include <heap/solution/paths/stepper.hpp>
#include <heap/solution/paths/time_grid.hpp>
#include <heap/solution/paths/walls.hpp>
#include <heap/solution/paths/witness.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <tuple>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The field, its residual and the growth of its error on some paths, at every second time of a grid.
using Readings = std::vector<std::tuple<Vector, Vector, Vector>>;

/// Follows the equation as it is linearised about the field v, back in time. By Feynman and Kac, u − v is the mean sum
/// along such paths of the residual F[v] − ∂t v, and of what v misses at a boundary, at an event and at time 0.
///
/// With an obstacle h, a path may instead stop and take h − v. What has been summed until then is the martingale part
/// of v, however wrong v is. So any policy gives a bound on u from one side, and the best stop in hindsight gives one
/// from the other (Rogers, 2002).
class Walk {
 public:
  /// What all walks on one field from one time share. The run must lack the obstacle's constraints.
  struct Course {
    const Run& run;
    const Obstacle& obstacle;
    const FieldJets& jets;
    LocalRate& rate;
    OutcomeRows layout;
    double floor;  // as in `Legs`
  };

  /// It refers to its arguments.
  Walk(const Course& course, PointSet starts, std::span<const std::uint64_t> keys, Witness* witness = nullptr)
      : run_(course.run),
        setting_(*course.run.setting),
        obstacle_(course.obstacle),
        jets_(course.jets),
        rate_(course.rate),
        layout_(course.layout),
        legs_(layout_, obstacle_.sign, course.floor),
        witness_(witness),
        policy_(witness != nullptr ? witness->policy() : layout_.middling()),
        keys_(keys),
        places_(std::move(starts)),
        count_(places_.count),
        out_{layout_, std::vector<Vector>(layout_.size(), Vector(count_, -HUGE_VAL)), Vector(count_), Vector(count_)} {}

  Walk(const Walk&) = delete;  // the stepper refers to it
  Walk& operator=(const Walk&) = delete;

  /// Reads the field at every `stride`th time of the grid, and moves `parts` times in between. Walks of either stride
  /// follow the same Brownian motion. The time of each event must be among those. If they reach the very same
  /// places, they can have their readings `shared`.
  HEAP_DIRECTS Outcomes operator()(const TimeGrid& given, Index stride, Index parts, Index snapshots,
                                   Readings* shared = nullptr) && {
    Vector grid = given.times;
    is_trapezoid_ = given.weights.empty();
    if (!is_trapezoid_) out_.shift = given.variant;
    const Index steps = std::ssize(grid) - 1;
    Vector times(stride + 1);
    for (Index k = 0; k < steps; k += stride) {
      const Instant* instant = is_trapezoid_ || given.weights[k] == 0 ? setting_.timetable.at(grid[k]) : nullptr;
      if (instant != nullptr) {
        if (k > 0) end_period(grid[k - stride], grid[k]);
        meet(*instant, k > 0);
        grid[k] = std::max(setting_.timetable.just_before(*instant), grid[k + 1]);
      }
      const double t = grid[k];
      if (is_trapezoid_ || k == 0 || instant == nullptr) {
        read_or_recall(t, k, stride, shared);
      } else {
        rate_.from_jets(t, places_, true);
      }
      if (k > 0 && instant == nullptr) integrate(grid[k - stride] - t), report_arrival(rate_.jets(), true);
      for (Index p = 0; p < count_ && !is_trapezoid_; ++p) sums_[p] += weights_[p] * given.weights[k] * residuals_[p];
      if (obstacle_) consider_stopping(t, grid[0], k % 2 == 0);
      if (is_trapezoid_ || given.weights[k] > 0) sum_residuals(t);
      if (std::ssize(out_.snapshots) < snapshots && 2 * snapshots * k >= (2 * std::ssize(out_.snapshots) + 1) * steps)
        out_.snapshots.push_back({t, places_, whole_weights(), residuals_});
      last_residuals_ = residuals_;
      last_growths_ = growths_;
      for (Index first = k * parts; first < (k + stride) * parts; first += stride) {
        for (Index j = first; j <= first + stride; ++j) {
          const Index step = std::min(j / parts, steps - 1);
          times[j - first] =
              std::lerp(grid[step], grid[step + 1], static_cast<double>(j - step * parts) / static_cast<double>(parts));
        }
        if (first > k * parts) rate_.from_jets(times[0], places_, true);
        const PathStepper::Step taken = stepper_(times, first);
        if (!setting_.walls.empty()) meet_walls(times.front() - (times.front() - times.back()) / 2, t, taken, first);
      }
    }
    end_period(grid[steps - stride], 0);
    finish();
    return std::move(out_);
  }

 private:
  using V = Packet<double>;

  void read_residuals(double t) {
    const double* rates = rate_(t, run_.trajectory.at(t), places_, true, run_.trajectory.slope_at(t)).data();
    if (run_.in_logarithms) rate_.of_logarithm(places_, true);
    std::copy_n(rate_.jets().data(), count_, values_.begin());
    std::copy_n(rate_.by_value.data(), count_, growths_.begin());
    const double* speeds = rate_.jets()[clock_row].data();
    for (Index p = 0; p < count_; ++p) residuals_[p] = rates[p] - speeds[p] / (run_.in_logarithms ? values_[p] : 1);
  }

  /// At the grid's time number `k`. The walk with a stride of 1 fills `shared`, and the others draw on it.
  void read_or_recall(double t, Index k, Index stride, Readings* shared) {
    if (shared != nullptr && stride > 1) {
      rate_.from_jets(t, places_, true);
      std::tie(values_, residuals_, growths_) = (*shared)[k / 2];
    } else {
      read_residuals(t);
      if (shared != nullptr && k % 2 == 0) shared->emplace_back(values_, residuals_, growths_);
    }
    for (Index p = 0; p < count_; ++p) {
      if (!std::isfinite(residuals_[p] + growths_[p] + weights_[p])) lose(p);
    }
  }

  /// Since the start, for the policy that is followed and the tangents of the events.
  Vector whole_weights() const {
    Vector weights = weights_;
    for (Index p = 0; p < count_; ++p) weights[p] *= out_.rows[policy_][p] == -HUGE_VAL ? carried_[p] : 0;
    return weights;
  }

  void report_arrival(const Tensor<double>& jets, bool is_smooth) {
    if (witness_ == nullptr) return;
    Vector totals = banked_;
    for (Index p = 0; p < count_; ++p) totals[p] += carried_[p] * sums_[p];
    witness_->arrive({places_, jets, is_smooth, whole_weights(), std::move(totals)});
  }

  /// The residual may be infinite where a period begins, so the one that was read last, at `read`, stands for it.
  void end_period(double read, double t) {
    integrate(read - t);
    jets_(run_.trajectory.at(t), places_, Order::value, {}, readings_);
    report_arrival(readings_, false);
  }

  /// If the paths `have_arrived`, the field there has been read.
  HEAP_DIRECTS void meet(const Instant& instant, bool have_arrived) {
    const Jump& jump = *instant.jump;
    if (!have_arrived) jets_(run_.trajectory.at(instant.t), places_, Order::value, {}, readings_);
    Vector after(readings_.data(), readings_.data() + count_);
    PointSet terms = jump.terms(places_);
    const Vector rewards = obstacle_.rewards(places_, instant.t);
    places_ = setting_.moved(jump, places_);
    jets_(run_.trajectory.before(instant.t), places_, Order::value, {}, readings_);
    Vector before(readings_.data(), readings_.data() + count_);
    const auto [values, slopes] = legs_.tangent(jump, terms, before);
    const Vector offers = jump(Vector(count_), terms).values;
    for (Index p = 0; p < count_; ++p) {
      if (!std::isfinite(values[p] + slopes[p] + after[p])) lose(p);
      if (weights_[p] == 0) continue;
      out_.payoffs[p] = std::max({out_.payoffs[p], offers[p], rewards[p]});
      if (rewards[p] == -HUGE_VAL) continue;
      const double gain = obstacle_.sign * sums_[p] - weights_[p] * (obstacle_.sign * after[p] - rewards[p]);
      keep_best(p, gain, true);
      for (int k = 0; k < policies && obstacle_.sign * values[p] <= rewards[p]; ++k) stop(k, p, gain);
    }
    stepper_.forget_drift();
    if (!layout_.has_legs) {
      for (Index p = 0; p < count_; ++p) {
        if (weights_[p] != 0) sums_[p] += weights_[p] * (values[p] - after[p]), weights_[p] *= slopes[p];
      }
      return;
    }
    const Vector weights = whole_weights();
    for (Index p = 0; p < count_; ++p) {
      if (weights[p] != 0) banked_[p] += carried_[p] * sums_[p] + weights[p] * (values[p] - after[p]);
      carried_[p] = weights[p] != 0 ? weights[p] * slopes[p] : 0;
    }
    legs_.add({&jump, std::move(terms), std::move(before), std::move(after), sums_, weights_, out_.rows});
    for (Vector& row : out_.rows) row.assign(count_, -HUGE_VAL);
    sums_.assign(count_, 0);
    for (double& weight : weights_) weight = weight != 0 ? 1 : 0;
  }

  void sum_residuals(double t) {
    const Vector weights = whole_weights();
    out_.times.push_back(t);
    for (Index first = 0; first < count_; first += block_size) {
      std::array<double, 2> sums{};
      for (Index p = first; p < first + block_size; ++p) sums[p % 2] += weights[p] * residuals_[p];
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
      if (is_trapezoid_)
        (V::load(&sums_[p]) + select(weight, weight * average * mean(residuals_, last_residuals_), 0)).store(&sums_[p]);
      select(weight, weight * exp(growth), 0).store(&weights_[p]);
    }
  }

  void keep_best(Index p, double gain, bool is_even) {
    out_.rows[layout_.outer()][p] = std::max(out_.rows[layout_.outer()][p], gain);
    if (is_even) out_.rows[layout_.sparse()][p] = std::max(out_.rows[layout_.sparse()][p], gain);
  }

  void stop(int policy, Index p, double gain) {
    if (out_.rows[policy][p] != -HUGE_VAL) return;
    out_.rows[policy][p] = gain;
    if (policy == layout_.middling()) out_.rows[layout_.inner()][p] = gain;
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
        if (lead <= patiences[k] * cost_of_waiting) stop(k, p, gain);
      }
    }
  }

  /// In the step about `t`. The field was last read at `read`.
  void meet_walls(double t, double read, const PathStepper::Step& taken, Index step) {
    std::vector<std::uint64_t> keys;
    for (const std::uint64_t key : keys_) keys.push_back(split_key(key, step));
    const WallEncounters encounters(setting_, jets_);
    for (const auto& [p, amount, ends] :
         encounters(t, run_.trajectory.at(t), taken.before, places_, taken.variances, weights_, keys, block_size)) {
      sums_[p] += weights_[p] * (amount + (ends ? last_residuals_[p] * (read - t) : 0));
      if (ends) weights_[p] = 0;
    }
  }

  void finish() {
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
    legs_.go_back(out_.rows);
  }

  const Run& run_;
  const Setting& setting_;
  const Obstacle& obstacle_;
  const FieldJets& jets_;
  LocalRate& rate_;
  OutcomeRows layout_;
  Legs legs_;
  Witness* witness_;
  int policy_;
  std::span<const std::uint64_t> keys_;
  PointSet places_;
  Index count_;
  Outcomes out_;  // until the end, times the obstacle's sign, and −∞ for a path that has not stopped
  Vector sums_ = Vector(count_);  // this and the next since the last of the legs
  Vector weights_ = Vector(count_, 1);
  Vector banked_ = Vector(count_);  // this and the next up to it, as in `whole_weights`
  Vector carried_ = Vector(count_, 1);
  Vector values_ = Vector(count_);
  Vector residuals_ = Vector(count_);
  Vector growths_ = Vector(count_);
  Vector last_residuals_;
  Vector last_growths_;
  PathStepper stepper_{setting_, rate_, keys_, witness_, {places_, weights_, out_.lost}};
  bool is_trapezoid_ = true;
  Tensor<double> readings_;
};

}  // namespace heap::HEAP_SIMD::detail
