#pragma once

#include <heap/design/formula/free_numbers.hpp>
#include <heap/design/formula/soft_shapes.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace heap::detail {

/// Gives each kink of a formula its soft shape, and the network the features that describe it.
class SoftKinks {
 public:
  SoftKinks(FreeNumbers& numbers, std::vector<Symbol>& features)
      : in_(numbers), g_(numbers.g), roles_(numbers.roles), features_(features), log_rates_(g_.size()) {}

  bool is_prepared(int kink) const { return pools_.contains(kink) || edges_.contains(kink); }

  /// Once its operands are recorded.
  HEAP_DIRECTS void prepare(int kink) {
    if (roles_.is_pool(kink)) return void(pools_.emplace(kink, pool(kink)));
    const SoftEdge& own = edges_.emplace(kink, edge(kink)).first->second;
    if (is_a_race_of_two(kink)) {
      const Vector rates = race(kink).log_rates;
      const Symbol first_leads = g_.operation(kink) == Operation::maximum ? own.step() : 1 - own.step();
      log_rates_[kink] = {kink, rates[1] + (rates[0] - rates[1]) * first_leads};
    }
    if (!is_featured(kink)) return;
    const Symbol z = own.distance();
    features_.push_back(2 * tanh(z * (1 / tuning::near_widths)));
    features_.push_back(2 * z / sqrt(z * z + square(tuning::far_widths)));
  }

  HEAP_DIRECTS Symbol value(int kink, const Modulation& by) const {
    if (roles_.is_pool(kink)) return pools_.at(kink).modulated(by);
    const SoftEdge own = edges_.at(kink).modulated(by);
    if (roles_.is_comparison(kink)) return own.step();
    if (g_.operation(kink) == Operation::abs) return own.extreme(1) - own.extreme(-1);
    const bool greater = g_.operation(kink) == Operation::maximum;
    if (!roles_.price_difference(kink)) return own.extreme(greater ? 1 : -1);
    return greater ? in_.values[g_.operand(kink, 1)] + own.ramp() : in_.values[g_.operand(kink, 0)] - own.ramp();
  }

  /// A `select` on a condition that has become a probability. Where the branches differ in slope, their mean over the
  /// blur has a bump beside their weighted mean.
  HEAP_DIRECTS Symbol blend(int v) const {
    const int condition = g_.operand(v, 0);
    const int chosen = g_.operand(v, 1);
    const int other = g_.operand(v, 2);
    const Symbol share = in_.values[condition];
    const Symbol mean = share * (chosen == condition ? 1 : in_.values[chosen]) +
                        (1 - share) * (other == condition ? 0 : in_.values[other]);
    if (!edges_.contains(condition) || g_[v].is_indicator || roles_.is_guarded(v)) return mean;
    const std::vector<Survey::Measured> measured = in_.survey.measure([&](const std::vector<Symbol>& values) {
      return std::vector{hard_edge(condition, values).distance(), values[chosen] - values[other]};
    });
    const double height =
        mean_near_zero(measured[0].values, measured[1].covariances) / rates_.at(g_[condition].kind).own;
    const Symbol bump = in_.root_of_age * normal_density(edges_.at(condition).distance());
    return mean + height * in_.parameter(v, FreeNumbers::gain, 1) * bump;
  }

  /// A function of one value diffuses faster where that does.
  void pass_rate(int v) { log_rates_[v] = log_rates_[g_.operand(v, 0)]; }

 private:
  /// The logarithm of the rate at which the leader of a race diffuses at the point.
  struct LogRate {
    int race = -1;  // none
    Symbol value = 0;
  };

  bool is_a_race_of_two(int kink) const {
    const auto varies = [&](const Term& term) { return !g_.is_number(term.node); };
    return g_.terms(kink).size() == 2 && !roles_.is_comparison(kink) && roles_.kinks() <= tuning::most_featured_kinks &&
           std::ranges::all_of(g_.terms(kink), varies);
  }

  bool is_featured(int kink) const { return roles_.kinks() <= tuning::most_featured_kinks && g_.is_unique(kink); }

  /// The mean of `values` over the points at which `gap` is nearest to zero.
  static double mean_near_zero(const Vector& gap, const Vector& values) {
    std::vector<std::pair<double, double>> points;
    for (std::size_t p = 0; p < gap.size(); ++p) {
      if (std::isfinite(gap[p] + values[p])) points.emplace_back(std::abs(gap[p]), values[p]);
    }
    std::sort(points.begin(), points.end());
    points.resize(std::min(points.size(), gap.size() / 8));
    double total = 0;
    for (const auto& [distance, value] : points) total += value / static_cast<double>(points.size());
    return total;
  }

  /// The deviation after unit time. With no diffusion across it, a kink keeps a trace of a width.
  double rate_from(double variance, const Vector& gap) const {
    return std::max(std::sqrt(variance),
                    tuning::least_width * spread_of(Survey::moments(gap)) / std::sqrt(in_.horizon));
  }

  /// Between the `values` as they are, and of width 1.
  SoftEdge hard_edge(int kink, const std::vector<Symbol>& values) const {
    if (const auto gap = roles_.price_difference(kink)) {
      const auto part = [&](double sign) {
        LinearSum total;
        total.add(1, std::max(sign * gap->offset, 0.0));
        for (const auto& [term, weight] : gap->weights) total.add(std::max(sign * weight, 0.0), values[term]);
        return std::move(total).total();
      };
      return {part(1), part(-1), 1, true};
    }
    const auto [upper, lower] = roles_.sides(kink);
    return {values[upper], lower < 0 ? 0 : values[lower], 1, roles_.compares_prices(kink)};
  }

  /// The deviation across an edge after unit time.
  struct EdgeRates {
    double own;
    double over_leader;  // the same if it follows no race
  };

  EdgeRates measured_rates(int kink, int race) const {
    std::vector<Survey::Measured> measured = in_.survey.measure([&](const std::vector<Symbol>& values) {
      return std::vector{hard_edge(kink, values).distance(), race < 0 ? 0 : level(race, values[race])};
    });
    const Vector& gap = measured[0].values;
    const double own = rate_from(mean_near_zero(gap, measured[0].variances), gap);
    if (race < 0) return {own, own};
    for (std::size_t p = 0; p < gap.size(); ++p) measured[0].variances[p] /= measured[1].variances[p];
    const double ratio = mean_near_zero(gap, measured[0].variances);
    return {own, ratio > 0 ? std::sqrt(ratio) : 1};
  }

  SoftEdge edge(int kink) {
    // An edge that follows a race, and nothing else, is as wide as its leader makes it.
    const auto [upper, lower] = roles_.sides(kink);
    const bool lower_is_fixed = lower < 0 || g_.is_number(lower);
    const LogRate leader = lower_is_fixed ? log_rates_[upper] : g_.is_number(upper) ? log_rates_[lower] : LogRate{};
    if (!rates_.contains(g_[kink].kind)) rates_[g_[kink].kind] = measured_rates(kink, leader.race);
    SoftEdge own = hard_edge(kink, in_.values);
    if (const auto gap = roles_.price_difference(kink)) {
      const double unit = in_.gain_unit(*gap);
      own.upper = in_.positive_part(kink, *gap, 1, FreeNumbers::gain, unit);
      own.lower = in_.positive_part(kink, *gap, -1, FreeNumbers::lower_gain, unit);
    } else if (own.in_logarithms) {
      const double unit = in_.gain_unit(Combination::of(g_.is_number(upper) ? lower : upper));
      own.upper *= exp(unit * in_.parameter(kink, FreeNumbers::gain));
      own.lower *= exp(unit * in_.parameter(kink, FreeNumbers::lower_gain));
    }
    own.width = in_.root_of_age * rates_[g_[kink].kind].over_leader *
                exp(in_.parameter(kink, FreeNumbers::width) + leader.value);
    return own.in_logarithms ? own : own.modulated({in_.parameter(kink, FreeNumbers::shift)});
  }

  /// The operands of a maximum as they race each other; those of a minimum count negated.
  struct Race {
    std::vector<Moments> operands{};
    Vector log_rates{};  // of each operand's diffusion
    double typical = 0;  // their mean
    Moments leader{};
    double rate = 0;  // at which two typical operands move apart
  };

  Symbol level(int kink, const Symbol& value) const {
    const Symbol own = roles_.compares_prices(kink) ? logarithm_of(value) : value;
    return g_.operation(kink) == Operation::maximum ? own : -own;
  }

  Race race(int kink) const {
    const std::size_t count = g_.terms(kink).size();
    const std::vector<Survey::Measured> measured = in_.survey.measure([&](const std::vector<Symbol>& values) {
      std::vector<Symbol> probes;
      LinearSum sum;
      for (const Term& term : g_.terms(kink))
        sum.add(1 / static_cast<double>(count), probes.emplace_back(level(kink, values[term.node])));
      const Symbol mean = std::move(sum).total();
      for (std::size_t k = 0; k < count; ++k) probes.push_back(probes[k] - mean);
      probes.push_back(level(kink, values[kink]));
      return probes;
    });
    double apart = 0;
    for (std::size_t k = 0; k < count; ++k)
      apart += 2 * Survey::moments(measured[count + k].variances).mean / static_cast<double>(count - 1);
    Race own{.leader = Survey::moments(measured.back().values), .rate = rate_from(apart, measured[count].values)};
    for (std::size_t k = 0; k < count; ++k) {
      own.operands.push_back(Survey::moments(measured[in_.frame.is_tied() ? 0 : k].values));
      own.log_rates.push_back(std::log(std::max(Survey::moments(measured[k].variances).mean, 0.01 * square(own.rate))) /
                              2);
    }
    own.typical = average(own.log_rates);
    if (in_.frame.is_tied()) own.log_rates.assign(count, own.typical);
    return own;
  }

  /// One pool, which learns its width, and a slope and an offset for each operand.
  Symbol pooled(int kink, const Race& race, const Symbol& unit, int index) const {
    const auto [softness, tilt] = tuning::pools[index];
    const int role = FreeNumbers::first_pool + 3 * index;
    const Symbol width = unit * softness * exp(in_.parameter(kink, role));
    std::vector<Symbol> exponents;
    for (std::size_t k = 0; k < race.operands.size(); ++k) {
      const int operand = g_.operand(kink, k);
      const Symbol own = level(kink, in_.values[operand]);
      const Moments& moments = race.operands[k];
      if (in_.frame.is_tied()) {
        const Symbol slope = in_.parameter(kink, role + 1, 0, operand) * (1 / spread_of(moments));
        exponents.push_back(own * (1 / width + slope) +
                            (in_.parameter(kink, role + 2, 0, operand) - moments.mean * slope));
      } else {
        const Vector start{0, tilt * (race.log_rates[k] - race.typical)};
        exponents.push_back(own * (1 / width) + in_.blueprint.unit(std::vector{standardised(own, moments)}, start));
      }
    }
    return in_.blueprint.log_sum_exp(exponents) * width;
  }

  /// The first pool stands for the maximum. The second tells how fast its leaders diffuse, and the others, sharper and
  /// softer, how close the race is.
  SoftPool pool(int kink) {
    const Race own = race(kink);
    const Symbol unit = in_.root_of_age * (tuning::pool_width * own.rate);
    const Symbol leading = pooled(kink, own, unit, 0);
    const auto lead_of = [&](int index) { return (pooled(kink, own, unit, index) - leading) * (1 / unit); };
    const Symbol faster = lead_of(1);
    log_rates_[kink] = {kink, own.typical + faster};
    if (is_featured(kink)) {
      features_.push_back(standardised(leading, own.leader));
      if (!in_.frame.is_tied()) features_.push_back(3 * faster);
      for (int index = 2; index < std::ssize(tuning::pools); ++index) {
        const auto [softness, tilt] = tuning::pools[index];
        const double in_a_dead_heat = (softness - 1) * std::log(own.operands.size());
        if (tilt == 0 || !in_.frame.is_tied()) features_.push_back(lead_of(index) * (4 / in_a_dead_heat) - 2);
      }
    }
    return {g_.operation(kink) == Operation::maximum ? leading : -leading, unit, roles_.compares_prices(kink)};
  }

  FreeNumbers& in_;
  const Anatomy& g_;
  const Roles& roles_;
  std::vector<Symbol>& features_;
  std::vector<LogRate> log_rates_;  // of each value
  std::map<int, EdgeRates> rates_;  // by kind
  std::map<int, SoftEdge> edges_;
  std::map<int, SoftPool> pools_;
};

}  // namespace heap::detail
