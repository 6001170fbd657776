#pragma once

#include <heap/solution/known_values.hpp>
#include <heap/solution/refinement.hpp>
#include <heap/solution/solution.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// Puts the field, what is known exactly and what paths find together into `Answers`. It refers to its arguments,
/// whose options must have their time and tolerance.
class Answerer {
 public:
  HEAP_DIRECTS Answerer(const Solution& solution, std::span<const double> points, const AnswerOptions& options,
                        const PathBackend& backend, std::optional<SobolFindings> sampled)
      : solution_(solution),
        solved_(*Access::data(solution)),
        run_(solved_.run()),
        backend_(backend),
        points_(points),
        options_(options),
        wanted_(wanted_by(options, solution.dim())),
        sampled_(std::move(sampled)),
        known_(solved_, *options_.time),
        count_(std::ssize(points) / wanted_.dim) {}

  HEAP_DIRECTS Answers operator()() {
    const auto lock = solved_.guard_callbacks();
    for (const Quantity quantity : wanted_.quantities()) {
      Vector field = known_(quantity, points_);
      columns_.push_back({field, Vector(field.size())});
    }
    scale_ = field_scale();
    for (Index p = 0; p < count_; ++p) guess_bars(p);
    Answers answers;
    answers.is_refined = can_run_paths() && count_ <= options_.most_points;
    std::vector<Index> open = open_points();
    if (can_run_paths() && !open.empty()) answers.is_refined ? refine(open) : spot_check(open);
    judge(answers);
    if (answers.is_refined && is_followed(run_) && !run_.in_logarithms &&
        (Obstacle::of(*run_.setting) || !run_.setting->timetable.is_affine(run_.setting->horizon)))
      add_brackets(answers);
    add_sensitivities(answers);
    auto column = columns_.begin();
    answers.values = std::move(column->values);
    answers.errors = std::move(column->errors);
    if (options_.gradient) answers.gradients = std::move(*++column);
    if (wanted_.curvatures > 0)
      (options_.hessian ? answers.hessians : answers.hessian_diagonals) = std::move(*++column);
    if (options_.rate) answers.rates = std::move(*++column);
    return answers;
  }

 private:
  static constexpr double failing_share = 0.1;
  static constexpr Index checked_points = 32;

  double time() const { return *options_.time; }
  Point x(Index p) const { return points_.subspan(p * wanted_.dim, wanted_.dim); }

  /// Of a point, in the order of `Wanted`.
  std::pair<double&, double&> entry(Index p, Index k) {
    for (Estimates& column : columns_) {
      const Index width = std::ssize(column.values) / count_;
      if (k < width) return {column.values[p * width + k], column.errors[p * width + k]};
      k -= width;
    }
    reject("there is no such entry");
  }

  /// A file keeps no callbacks, and one of format 1 no problem at all.
  bool can_run_paths() const {
    const auto is_lacking = [](const ConstraintData& constraint) { return is_absent(constraint.field); };
    return run_.setting != nullptr && !is_absent(run_.setting->initial) &&
           std::ranges::none_of(run_.setting->constraints, is_lacking);
  }

  FieldScale field_scale() const {
    const Coverage& coverage = solved_.surface().coverage();
    Random random{0x512F};
    Vector places(256 * wanted_.dim);
    for (Index k = 0; k < std::ssize(places); ++k)
      places[k] = random.uniform(coverage.lower[k % wanted_.dim], coverage.upper[k % wanted_.dim]);
    const Moments moments = moments_of(solved_.surface()(Quantity::value, places, time()));
    const double size = std::hypot(moments.mean, moments.deviation);
    return {size, size * solution_.report().error_estimate};
  }

  /// From the bar of the value, for the derivatives of which nothing better is known.
  void spread_bar(Index p, double bar) {
    const auto length = [&](Index axis) {
      const auto i = static_cast<int>(axis);
      return (run_.setting != nullptr ? error_length(*run_.setting, x(p), i, time())
                                      : solved_.surface().coverage().length[i] / 2) /
             3;
    };
    for (Index k = 0; k < wanted_.slopes; ++k) entry(p, 1 + k).second = bar / length(k);
    for (Index k = 0; k < wanted_.curvatures; ++k)
      entry(p, wanted_.first_curvature() + k).second = bar / (length(wanted_.axes(k)[0]) * length(wanted_.axes(k)[1]));
    if (wanted_.rates > 0 && solution_.horizon() > 0)
      entry(p, wanted_.first_rate()).second = 10 * bar / std::max(time(), 1e-3 * solution_.horizon());
  }

  void guess_bars(Index p) {
    const double relative = time() > 0 ? solution_.report().error_estimate : solution_.report().fit_error;
    entry(p, 0).second = 3 * relative * std::max(scale_.size, std::abs(entry(p, 0).first));
    spread_bar(p, entry(p, 0).second);
  }

  /// Those whose value is not certain, nor beyond a boundary.
  std::vector<Index> open_points() {
    std::vector<Index> open;
    if (run_.setting == nullptr) return open;
    const KnownValues::Rules rules = known_.rules(points_, columns_[0].values, Quantity::value);
    for (Index p = 0; p < count_; ++p) {
      const bool is_certain = rules[p] && rules[p]->is_certain;
      if (is_certain) entry(p, 0).second = 0;
      for (Index k = 1; k < wanted_.first_rate() && is_certain && time() == 0; ++k) entry(p, k).second = 0;
      if (!is_certain && time() > 0 && !solved_.surface().coverage().beyond_walls(x(p))) open.push_back(p);
    }
    return open;
  }

  std::vector<Finding> findings_at(const std::vector<Index>& chosen, const AnswerOptions& options) {
    Vector places;
    Vector guesses;
    for (const Index p : chosen) {
      places.insert(places.end(), x(p).begin(), x(p).end());
      guesses.push_back(entry(p, 0).first);
    }
    Wanted wanted = wanted_;
    if (count_ > options_.most_points) wanted.vegas = wanted.rhos = wanted.correlations = 0;
    return Refinement(solved_, scale_, wanted, options, backend_)(places, guesses, std::move(sampled_));
  }

  void refine(const std::vector<Index>& open) {
    const std::vector<Finding> findings = findings_at(open, options_);
    for (std::size_t k = 0; k < open.size(); ++k) {
      adopt(open[k], findings[k]);
      findings_[open[k]] = findings[k];
    }
  }

  /// They are zero where u is certain.
  void add_sensitivities(Answers& answers) const {
    const auto is_known = [&](const std::optional<Finding>& own) {
      return !own || std::ranges::count(std::span(own->bars).subspan(wanted_.size()), HUGE_VAL) == 0;
    };
    if (wanted_.with_sensitivities() == wanted_.size()) return;
    if (!answers.is_refined || !is_followed(run_) || !std::ranges::all_of(findings_, is_known)) {
      answers.warnings.push_back(concat(
          "there is no vega, rho or sensitivity to correlation, as ",
          count_ > options_.most_points ? "so many points are not refined" : "paths cannot follow this problem"));
      return;
    }
    Index first = wanted_.size();
    for (const auto& [estimates, width] :
         {std::pair(&answers.vegas, wanted_.vegas), std::pair(&answers.rhos, wanted_.rhos),
          std::pair(&answers.correlations, wanted_.correlations)}) {
      for (const std::optional<Finding>& own : findings_) {
        for (Index k = first; k < first + width; ++k) {
          estimates->values.push_back(own ? own->values[k] : 0);
          estimates->errors.push_back(own ? own->bars[k] : 0);
        }
      }
      first += width;
    }
  }

  /// Where no paths ran, the bar is the bracket.
  void add_brackets(Answers& answers) {
    for (Index p = 0; p < count_; ++p) {
      const auto [value, bar] = entry(p, 0);
      const Interval bracket =
          findings_[p] && findings_[p]->bracket ? *findings_[p]->bracket : Interval{value - bar, value + bar};
      answers.lower.push_back(std::min(within_bounds(p, bracket.lower), value));
      answers.upper.push_back(std::max(within_bounds(p, bracket.upper), value));
    }
  }

  double within_bounds(Index p, double value) const {
    Vector held{value};
    known_.impose(known_.rules(x(p), held, Quantity::value), Quantity::value, x(p), held);
    return held[0];
  }

  /// The field's number stands where the paths agree with it and are too noisy to improve on it, and where they cannot
  /// follow a constraint.
  void adopt(Index p, const Finding& finding) {
    if (finding.bars[0] == HUGE_VAL) return void(entry(p, 0).second = HUGE_VAL);
    spread_bar(p, std::abs(entry(p, 0).first - finding.values[0]) + finding.bars[0] + scale_.error);
    for (Index k = 0; k < wanted_.size(); ++k) {
      if (finding.bars[k] == HUGE_VAL) continue;
      const auto [value, bar] = entry(p, k);
      const double apart = std::abs(value - finding.values[k]);
      const double loose =
          std::max(options_.tolerance * std::abs(value) * (k == 0 ? 1 : 20), k == 0 ? 2 * scale_.error : 0);
      const bool stands =
          !is_followed(run_) || (apart <= finding.bars[k] && finding.bars[k] > loose && !finding.bracket);
      if (!stands) value = finding.values[k];
      bar = finding.bars[k] + (stands ? apart : 0);
    }
    meet_bounds(p, finding);
  }

  /// An answer that a bracket cannot tell from its bound is that bound, and has its derivatives.
  void meet_bounds(Index p, const Finding& finding) {
    const double value = entry(p, 0).first;
    const double slack = finding.bracket ? std::min(value - finding.bracket->lower, finding.bracket->upper - value) : 0;
    const KnownValues::Rules rules =
        known_.rules(x(p), {value}, Quantity::value, std::min(slack, options_.tolerance * std::abs(value)));
    // Only a sample vouches for the floor of zero, so paths that are sure of less overrule it.
    if (!rules[0] || (*rules[0] == KnownValues::Rule{} && value < -finding.bars[0])) return;
    Index first = 0;
    for (const Quantity quantity : wanted_.quantities()) {
      const Index width = wanted_.width(quantity);
      Vector own(&entry(p, first).first, &entry(p, first).first + width);
      known_.impose(rules, quantity, x(p), own);
      for (Index k = 0; k < width; ++k, ++first) {
        const auto [number, bar] = entry(p, first);
        bar += first == 0 && finding.bracket ? std::min(std::abs(own[k] - number), slack)
               : first == 0                  ? 0
                                             : std::abs(own[k] - number);
        number = own[k];
      }
    }
  }

  /// The largest miss among 32 of the points holds at the others 32 times in 33, whatever their distribution.
  void spot_check(std::vector<Index> open) {
    const std::vector<Index> all = open;
    Random random{split_key(0x5907, options_.seed)};
    const Index checked = std::min(std::ssize(open), checked_points);
    for (Index k = 0; k < checked; ++k) std::swap(open[k], open[k + random.below(std::ssize(open) - k)]);
    open.resize(checked);
    const std::vector<Finding> findings = findings_at(open, options_);
    for (Index k = 0; k < wanted_.size(); ++k) {
      double worst = 0;
      for (Index j = 0; j < checked; ++j) {
        const double miss = std::abs(entry(open[j], k).first - findings[j].values[k]);
        worst = std::max(worst, miss + std::min(findings[j].bars[k], std::max(miss, entry(open[j], k).second)));
      }
      if (k > 0 && findings[0].bars[k] == HUGE_VAL) continue;
      for (const Index p : all) entry(p, k).second = std::clamp(entry(p, k).second, worst, (k == 0 ? 3 : 1) * worst);
    }
  }

  void judge(Answers& answers) {
    Index above = 0;
    double worst = 0;
    for (Index p = 0; p < count_; ++p) {
      const auto [value, bar] = entry(p, 0);
      const double size = std::max({std::abs(value), scale_.size, 1e-6 * run_.ansatz.scale});
      if (!(bar <= failing_share * size) && run_.setting != nullptr && (is_followed(run_) || bar == HUGE_VAL))
        throw RunError(failure(p, answers.is_refined));
      above += bar > options_.tolerance * size ? 1 : 0;
      worst = std::max(worst, bar / size);
    }
    if (worst > 10 * options_.tolerance) {
      answers.warnings.push_back(concat(above, " of ", count_, " error bars are above the tolerance of ",
                                        options_.tolerance, "; the largest is ", worst, " of the solution's size"));
    }
  }

  std::string failure(Index p, bool is_refined) {
    const auto [value, bar] = entry(p, 0);
    const char* cause = bar == HUGE_VAL ? "the paths from there do not stay finite"
                        : is_refined
                            ? "the field is too far from the solution there for paths to correct it within the budget"
                            : "the field is too inaccurate; ask for fewer points at once, so that each is refined";
    return concat("there is no reliable answer at point ", p + 1, ": ", value, " has an error bar of ", bar,
                  ", above a tenth of the solution's size, as ", cause);
  }

  const Solution& solution_;
  const SolvedRun& solved_;
  const Run& run_;
  const PathBackend& backend_;
  std::span<const double> points_;
  AnswerOptions options_;
  Wanted wanted_;
  std::optional<SobolFindings> sampled_;  // at all the points
  KnownValues known_;
  Index count_;
  std::vector<std::optional<Finding>> findings_ = std::vector<std::optional<Finding>>(count_);  // of refined points
  FieldScale scale_{};
  std::vector<Estimates> columns_;  // one for each of the wanted quantities
};

}  // namespace heap::HEAP_SIMD::detail
