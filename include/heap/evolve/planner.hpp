#pragma once

#include <heap/design/flow.hpp>
#include <heap/design/focus.hpp>
#include <heap/design/positivity.hpp>
#include <heap/design/roughness.hpp>
#include <heap/design/shortage.hpp>
#include <heap/evolve/formula_start.hpp>
#include <heap/evolve/plan.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace heap::detail {

/// Chooses the ansatz and the effort of the first pass, and those of each later one from what the last was short of.
template <Real T, Backend B>
class Planner {
 public:
  /// It refers to the options.
  HEAP_DIRECTS Planner(const Problem& problem, const SolveOptions& options) : problem_(problem), options_(options) {
    // Equal steps and a box are measured out for a network, and A-PDHG needs its conditioning.
    const bool adapts = options.method == Method::gram && options.time_steps == 0 && options.box == 0;
    if (!adapts || !options.ansatz.use_formula || options.ansatz.own) return;
    if (setting().walls.empty()) {
      consider_formula();
    } else if (setting().initial.is_recorded() && is_rough_between_faces(setting())) {
      build_in_faces();
    }
  }
  Planner(const Planner&) = delete;  // the starts refer to the problem
  Planner& operator=(const Planner&) = delete;

  /// As given, or with a sampler that suits it better.
  const Problem& problem() const { return problem_; }
  const Setting& setting() const { return setting_of(problem_); }

  HEAP_DIRECTS Plan first() {
    std::optional<Plan> own = formulas_ ? std::optional(from_formula()) : std::nullopt;
    // A callback may touch zero, where its logarithm cannot be fitted.
    if (own && own->start.in_logarithms && !(own->start.fit.error < tuning::rough_logarithmic_fit)) formulas_.reset();
    Plan plan = formulas_ ? *std::move(own) : from(product_ ? *product_ : prepare<T, B>({&problem_, 1}, options_));
    if (options_.points > 0) plan.effort.points = options_.points;
    return plan;
  }

  /// After a first pass that diverged. False if there is nothing else to try.
  bool fall_back() {
    if (!formulas_) return false;
    if (formulas_->drop_layers()) return true;
    formulas_->is_lean() ? formulas_->enlarge() : formulas_.reset();
    return true;
  }

  /// After a pass that stalled between faces: their values are built into the formula if that can be done, and
  /// otherwise the same network is damped more.
  HEAP_DIRECTS Plan with_rough_faces(Plan last) {
    if (!last.start.meets_faces && build_in_faces()) return first();
    last.effort.allow_for_rough_faces(options_.accuracy);
    return last;
  }

  /// The first pass with fitted events instead, or else with a fitted network, unless that is what there is, or u is
  /// positive.
  std::optional<Plan> without_formula(const Plan& last) {
    if (formulas_ && formulas_->drop_layers()) return first();
    if (!formulas_ || last.start.in_logarithms || last.start.meets_faces) return std::nullopt;
    formulas_.reset();
    return first();
  }

  /// With more of what `last` was short of, for an error that is to fall by the factor `excess`.
  HEAP_DIRECTS std::optional<Plan> after(const Plan& last, Shortage shortage, double excess) {
    // A single product is only chosen where it is exact.
    if (last.start.ansatz.traits().single_product) shortage.points = shortage.capacity = false;
    if (!shortage.points && !shortage.capacity && !shortage.steps) return std::nullopt;
    if (formulas_ && formulas_->is_lean() && shortage.capacity && !shortage.steps) {
      formulas_->enlarge();
      return first();
    }
    Plan plan = last;
    Effort& effort = plan.effort;
    if (shortage.damping && excess > tuning::restless_excess && effort.memory > 0.5 && effort.memory < 1) {
      effort.memory /= 2;
      effort.regularisation *= 10;
      return plan;
    }
    if (shortage.capacity) {
      if (formulas_ && !formulas_->is_lean() && excess > 2) {
        formulas_->enlarge();
        plan.start = from_formula().start;
      }
      if (!formulas_) effort.most_regularisation = std::max(effort.most_regularisation, effort.regularisation);
      effort.regularisation =
          std::max(effort.regularisation / 10, std::min(effort.regularisation, tuning::least_regularisation));
      effort.relaxation /= setting().constraints.empty() ? 1 : 1.5;
    }
    if (shortage.points || shortage.capacity) {
      const double growth = std::clamp(shortage.points ? 1.2 * excess : 0, tuning::least_growth, tuning::most_growth);
      const Index most = tuning::most_rows / std::ssize(Stencils(setting().constraints, setting()).slabs);
      effort.points = std::max(effort.points,
                               padded(std::min(static_cast<Index>(growth * static_cast<double>(effort.points)), most)));
    }
    effort.step_tolerance /= shortage.steps ? std::clamp(2 * excess, 3.0, 30.0) : 1;
    if (plan.start.fit.error > 0 && shortage.capacity) refit(plan);
    return plan;
  }

 private:
  Plan from(Start start) const {
    const Effort effort(options_.accuracy, start.ansatz, setting());
    return {std::move(start), effort};
  }

  Plan from_formula() const {
    auto [start, effort] = (*formulas_)(options_.accuracy);
    return {std::move(start), effort};
  }

  /// Goes on with the fit, on the plan's points and less softly.
  void refit(Plan& plan) const {
    if (!plan.start.ansatz.is_network()) return;
    FitSettings& fit = plan.effort.fit;
    fit = {.iterations = fit.iterations / 3,
           .tolerance = fit.tolerance / 3,
           .regularisation = 1e-6,
           .least_regularisation = fit.least_regularisation / 10,
           .softness = fit.softness / 3,
           .seed = split_key(options_.seed, plan.effort.points)};
    plan.start.fit =
        fit_initial<double, B>(plan.start.ansatz, plan.effort.points, setting(), plan.start.fit.theta, fit);
  }

  static bool is_too_long(const Program& g) {
    return g.size() > tuning::most_formula_values || std::ssize(g.terms) > 2 * tuning::most_matrix_entries;
  }

  HEAP_DIRECTS bool build_in_faces() {
    const auto is_recorded = [](const ConstraintData& c) {
      return !c.is_dirichlet() || !c.field || c.field.is_recorded();
    };
    const std::vector<ConstraintData>& constraints = setting().constraints;
    if (!options_.ansatz.use_formula || options_.ansatz.own || !setting().initial.is_recorded() ||
        is_too_long(setting().initial.program(setting().dim)) || !std::ranges::all_of(constraints, is_recorded) ||
        std::ranges::none_of(constraints, &ConstraintData::is_dirichlet)) {
      return false;
    }
    formulas_.emplace(problem_, options_, Symmetry{}, 0);
    if (!formulas_->choose()) formulas_.reset();
    return formulas_.has_value();
  }

  HEAP_DIRECTS void consider_formula() {
    const bool is_recorded = setting().initial.is_recorded();
    if (is_recorded && is_too_long(setting().initial.program(setting().dim))) return;
    const bool is_positive = setting().timetable.empty() && spans_magnitudes(setting());
    if (const std::optional<Cloud> cloud = is_positive && !setting().own_sampler ? Cloud::of(setting()) : std::nullopt)
      problem_ = problem_.sampled_by(*cloud);
    if (!is_positive) problem_ = focused(with_own_flow(problem_));
    Symmetry symmetry;
    bool is_radial = false;
    if (options_.ansatz.use_symmetry) {
      const Setting* const settings[] = {&setting()};
      const Structure structure(settings);
      symmetry = symmetry_of(structure);
      is_radial = structure.starts_radial();
      if (setting().period > 0)
        product_ = Preparer<B>({&problem_, 1}, options_, fit_initial<double, B>).exact_product(symmetry.axes);
    }
    // A callback is left to a network on the features that its symmetry gives.
    const bool has_features = !symmetry.directions.empty() || symmetry.exchangeable || is_radial ||
                              setting().dim == 1 || !options_.ansatz.use_symmetry;
    if (product_ || (setting().period > 0 && (!is_recorded || !starts_periodic(setting())))) return;
    if (!is_recorded && !is_positive && has_features) return;
    formulas_.emplace(problem_, options_, std::move(symmetry), is_positive ? typical_size(setting()) : 0);
    if (!formulas_->choose()) formulas_.reset();
  }

  Problem problem_;
  const SolveOptions& options_;
  std::optional<Start> product_;
  std::optional<FormulaStarts<B>> formulas_;
};

}  // namespace heap::detail
