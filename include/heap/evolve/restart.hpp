#pragma once

#include <heap/evolve/prepare.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

/// Gives the parameters with which the period after some events begins. The ansatz is fitted to what the events make of
/// u, starting from where it is. Events that have layers are left out of that fit, and switched on after it.
template <Backend B>
class Restart {
 public:
  /// It refers to the setting and the start.
  HEAP_DIRECTS Restart(const Setting& setting, const Start& start, const Effort& effort, std::uint64_t seed)
      : setting_(setting),
        start_(start),
        places_(start.layers),
        settings_(effort.restart),
        random_{seed},
        evaluate_(start.ansatz),
        fit_(start.ansatz, effort.points) {}

  /// The largest of the fits so far.
  double error() const { return error_; }

  HEAP_DIRECTS Vector operator()(const Instant& instant, const Vector& before) {
    const std::span<const Firing> all = instant.firings;
    std::size_t fitted = all.size();
    while (fitted > 0 && layer_of(all[fitted - 1]) != nullptr) --fitted;
    if (fitted < all.size()) {
      const Vector core = fit(instant, Jump(all.first(fitted), setting_.dim), before);
      Vector after = switched_on(all.subspan(fitted), core);
      if (is_exact(instant, Jump(all.subspan(fitted), setting_.dim), core, after)) return after;
    }
    return fit(instant, *instant.jump, before);
  }

 private:
  static void set(const std::vector<int>& places, double value, Vector& theta) {
    for (const int place : places) theta[place] = value;
  }

  const LayerPlaces::Layer* layer_of(const Firing& firing) const {
    const auto found = std::ranges::find(places_.layers, firing.event, &LayerPlaces::Layer::event);
    return found != places_.layers.end() ? &*found : nullptr;
  }

  Vector after_jump(const Instant& instant, const Jump& jump, const Vector& theta, const PointSet& points) const {
    const PointSet read = setting_.moved(jump, points);
    for (const double x : std::span(read.row(0), read.coordinates.size())) {
      require(std::isfinite(x) && (x > 0 || !setting_.logarithmic), "the event at ", instant.firings[0].date,
              " moves a point to ", x, setting_.logarithmic ? ", but prices must stay positive" : "");
    }
    Vector values = jump(evaluate_.values(theta, read), jump.terms(points)).values;
    for (Index p = 0; p < points.count; ++p) {
      require(std::isfinite(values[p]), "the event at ", instant.firings[0].date, " gives ", values[p],
              " at a point with x[0] = ", points.row(0)[p]);
    }
    return values;
  }

  /// With all layers off.
  HEAP_DIRECTS Vector fit(const Instant& instant, const Jump& jump, const Vector& before) {
    Vector theta = before;
    for (const LayerPlaces::Layer& layer : places_.layers) set(layer.is_on, 0, theta);
    for (const int place : places_.own) theta[place] = start_.fit.theta[place];
    const auto target = [&](const PointSet& points) {
      Vector values = after_jump(instant, jump, before, points);
      keep_within_bounds(setting_, points, instant.t, values);
      return values;
    };
    const auto source = [&](PointSet& points, std::uint64_t key) {
      sample_into(points, setting_.sampler(instant.t), key);
    };
    settings_.seed = random_.next_key();
    FitResult result = fit_(target, source, theta, settings_);
    error_ = std::max(error_, result.error);
    return std::move(result.theta);
  }

  Vector switched_on(std::span<const Firing> firings, Vector theta) const {
    set(places_.since, theta[0], theta);
    for (const Firing& firing : firings) {
      set(layer_of(firing)->is_on, 1, theta);
      set(layer_of(firing)->date, firing.date, theta);
    }
    return theta;
  }

  /// A layer is not if a comparison in it is tied over a whole region, as one of t alone may be.
  bool is_exact(const Instant& instant, const Jump& layers, const Vector& core, const Vector& after) {
    const PointSet points = sample(setting_.sampler(instant.t), random_.next_key(), 512);
    const Vector wanted = after_jump(instant, layers, core, points);
    const Vector found = evaluate_.values(after, points);
    const Vector before = evaluate_.values(core, points);
    Index misses = 0;
    for (Index p = 0; p < points.count; ++p) {
      const bool is_kept = places_.keep_negatives && before[p] < 0;
      const double slack = 1e-4 * std::max(start_.ansatz.scale, std::abs(wanted[p]));
      misses += is_kept || std::abs(found[p] - wanted[p]) <= slack ? 0 : 1;
    }
    return misses <= 1 && std::isfinite(total(found));
  }

  const Setting& setting_;
  const Start& start_;
  const LayerPlaces& places_;
  FitSettings settings_;
  Random random_;
  Evaluator<double, Cpu> evaluate_;
  Fitter<double, B> fit_;
  double error_ = 0;
};

}  // namespace heap::detail
