#pragma once

#include <heap/solution/paths/corrector.hpp>
#include <heap/solution/surface.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <optional>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// A distance in x over which an error can change much by time `t`, since the last event before it.
inline double error_length(const Setting& setting, Point x, int axis, double t) {
  const double reach = setting.scales[axis].together * std::sqrt(t - setting.timetable.latest(std::nextafter(t, 0))) *
                       (setting.logarithmic ? x[axis] : 1);
  const double length =
      setting.logarithmic ? std::min(setting.length_scale(axis), x[axis]) : setting.length_scale(axis);
  return std::clamp(reach, 1e-3 * length, length);
}

/// Derivatives at a point: the field's own, plus differences of its errors at neighbouring starts. All starts share
/// their random numbers, so that most of the noise cancels.
///
/// Some time after an event, u is smoother than a field that has been fitted again and again. The differences are then
/// those of all of u, and of fourth order. Each later event may part neighbouring paths, which makes short differences
/// noisy, so there is a ladder of steps to choose from. It refers to its arguments.
class Stencil {
 public:
  HEAP_DIRECTS Stencil(Corrector& corrector, const Tally& centre, const Verdict& verdict, const Wanted& wanted)
      : corrector_(corrector),
        verdict_(verdict),
        wanted_(wanted),
        x_(centre.x),
        key_(centre.key),
        age_(corrector.time() - corrector.run().setting->timetable.latest(corrector.time())) {
    const Setting& setting = *corrector.run().setting;
    for (int i = 0; i < setting.dim; ++i) {
      const double length = error_length(setting, x_, i, corrector.time());
      const double room = std::min(setting.clamp_to_walls(i, x_[i] + length) - x_[i],
                                   x_[i] - setting.clamp_to_walls(i, x_[i] - length));
      steps_.push_back(std::min(step_share_ * length, is_whole_ ? room / 2 : room));
    }
  }

  /// Fills in the derivatives that `finding` lacks, unless `work` does not cover even one block from each start.
  HEAP_DIRECTS void complete(Finding& finding, double tolerance, double work) {
    std::vector<Index> lacking;
    for (Index k = 1; k < wanted_.size(); ++k) {
      if (finding.bars[k] == HUGE_VAL && (k < wanted_.first_rate() || age_ > 0)) lacking.push_back(k);
    }
    const double starts = 2.0 + 2.0 * static_cast<double>(std::min(std::ssize(lacking), wanted_.dim)) +
                          (wanted_.curvatures > wanted_.dim ? static_cast<double>(wanted_.curvatures) : 0);
    const int rungs = rungs_within(work / (starts * corrector_.block_cost()));
    const double cost = rungs * starts * corrector_.block_cost();
    if (lacking.empty() || cost > work || std::ranges::min(steps_) <= 0) return;
    std::vector<Difference> differences;
    differences.reserve(lacking.size());
    for (const Index k : lacking) {
      differences.push_back(difference_for(k, 1));
      for (int rung = 1; rung < rungs && k < wanted_.first_rate(); ++rung)
        differences.back().wider.push_back(difference_for(k, 1 << rung).terms);
    }
    const Vector field = corrector_.has_field() ? field_derivatives() : Vector(wanted_.size());
    for (double blocks = std::min(std::floor(work / cost), 4.0), growth = 0;; blocks *= growth) {
      run(static_cast<Index>(blocks), growth);
      std::array<double, 3> noises{};  // of the gradient, the second derivatives and the rate
      std::array<double, 3> sizes{};
      for (std::size_t j = 0; j < lacking.size(); ++j) {
        const auto [estimates, bias] = evaluate(differences[j]);
        if (!std::isfinite(total(estimates) + bias)) continue;
        finding.values[lacking[j]] = (differences[j].wider.empty() ? field[lacking[j]] : 0) + estimates.back();
        finding.bars[lacking[j]] = noise_bar(estimates) + bias;
        const int kind = lacking[j] < wanted_.first_curvature() ? 0 : lacking[j] < wanted_.first_rate() ? 1 : 2;
        noises[kind] += square(std::max(noise_bar(estimates) - bias / 2, 0.0) * differences[j].unit);
        sizes[kind] += square(finding.values[lacking[j]] * differences[j].unit);
      }
      growth = std::min(std::floor(work / cost / blocks), 4.0);
      // One that is near zero is judged by the others.
      const auto is_met = [&](int kind, double times) {
        return noises[kind] <= square(times * tolerance) * std::max(sizes[kind], 1e-3 * total(sizes));
      };
      if (growth < 2 || !corrector_.has_time() || (is_met(0, 2) && is_met(1, 10) && is_met(2, 5))) return;
    }
  }

 private:
  static constexpr double time_share = 0.04;

  struct Start {
    Tally tally;
    bool is_earlier;
    double field;
  };

  using Terms = std::vector<std::pair<const Start*, double>>;

  /// A weighted sum of errors, and the change of u that makes one unit of it.
  struct Difference {
    Terms terms;
    double unit;
    std::vector<Terms> wider{};  // the same with 2, 4, … times the steps, if it is of all of u
  };

  /// Beyond two, they serve second derivatives, and are taken only if each still gets many of the `blocks`.
  int rungs_within(double blocks) const {
    constexpr int most_rungs = 4;
    constexpr double many = 16;
    if (!is_whole_) return 1;
    const Setting& setting = *corrector_.run().setting;
    const auto has_room = [&](double steps) {
      for (int i = 0; i < setting.dim; ++i) {
        for (const double x : {x_[i] - steps * steps_[i], x_[i] + steps * steps_[i]}) {
          if (setting.clamp_to_walls(i, x) != x || (setting.logarithmic && x < x_[i] / 2)) return false;
        }
      }
      return true;
    };
    int rungs = 2;
    while (wanted_.curvatures > 0 && rungs < most_rungs && blocks >= many * (rungs + 1) && has_room(1 << rungs))
      ++rungs;
    return rungs;
  }

  Corrector& corrector_of(bool is_earlier) {
    if (is_earlier && !earlier_) earlier_.emplace(corrector_, corrector_.time() - time_share * age_);
    return is_earlier ? *earlier_ : corrector_;
  }

  /// The centre, moved by `sign` steps along each of the axes that is not −1.
  const Start* start(double sign, Index i, Index j = -1, bool is_earlier = false) {
    Vector x = x_;
    for (const Index axis : {i, j}) {
      if (axis >= 0) x[axis] += sign * steps_[axis];
    }
    const auto is_it = [&](const Start& known) { return known.is_earlier == is_earlier && known.tally.x == x; };
    if (const auto found = std::ranges::find_if(starts_, is_it); found != starts_.end()) return &*found;
    const double field = corrector_of(is_earlier).field_at(x);
    return &starts_.emplace_back(Start{{std::move(x), key_}, is_earlier, field});
  }

  /// With so many `steps` in x.
  Difference difference_for(Index entry, double steps) {
    if (entry >= wanted_.first_rate()) {
      const double weight = 1 / (time_share * age_);
      return {{{start(0, -1), weight}, {start(0, -1, -1, true), -weight}}, age_ / 2};
    }
    if (entry < wanted_.first_curvature()) {
      const double weight = 0.5 / (steps * steps_[entry - 1]);
      return {{{start(steps, entry - 1), weight}, {start(-steps, entry - 1), -weight}},
              steps_[entry - 1] / step_share_};
    }
    const auto [i, j] = wanted_.axes(entry - wanted_.first_curvature());
    const double weight = (i == j ? 1 : -0.5) / (square(steps) * steps_[i] * steps_[j]);
    Difference second{{}, steps_[i] * steps_[j] / square(step_share_) / 2};
    const auto add = [&](Index a, Index b, double own) {
      second.terms.insert(second.terms.end(),
                          {{start(steps, a, b), own}, {start(-steps, a, b), own}, {start(0, -1), -2 * own}});
    };
    add(i, -1, weight);
    if (i != j) add(j, -1, weight), add(i, j, -weight);
    return second;
  }

  /// Begins with `blocks`, or else grows.
  void run(Index blocks, double growth) {
    for (const bool is_earlier : {false, true}) {
      std::vector<Tally*> tallies;
      for (Start& own : starts_) {
        if (own.is_earlier == is_earlier) tallies.push_back(&own.tally);
      }
      if (tallies.empty()) continue;
      growth == 0 ? corrector_of(is_earlier).begin(tallies, blocks) : corrector_of(is_earlier).extend(tallies, growth);
    }
  }

  Jackknife sum_of(const Terms& terms, bool with_field) const {
    Jackknife sum{};
    for (const auto& [own, weight] : terms) {
      const Jackknife errors = own->tally.extrapolated(verdict_.policy, 1);
      for (Index r = 0; r <= replicates; ++r) {
        const double error = corrector_.run().in_logarithms ? own->field * std::expm1(errors[r]) : errors[r];
        sum[r] += weight * (with_field ? own->field + error : error);
      }
    }
    return sum;
  }

  /// With an allowance for its bias: that of the value, and the difference's own.
  std::pair<Jackknife, double> evaluate(const Difference& difference) const {
    const double lasting =
        (verdict_.steps + verdict_.lasting) * (corrector_.run().in_logarithms ? starts_[0].field : 1) / difference.unit;
    if (difference.wider.empty()) {
      const Jackknife sum = sum_of(difference.terms, false);
      return {sum, lasting + 0.15 * std::abs(sum.back())};
    }
    auto [best, bias] = extrapolated(difference.terms, difference.wider[0]);
    for (std::size_t rung = 1; rung < difference.wider.size(); ++rung) {
      auto [next, own] = extrapolated(difference.wider[rung - 1], difference.wider[rung]);
      own = std::max(own, std::abs(next.back() - best.back()) - noise_bar(best));
      if (!(noise_bar(next) + own < noise_bar(best) + bias)) break;
      best = next;
      bias = own;
    }
    return {best, lasting + bias};
  }

  /// By Richardson, from two differences of all of u, and with an allowance for its bias.
  std::pair<Jackknife, double> extrapolated(const Terms& narrow, const Terms& twice_as_wide) const {
    Jackknife sum = sum_of(narrow, true);
    const Jackknife wider = sum_of(twice_as_wide, true);
    const double change = (sum.back() - wider.back()) / 3;
    for (Index r = 0; r <= replicates; ++r) sum[r] += (sum[r] - wider[r]) / 3;
    return {sum, std::abs(change) / 2};
  }

  Vector field_derivatives() const {
    const Run& run = corrector_.run();
    const Coverage coverage = coverage_of(*run.setting);
    const Surface surface(run.ansatz, run.trajectory, coverage);
    Vector all;
    for (const Quantity quantity : wanted_.quantities()) {
      const Vector part = surface(quantity, x_, corrector_.time());
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  Corrector& corrector_;
  const Verdict& verdict_;
  const Wanted& wanted_;
  Vector x_;
  std::uint64_t key_;
  double age_;  // the time since the last event
  bool is_whole_ = age_ > 0 && age_ < corrector_.time();
  double step_share_ = is_whole_ ? 0.3 : 0.2;  // of `error_length`
  Vector steps_;
  std::optional<Corrector> earlier_;
  std::deque<Start> starts_;
};

}  // namespace heap::HEAP_SIMD::detail
