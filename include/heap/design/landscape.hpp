#pragma once

#include <heap/design/noise_root.hpp>
#include <heap/expr/derivatives.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// A recorded function as a program of y, which is x or log x, and its *sites*: the places where something happens that
/// a sample may never meet. They are the peak of each exponent and the edge of each kink, step or front.
class Terrain {
 public:
  static constexpr int most_sites = 16;

  /// The function is g − Σ slopes_i x_i. A periodic one is repeated out to `reach` from the origin.
  HEAP_DIRECTS explicit Terrain(const Setting& setting, const Vector& slopes = {}, double reach = 0)
      : is_continuous(setting.period == 0 || starts_periodic(setting)) {
    record(setting.initial.program(setting.dim), slopes, true,
           [&](const Symbol& y) { return setting.logarithmic ? exp(y) : in_cell(y, setting.period, reach); });
  }

  /// Of a program of y itself, whose exponentials are prices rather than peaks. Any further outputs follow those of
  /// the first two codes.
  HEAP_DIRECTS explicit Terrain(const Program& of_y) {
    record(of_y, {}, false, [](const Symbol& y) { return y; });
  }

  // Each reads a site's number, which only the last uses, and then y.
  Bytecode value_code;
  Bytecode gradient_code;  // the value, and its gradient
  Bytecode site_code;      // the same for that site's exponent or distance from the edge; for −1, the function's
  std::vector<bool> is_peak;
  bool is_continuous = true;

 private:
  struct Site {
    Symbol level;
    bool is_peak;
  };

  HEAP_DIRECTS void record(Program g, const Vector& slopes, bool has_peaks, const std::function<Symbol(Symbol)>& x_of) {
    const std::vector<int> results = std::exchange(g.outputs, std::vector<int>(g.size()));
    std::iota(g.outputs.begin(), g.outputs.end(), 0);
    Recording recording({{"site"}, {"y", g.entries - 1}}, any_operands);
    const std::span<const Symbol> y = recording.entries().subspan(1);
    std::vector<Symbol> entries{0};
    for (const Symbol& own : y) entries.push_back(x_of(own));
    const std::vector<Symbol> values = call(g, entries);
    LinearSum rest;
    rest.add(1, values[results[0]]);
    for (std::size_t i = 0; i < slopes.size(); ++i) rest.add(-slopes[i], entries[1 + i]);
    Symbol chosen = std::move(rest).total();
    const auto code_of = [&](bool has_gradient, std::size_t kept) {
      std::vector<Symbol> outputs = has_gradient ? gradient(chosen, y) : std::vector<Symbol>();
      outputs.insert(outputs.begin(), chosen);
      for (std::size_t k = 1; k < kept; ++k) outputs.push_back(values[results[k]]);
      return lower(recording.finish(outputs));
    };
    value_code = code_of(false, results.size());
    gradient_code = code_of(true, results.size());
    std::vector<Site> all = sites_of(g, values);
    std::erase_if(all, [&](const Site& site) { return site.is_peak && !has_peaks; });
    const auto count = std::min<std::size_t>(all.size(), most_sites);
    for (std::size_t k = 0; k < count; ++k) {
      const Site& site = all[all.size() - 1 - k * all.size() / count];
      chosen = select(recording.entries()[0] >= static_cast<double>(k), site.level, chosen);
      is_peak.push_back(site.is_peak);
    }
    site_code = code_of(true, 1);
  }

  /// Programs have no rounding, so this takes off 2^k periods for each k in turn.
  static Symbol in_cell(Symbol y, double period, double reach) {
    if (period == 0 || reach <= period / 2) return y;
    for (int k = std::max(std::ilogb(reach / period), 0); k >= 0; --k) {
      const double stride = std::ldexp(period, k);
      y -= stride * ((y > stride / 2) - (y < -stride / 2));
    }
    return y;
  }

  std::vector<Site> sites_of(const Program& g, const std::vector<Symbol>& values) {
    using enum Operation;
    std::vector<Site> sites;
    for (int value = g.entries; value < g.size(); ++value) {
      if (values[value].is_constant()) continue;
      const Operation operation = g.node(value).operation;
      const std::span<const Term> terms = g.terms_of(g.node(value));
      const bool compares = operation == less || operation == less_or_equal;
      is_continuous = is_continuous && !compares;
      if (operation == exp || operation == abs || operation == tanh || operation == erf) {
        sites.push_back({values[terms[0].node], operation == exp});
      } else if (compares || operation == maximum || operation == minimum) {
        // Of many operands, only a number among them makes an edge that is hard to reach.
        const auto is_number = [&](const Term& term) { return values[term.node].is_constant(); };
        const auto number = terms.size() == 2 ? terms.begin() : std::ranges::find_if(terms, is_number);
        if (number == terms.end()) continue;
        std::vector<Term> others(terms.begin(), number);
        others.insert(others.end(), number + 1, terms.end());
        const Symbol leader = record_again(compares ? maximum : operation, others, 0, values);
        sites.push_back({leader - values[number->node], false});
      }
    }
    return sites;
  }
};

/// A terrain seen through y = centre + Σ z_k root_k, for a z that is standard normal. It refers to its arguments.
class Landscape {
 public:
  /// What is to be made large, from the level in a lane, and its derivative by that level.
  using Merit = std::function<std::pair<double, double>(Index lane, double level)>;

  /// The levels at some points, and their gradients by z.
  struct Relief {
    Vector levels;
    PointSet slopes;
  };

  Landscape(const Terrain& terrain, const Vector& centre, const NoiseRoot& root)
      : terrain_(terrain), centre_(centre), root_(root), dim_(std::ssize(centre)), noises_(root.ref().noises) {}

  Index noises() const { return noises_; }

  PointSet places(const PointSet& z) const {
    PointSet y = PointSet::unset(dim_, z.count);
    for (Index first = 0; first < z.pitch(); first += V::size) place(z.packet(first), y.packet(first));
    return y;
  }

  /// Of the function, or with `sites` of the site that each lane names.
  Relief at(const PointSet& z, const Vector& sites = {}) const {
    Relief relief{Vector(z.pitch()), PointSet::unset(noises_, z.count)};
    parallel_for(z.pitch() / V::size, z.pitch() * dim_ * (40 + noises_), [&](Index packet) {
      const Index first = packet * V::size;
      const auto interpreter = host_interpreter<V>(sites.empty() ? terrain_.gradient_code : terrain_.site_code);
      interpreter.rows.set(0, sites.empty() ? V(-1) : V::load(&sites[first]));
      place(z.packet(first), interpreter.rows.from(1));
      interpreter.run();
      interpreter.output(0).store(&relief.levels[first]);
      const Rows<V> by_y{thread_scratch<double>(dim_ * V::size), V::size};
      for (int i = 0; i < dim_; ++i) by_y.set(i, interpreter.output(1 + i));
      root_.ref().apply<V>(root_.numbers().data(), read_only(by_y), relief.slopes.packet(first), true);
    });
    return relief;
  }

  /// Two lanes for each site: its likeliest peak, or points just either side of its edge.
  HEAP_DIRECTS PointSet sites(double prior) const {
    PointSet z(noises_, Index{2} * Terrain::most_sites);
    z.coordinates.view().assign(0);
    if (terrain_.is_peak.empty()) return z;
    Vector sites;
    Vector priors;
    Random random{0x517E};
    for (Index lane = 0; lane < z.count; ++lane) {
      const Index site = lane / 2 % std::ssize(terrain_.is_peak);
      sites.push_back(static_cast<double>(site));
      priors.push_back(terrain_.is_peak[site] ? prior : 0);
      for (Index k = 0; k < noises_; ++k) z.row(k)[lane] = 0.01 * random.normal();  // off any tie
    }
    const Vector gaps = at(z, sites).levels;
    const Merit merit = [&](Index lane, double level) -> std::pair<double, double> {
      if (priors[lane] > 0) return {level, 1};
      const double miss = level / gaps[lane] - (lane % 2 == 0 ? 1e-7 : -1e-7);
      return {-square(miss) / 2, -miss / gaps[lane]};
    };
    climb(z, sites, priors, merit);
    return z;
  }

  /// Moves each lane up merit − prior · |z|² / 2, by Barzilai and Borwein's steps, and returns that height.
  HEAP_DIRECTS Vector climb(PointSet& z, const Vector& sites, const Vector& priors, const Merit& merit) const {
    constexpr int steps = 40;
    constexpr double longest = 4;
    Relief here = heights(z, sites, priors, merit);
    Vector gains(z.count, HUGE_VAL);
    PointSet trial = z;
    for (int step = 0; step < steps; ++step) {
      for (Index lane = 0; lane < z.count; ++lane) {
        double squares = 1e-300;
        for (Index k = 0; k < noises_; ++k) squares += square(here.slopes.row(k)[lane]);
        gains[lane] = std::min(gains[lane], (step == 0 ? 0.5 : longest) / std::sqrt(squares));
        for (Index k = 0; k < noises_; ++k)
          trial.row(k)[lane] = z.row(k)[lane] + gains[lane] * here.slopes.row(k)[lane];
      }
      const Relief there = heights(trial, sites, priors, merit);
      for (Index lane = 0; lane < z.count; ++lane) {
        if (there.levels[lane] > here.levels[lane]) {
          gains[lane] = accept(lane, trial, there, z, here).value_or(4 * gains[lane]);
        } else {
          gains[lane] /= 4;
        }
      }
    }
    return std::move(here.levels);
  }

  HEAP_DIRECTS Relief heights(const PointSet& z, const Vector& sites, const Vector& priors, const Merit& merit) const {
    Relief relief = at(z, sites);
    for (Index lane = 0; lane < z.count; ++lane) {
      auto [height, factor] = merit(lane, relief.levels[lane]);
      for (Index k = 0; k < noises_; ++k) {
        double& slope = relief.slopes.row(k)[lane];
        slope = std::isfinite(square(factor * slope)) ? factor * slope - priors[lane] * z.row(k)[lane] : 0;
        height -= priors[lane] * square(z.row(k)[lane]) / 2;
      }
      relief.levels[lane] = height < HUGE_VAL ? height : -HUGE_VAL;
    }
    return relief;
  }

 private:
  using V = Packet<double>;

  void place(ConstRows<V> z, Rows<V> y) const {
    root_.ref().apply<V>(root_.numbers().data(), z, y);
    for (Index i = 0; i < dim_; ++i) y.add(i, centre_[i]);
  }

  /// Takes a lane's trial step, and returns one over the curvature along it, if that is downwards.
  std::optional<double> accept(Index lane, const PointSet& trial, const Relief& there, PointSet& z,
                               Relief& here) const {
    double length = 0;
    double bend = 0;
    for (Index k = 0; k < noises_; ++k) {
      const double move = trial.row(k)[lane] - std::exchange(z.row(k)[lane], trial.row(k)[lane]);
      const double slope = there.slopes.row(k)[lane];
      length += square(move);
      bend += move * (std::exchange(here.slopes.row(k)[lane], slope) - slope);
    }
    here.levels[lane] = there.levels[lane];
    return bend > 0 ? std::optional(length / bend) : std::nullopt;
  }

  const Terrain& terrain_;
  const Vector& centre_;
  const NoiseRoot& root_;
  Index dim_;
  Index noises_;
};

}  // namespace heap::HEAP_SIMD::detail
