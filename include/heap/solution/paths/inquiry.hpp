#pragma once

#include <heap/solution/paths/corrector.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The correction of one field at one point.
struct Inquiry {
  Index point;
  std::shared_ptr<Corrector> corrector;
  Tally tally;
  double size;         // of the solution over its region
  double field_error;  // as estimated there
  double field = corrector->field_at(tally.x);
  Verdict verdict{};

  /// From the units of a verdict to those of u.
  double unit() const { return corrector->run().in_logarithms ? field : 1; }
  double corrected(double error) const {
    return corrector->run().in_logarithms ? field * std::exp(error) : field + error;
  }

  /// So few paths may all have missed a rare part of the error, and the grid does not follow the ripple of the residual
  /// within the run's own steps.
  void judge() {
    const bool is_relative = corrector->run().in_logarithms;
    verdict = tally.verdict(corrector->obstacle().sign, is_relative ? 1 : std::max(size, std::abs(field)));
    double unseen = 3 * field_error / (is_relative ? size : 1) / static_cast<double>(tally.blocks() * block_size);
    // Far from the money, the value comes from where few of them go.
    if (corrector->needs_paid_paths()) unseen += 0.08 * std::abs(field) / square(1 + tally.paid_paths());
    const double ripple = 2e-6 * (is_relative ? 1 : std::max(size, std::abs(field)));
    verdict.range = {verdict.range.lower - unseen - ripple, verdict.range.upper + unseen + ripple};
    verdict.noise += unseen;
    verdict.lasting += ripple;
  }

  /// The bar that `growth` times the paths would leave, with short steps. A field's residuals have heavy tails, so
  /// the first paths understate their noise.
  double outlook(double growth) const {
    const double noise = verdict.noise * (corrector->has_field() ? 1.5 : 1);
    return unit() * (verdict.lasting + verdict.steps / 4 + noise / std::sqrt(std::max(growth, 1.0)));
  }
};

/// Runs the first paths of inquiries that share a corrector, with a small part of `work`.
HEAP_DIRECTS inline void open_inquiries(std::span<Inquiry* const> inquiries, double work) {
  Corrector& corrector = *inquiries[0]->corrector;
  const auto cost = [&] { return static_cast<double>(inquiries.size()) * corrector.block_cost(); };
  while (cost() > work && corrector.steps() >= 2 * corrector.least_steps()) corrector.set_steps(corrector.steps() / 2);
  std::vector<Tally*> tallies;
  for (Inquiry* inquiry : inquiries) tallies.push_back(&inquiry->tally);
  const double most = std::min(work / 16 / cost(), 128.0 / static_cast<double>(inquiries.size()));
  corrector.begin(
      tallies, static_cast<Index>(std::clamp(most, 1.0, corrector.is_exact() ? Corrector::first_exact_blocks : 16.0)));
  for (Inquiry* inquiry : inquiries) inquiry->judge();
}

/// Spends up to `work` on more paths or shorter steps, whichever the bars above their `targets` owe more to.
HEAP_DIRECTS inline void pursue(std::vector<Inquiry*> inquiries, const Vector& targets, double work, Budget& budget) {
  constexpr Index most_steps = 4096;
  const double reserved = std::max(budget.work() - work, 0.0);
  for (;;) {
    std::erase_if(inquiries, [&](const Inquiry* inquiry) {
      const Verdict& own = inquiry->verdict;
      // Until each group of shifts has had a grid, the bar is only a guess.
      if (inquiry->corrector->is_exact() && inquiry->tally.blocks() < Corrector::first_exact_blocks * shift_groups &&
          own.bar() < HUGE_VAL)
        return false;
      return own.bar() * inquiry->unit() <= targets[inquiry->point] || !(own.noise + own.steps > own.lasting / 3);
    });
    std::erase_if(inquiries, [](const Inquiry* own) { return own->tally.grid != own->corrector->steps(); });
    if (inquiries.empty()) return;
    Corrector& corrector = *inquiries[0]->corrector;
    std::vector<Tally*> tallies;
    double noise = 0;
    double steps = 0;
    double blocks = 0;
    for (Inquiry* inquiry : inquiries) {
      tallies.push_back(&inquiry->tally);
      noise += inquiry->verdict.noise / inquiry->verdict.bar();
      steps += inquiry->verdict.steps / inquiry->verdict.bar();
      blocks += static_cast<double>(inquiry->tally.blocks());
    }
    const double affordable = (budget.work() - reserved) / (blocks * corrector.block_cost());
    // Twice the steps cost half of the paths that the work would still buy.
    const double last_noise = noise / std::sqrt(1 + affordable);
    const bool is_steady = blocks >= 4 * static_cast<double>(tallies.size());
    if (is_steady && steps > 1.4 * last_noise && steps > noise / 3 && affordable > 3 &&
        corrector.steps() < std::max(most_steps, 8 * corrector.least_steps())) {
      corrector.set_steps(2 * corrector.steps());
      corrector.begin(tallies, static_cast<Index>(std::min(blocks / static_cast<double>(tallies.size()), 16.0)));
    } else if (affordable * blocks >= static_cast<double>(tallies.size()) && affordable > 0.25 && noise > steps / 4) {
      corrector.extend(tallies, 1 + std::min(affordable, 1.0));
    } else {
      return;
    }
    for (Inquiry* inquiry : inquiries) inquiry->judge();
  }
}

}  // namespace heap::HEAP_SIMD::detail
