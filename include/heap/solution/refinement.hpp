#pragma once

#include <heap/solution/closer_look.hpp>
#include <heap/solution/exact_sampling.hpp>
#include <heap/solution/paths/inquiry.hpp>
#include <heap/solution/paths/stencil.hpp>
#include <heap/solution/sensitivities/path_sensitivities.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Whether paths can follow what a constraint does to the solution.
inline bool is_followed(const Run& run) {
  return (!run.is_soft || run.setting->constraints.empty()) &&
         std::ranges::all_of(run.setting->constraints, &ConstraintData::is_followed);
}

/// Whether paths need no field. Linearised about zero, they would never meet a kink of F or of an event, or a bound
/// that u reaches.
inline bool needs_no_field(const Setting& setting) {
  return is_rational(*Access::data(setting.equation), false) && setting.timetable.is_affine(setting.horizon) &&
         std::ranges::none_of(setting.constraints, &ConstraintData::is_local);
}

/// How large a field is over its region at one time, and how wrong it is thought to be there.
struct FieldScale {
  double size;
  double error;
};

/// Finds what paths say at a few points, by the cheapest estimator that reaches the tolerance. It refers to its
/// arguments.
class Refinement {
 public:
  HEAP_DIRECTS Refinement(const SolvedRun& solved, const FieldScale& scale, const Wanted& wanted,
                          const AnswerOptions& options, const PathBackend& backend)
      : run_(solved.run()),
        request_(solved.request()),
        options_(options),
        scale_(scale),
        wanted_(wanted),
        backend_(backend),
        t_(*options.time),
        tolerance_(options.tolerance),
        key_(key_for_answers(run_.seed, options)),
        budget_(budget_for_answers(request_, run_.seconds, options)),
        has_own_budget_(options.seconds > 0 || request_.seconds > 0) {}

  /// `guesses` are the field's values, and `sampled` is what Sobol points may have found already.
  HEAP_DIRECTS std::vector<Finding> operator()(std::span<const double> points, const Vector& guesses,
                                               std::optional<SobolFindings> sampled) {
    points_ = points;
    guesses_ = guesses;
    findings_.assign(guesses.size(), Finding(wanted_));
    aim_at(guesses);
    if (!sampled)
      sampled = sample_exactly(request_, points, wanted_, options_, targets_, budget_, backend_.add_gaussian_sums);
    if (sampled) {
      aim_at(sampled->values());
      findings_ = std::move(sampled->findings);
      budget_ = std::move(sampled->budget);
    }
    const auto first = std::make_shared<Corrector>(run_, t_, backend_.jets, budget_);
    for (Index p = 0; p < count(); ++p) {
      const Finding& own = findings_[p];
      const bool field_is_better = own.bars[0] > std::max(4 * scale_.error, 1e-5 * std::abs(own.values[0]));
      if (field_is_better || own.bars[0] > 2 * targets_[p] || largest(own.bars) == HUGE_VAL)
        inquiries_.push_back(
            {p, first, {Vector(x(p).begin(), x(p).end()), split_key(key_, p)}, scale_.size, scale_.error});
    }
    if (!inquiries_.empty()) correct();
    return std::move(findings_);
  }

 private:
  Index count() const { return std::ssize(findings_); }
  Point x(Index p) const { return points_.subspan(p * wanted_.dim, wanted_.dim); }

  /// Half the tolerance, so that the error itself is nearly always within it.
  void aim_at(const Vector& values) {
    const bool is_bracketed = run_.setting->constraints.empty() && !run_.setting->timetable.is_affine(t_);
    const double aim = is_bracketed ? tuning::bracket_aim : Obstacle::of(*run_.setting) ? tuning::obstacle_aim : 0.5;
    targets_ = targets_for(values, aim * tolerance_, run_.in_logarithms ? 0 : 0.01 * scale_.size);
  }

  void correct() {
    std::vector<Inquiry*> open = pointers_to(inquiries_);
    const double share = wanted_.with_sensitivities() > 1 ? 0.5 : 1;  // the rest is for the derivatives
    open_inquiries(open, share * budget_.work());
    if (is_followed(run_)) {
      aim_at(best_values());
      std::erase_if(open,
                    [&](const Inquiry* own) { return findings_[own->point].bars[0] <= 2 * targets_[own->point]; });
      pursue_all(open, share * budget_.work() / 8);  // enough to tell what this field can reach
      try_other_fields(open, share * budget_.work());
      aim_at(best_values());
      pursue_all(open, share * budget_.work());
    }
    const double most = budget_.spent() + work_for_derivatives();
    for (std::size_t k = 0; k < inquiries_.size(); ++k) {
      const double left = std::clamp(most - budget_.spent(), 0.0, budget_.work());
      conclude(inquiries_[k], left / static_cast<double>(inquiries_.size() - k));
    }
  }

  /// The Greeks of many assets would take any budget, so the default one keeps them in proportion to the price.
  double work_for_derivatives() const {
    if (has_own_budget_ || !run_.setting->equation.has_volatilities()) return HUGE_VAL;
    return std::max(tuning::greeks_over_price * (run_.work + budget_.spent()),
                    budget_.work() * tuning::few_assets / static_cast<double>(wanted_.dim));
  }

  void pursue_all(std::vector<Inquiry*> open, double work) {
    const double reserved = budget_.work() - work;
    while (!open.empty()) {
      const Corrector* lead = open[0]->corrector.get();
      const auto others = std::stable_partition(open.begin(), open.end(),
                                                [&](const Inquiry* own) { return own->corrector.get() == lead; });
      const double part = static_cast<double>(others - open.begin()) / static_cast<double>(open.size());
      pursue({open.begin(), others}, targets_, part * (budget_.work() - reserved), budget_);
      open.erase(open.begin(), others);
    }
  }

  Vector best_values() const {
    Vector values;
    for (const Finding& finding : findings_) values.push_back(finding.values[0]);
    for (const Inquiry& own : inquiries_) {
      if (own.verdict.bar() * own.unit() < findings_[own.point].bars[0])
        values[own.point] = own.corrected(own.verdict.error);
    }
    return values;
  }

  /// The bar that an inquiry would reach with `work`.
  static double outlook(const Inquiry& own, double work) {
    return own.outlook(work / (static_cast<double>(own.tally.blocks()) * own.corrector->block_cost()));
  }

  static void keep_better(std::span<Inquiry* const> kept, std::vector<Inquiry> others, double work) {
    for (std::size_t k = 0; k < others.size(); ++k) {
      if (outlook(others[k], work) < outlook(*kept[k], work)) *kept[k] = std::move(others[k]);
    }
  }

  /// For the points at which `work` would not bring this field to the tolerance: no field at all, and then a field that
  /// is solved for a few of them one by one, or else for all at once.
  void try_other_fields(std::vector<Inquiry*> open, double work) {
    constexpr std::size_t few = 3;
    const std::size_t asked = open.size();
    const double each = work / static_cast<double>(std::max<std::size_t>(asked, 1));
    std::erase_if(open, [&](const Inquiry* own) { return outlook(*own, each) <= 2 * targets_[own->point]; });
    if (!open.empty() && !open[0]->corrector->obstacle() && needs_no_field(*open[0]->corrector->run().setting))
      keep_better(open, inquire_without_field(open), each);
    std::erase_if(open, [&](const Inquiry* own) {
      // Where the field is only as wrong as it is everywhere, a second solve would gain little.
      const double found = own->corrected(own->verdict.error);
      const double missed = std::abs(found - guesses_[own->point]) + own->unit() * own->verdict.lasting;
      const bool is_special = missed > 4 * scale_.error || std::abs(found) < scale_.size / 5;
      return outlook(*own, each) <= (is_special ? 2 : 20) * targets_[own->point];
    });
    const std::size_t together = asked <= few ? 1 : open.size();
    for (std::size_t first = 0; first < open.size(); first += together) {
      const auto group = std::span(open).subspan(first, together);
      keep_better(group, inquire_closer(group, static_cast<double>(together) / static_cast<double>(open.size())), each);
    }
  }

  /// Plain paths that all miss the payoff say nothing, so their bar starts from the size of u.
  std::vector<Inquiry> inquire_without_field(std::span<Inquiry* const> group) {
    const auto corrector = std::make_shared<Corrector>(run_, t_, no_field, budget_);
    std::vector<Inquiry> plain;
    for (const Inquiry* own : group) {
      const double size = std::max(scale_.size, std::abs(own->corrected(own->verdict.error)));
      plain.push_back({own->point, corrector, {own->tally.x, own->tally.key}, size, size});
    }
    open_inquiries(pointers_to(plain), budget_.work() / 2);
    return plain;
  }

  static std::vector<Inquiry*> pointers_to(std::vector<Inquiry>& inquiries) {
    std::vector<Inquiry*> pointers;
    pointers.reserve(inquiries.size());
    for (Inquiry& inquiry : inquiries) pointers.push_back(&inquiry);
    return pointers;
  }

  /// The same inquiries of a field that was solved for their points, with `part` of the work that this may take.
  std::vector<Inquiry> inquire_closer(std::span<Inquiry* const> group, double part) {
    std::vector<Point> places;
    for (const Inquiry* own : group) places.push_back(x(own->point));
    const std::optional<Region> region = closer_region(*run_.setting, places, t_);
    if (!region) return {};
    const double negligible = 0.01 * targets_[group[0]->point];
    const double life =
        group.size() == 1 ? useful_life(*run_.setting, places[0], t_, negligible, backend_, budget_) : t_;
    const double work = part * tuning::work_for_closer_look * level_of(run_.accuracy).work;
    const std::optional<Run> run = solve_closer(run_, {life, *region}, tolerance_ / 4, work, backend_, budget_);
    if (!run) return {};
    const auto corrector = std::make_shared<Corrector>(*run, life, backend_.jets, budget_);
    std::vector<Inquiry> closer;
    for (const Inquiry* own : group) {
      const double size = std::abs(corrector->field_at(own->tally.x));
      closer.push_back({own->point,
                        corrector,
                        {own->tally.x, own->tally.key},
                        size,
                        size * std::min(run->error_estimate.value_or(1), 1.0)});
    }
    open_inquiries(pointers_to(closer), part * budget_.work());
    return closer;
  }

  /// Takes the tighter of two estimates. If they disagree, one has missed something, and the bar must hold both.
  void conclude(const Inquiry& inquiry, double work) {
    Finding& finding = findings_[inquiry.point];
    const Verdict& verdict = inquiry.verdict;
    if (!(verdict.bar() * inquiry.unit() < HUGE_VAL)) return;
    const double value = inquiry.corrected(verdict.error);
    const Interval range{inquiry.corrected(verdict.range.lower), inquiry.corrected(verdict.range.upper)};
    const double bar = std::max(value - range.lower, range.upper - value);
    const double apart = std::abs(value - finding.values[0]);
    const bool agree = apart <= 1.5 * (bar + finding.bars[0]);
    const bool is_settled = finding.bars[0] <= 2 * targets_[inquiry.point];
    const bool is_far_better = !is_settled && bar < finding.bars[0] / 3;
    if (bar < finding.bars[0] && agree) {
      finding.values[0] = value;
      // Rare paths may carry a part of the field's error, so an exact estimate is not undercut on their word alone.
      finding.bars[0] = is_settled ? std::min(std::max(bar, scale_.error), finding.bars[0] + apart) : bar;
    } else if (!agree && !is_settled) {
      finding.bars[0] = std::max(finding.bars[0], apart);
    }
    if (inquiry.corrector->layout().has_bracket()) finding.bracket = range;
    Finding others = is_far_better ? Finding(wanted_) : finding;
    find_derivatives(inquiry, others, work);
    for (Index k = 1; k < wanted_.with_sensitivities(); ++k) {
      if (others.bars[k] < finding.bars[k]) finding.values[k] = others.values[k], finding.bars[k] = others.bars[k];
    }
  }

  /// Those that `finding` lacks.
  void find_derivatives(const Inquiry& inquiry, Finding& finding, double work) {
    const auto sensitivities = std::span(finding.bars).subspan(wanted_.size());
    const bool lacks_some = std::ranges::count(sensitivities, HUGE_VAL) > 0 && !inquiry.corrector->run().in_logarithms;
    const double most = budget_.spent() + work;
    Stencil(*inquiry.corrector, inquiry.tally, inquiry.verdict, wanted_)
        .complete(finding, tolerance_, lacks_some ? work / 2 : work);
    if (lacks_some)
      PathSensitivities(inquiry, wanted_)
          .complete(finding, tolerance_, std::min(most - budget_.spent(), budget_.work()));
  }

  const Run& run_;
  const Request& request_;
  const AnswerOptions& options_;
  const FieldScale& scale_;
  const Wanted& wanted_;
  const PathBackend& backend_;
  double t_;
  double tolerance_;
  std::uint64_t key_;
  Budget budget_;
  bool has_own_budget_;
  std::span<const double> points_;
  Vector guesses_;
  Vector targets_;  // of each value's bar
  std::vector<Finding> findings_;
  std::vector<Inquiry> inquiries_;
};

}  // namespace heap::HEAP_SIMD::detail
