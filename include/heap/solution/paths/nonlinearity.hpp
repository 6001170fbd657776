#pragma once

#include <heap/solution/local_rate.hpp>
#include <heap/solution/paths/outcomes.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// What linearising leaves out of the equation of the error e = u − v, on the paths from one start.
struct Nonlinearity {
  /// The part ½ λ |σᵀ∇e|², as in optimal control. It costs nothing, since exp(λ e) obeys a linear equation.
  double lambda = 0;
  double rest = 0;  // how far all else may move e at the start
};

/// Measures that by giving the field's value and derivatives errors of the size that the paths have found. Since the
/// variance of their sums is ∫|σᵀ∇e|² dt, that tells the size of the gradient's error too.
class NonlinearityProbe {
 public:
  /// Each start has `paths` of the outcomes in turn. It refers to the first three arguments.
  NonlinearityProbe(const Run& run, LocalRate& rate, const Outcomes& outcomes, Index paths, double t)
      : run_(run), setting_(*run.setting), rate_(rate), outcomes_(outcomes), paths_(paths), t_(t) {
    for (Index first = 0; first < std::ssize(outcomes.lost); first += paths)
      errors_.push_back(moments_of(std::span(outcomes.rows[0]).subspan(first, paths)));
  }

  HEAP_DIRECTS std::vector<Nonlinearity> operator()() {
    std::vector<Reading> readings;
    for (const Outcomes::Snapshot& snapshot : outcomes_.snapshots) readings.push_back(read(snapshot));
    std::vector<Nonlinearity> all(errors_.size());
    for (Index start = 0; start < std::ssize(all); ++start) {
      const auto mean_of = [&](const auto& term) {
        double sum = 0;
        for (std::size_t k = 0; k < readings.size(); ++k) {
          for (Index p = start * paths_; p < (start + 1) * paths_; ++p) {
            const double own = outcomes_.snapshots[k].weights[p] * term(readings[k], p);
            sum += std::isfinite(own) ? own : 0;
          }
        }
        return sum / static_cast<double>(paths_ * std::max<Index>(std::ssize(readings), 1));
      };
      const double quadratic = mean_of([](const Reading& r, Index p) { return r.quadratic[p]; });
      const double bend = mean_of([](const Reading& r, Index p) { return r.by_gradient[p]; });
      const double lambda =
          quadratic > 0 && !run_.in_logarithms && setting_.timetable.up_to(t_).empty() ? bend / quadratic : 0;
      const double rest =
          mean_of([&](const Reading& r, Index p) { return std::abs(r.by_all[p] - lambda * r.quadratic[p]); });
      all[start] = {run_.in_logarithms ? 1 : lambda, rest * t_};
    }
    return all;
  }

 private:
  /// For each path: ½ |σᵀ∇e|², and the remainders from the error in the gradient and from all errors.
  struct Reading {
    Vector quadratic;
    Vector by_gradient;
    Vector by_all;
  };

  Reading read(const Outcomes::Snapshot& at) {
    rate_(at.t, run_.trajectory.at(at.t), at.places, true);
    const Index count = at.places.count;
    const Vector units =
        run_.in_logarithms ? Vector(rate_.jets().data(), rate_.jets().data() + count) : Vector(count, 1);
    Tensor<double> errors(rate_.jets().shape());
    Reading reading;
    for (Index p = 0; p < count; ++p) reading.quadratic.push_back(tilt(at.places, p, units[p], errors));
    reading.by_gradient = rate_.remainder(at.t, at.places, errors);
    for (Index p = 0; p < count; ++p) {
      const Moments& error = errors_[p / paths_];
      const double size = std::hypot(error.mean, error.deviation);
      errors(Index{value_row}, p) = units[p] * size * random_.normal();
      errors(Index{diffusion_row}, p) = units[p] * std::max(std::abs(at.residuals[p]), size / t_) * random_.normal();
    }
    reading.by_all = rate_.remainder(at.t, at.places, errors);
    for (Index p = 0; p < count; ++p) reading.by_all[p] /= units[p];
    return reading;
  }

  /// Puts a path's error of the gradient on two axes only, since over many any unevenness of the curvature would
  /// average out. Returns ½ |σᵀ∇e|², with the equation's factor on it.
  double tilt(const PointSet& places, Index p, double unit, Tensor<double>& errors) {
    using V = Lane<double>;
    const int dim = setting_.dim;
    const Moments& error = errors_[p / paths_];
    const double diffusivity = std::max(rate_.by_diffusion.data()[p], 0.0);
    const ConstRows<V> local{rate_.local().size() > 0 ? rate_.local().data() + p : nullptr, places.pitch()};
    Vector along(setting_.metric.column_count(dim));
    for (int turn = 0; turn < 2; ++turn) {
      const auto i = static_cast<int>(random_.below(dim));
      // Where a path does not diffuse, as while a bound on the rate binds, the variance arose elsewhere.
      const double variance = diffusivity * setting_.dynamics->variance(i, local)[0];
      const double reach = std::sqrt(std::max(variance, square(setting_.scales[i].together)) * t_);
      const double length = length_in_y(setting_, i);
      const double slope = random_.normal() *
                           std::hypot(error.deviation / (reach + 1e-3 * length), error.mean / length) /
                           std::numbers::sqrt2;
      errors(gradient_row + i, p) += unit * slope / (setting_.logarithmic ? places.row(i)[p] : 1);
      for (int k = 0; k < std::ssize(along); ++k) along[k] += slope * setting_.metric.entry(i, k, dim, local)[0];
    }
    return diffusivity * inner(along, along) / 2;
  }

  const Run& run_;
  const Setting& setting_;
  LocalRate& rate_;
  const Outcomes& outcomes_;
  Index paths_;
  double t_;
  std::vector<Moments> errors_;  // of each start's sums
  Random random_{0x9B0B};
};

}  // namespace heap::HEAP_SIMD::detail
