#pragma once

#include <heap/design/formula/formula_design.hpp>
#include <heap/design/sign.hpp>
#include <heap/design/structure.hpp>
#include <heap/evolve/prepare.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace heap::detail {

inline Symmetry symmetry_of(const Structure& structure) {
  return {structure.projects() ? structure.directions() : std::vector<Vector>(), structure.axes(),
          structure.is_exchangeable()};
}

/// Makes the starts of formula ansatzes for one problem, and measures what they need beside the formula.
template <Backend B>
class FormulaStarts {
 public:
  /// `typical` is as in `Brief`. It refers to the problem and the options.
  HEAP_DIRECTS FormulaStarts(const Problem& problem, const SolveOptions& options, Symmetry symmetry, double typical)
      : problem_(problem), setting_(setting_of(problem)), options_(options) {
    const NetworkDesign design(setting_, {});
    const double scale = std::max(design.scale(), forced_change(setting_) * tuning::scale_over_change);
    brief_ = {std::move(symmetry),    {}, design.offset(), scale, scale, typical, split_key(options.seed, 1),
              !setting_.walls.empty()};
    // A bound on u may undo at once what a layer does.
    brief_.has_layers = std::ranges::none_of(setting_.constraints, bounds_u) && !setting_.timetable.empty();
    brief_.is_nonnegative = brief_.has_layers && stays_nonnegative(setting_);
    if (!setting_.initial.is_recorded() && typical == 0) pools_ = design.leading_pools();
  }

  /// Chooses the first capacity. False if the formula cannot be made soft.
  HEAP_DIRECTS bool choose() {
    if (!setting_.initial.is_recorded()) {
      brief_.capacity.quadratic = brief_.typical > 0;
      enlarge();
      return true;
    }
    const FormulaAnsatz lean = formula_ansatz(setting_, brief_);
    if (!lean.is_smooth || !starts_exactly(lean)) return false;
    const double change = change_of(lean);
    if (!std::isfinite(change)) return false;
    if (change > 0) brief_.change = std::min(change + forced_change(setting_), brief_.scale);
    const bool may_suffice =
        !lean.has_kinks && setting_.timetable.empty() && (setting_.constraints.empty() || brief_.typical > 0);
    if (lean.has_kinks || !choose_matrices(lean) || !may_suffice || !options_.ansatz.widths.empty()) enlarge();
    return true;
  }

  bool is_lean() const { return brief_.capacity.widths.empty(); }

  /// Leaves all events to fits. False if they already are.
  bool drop_layers() { return std::exchange(brief_.has_layers, false); }

  /// Adds the expansions and the network, or makes them larger.
  void enlarge() {
    Capacity& capacity = brief_.capacity;
    const int width = is_lean() ? tuning::first_width : std::min(capacity.widths[0] * 3 / 2, tuning::most_width);
    capacity.knots = std::min(std::max(tuning::first_knots, capacity.knots * 3 / 2), 4 * tuning::first_knots);
    capacity.widths = options_.ansatz.widths.empty() ? std::vector{width, width} : options_.ansatz.widths;
  }

  /// The start for the present capacity, and the effort that suits it at first.
  HEAP_DIRECTS std::pair<Start, Effort> operator()(Accuracy accuracy) const {
    const bool is_recorded = setting_.initial.is_recorded();
    FormulaAnsatz made =
        is_recorded ? formula_ansatz(setting_, brief_) : callback_ansatz(setting_, brief_, pools_, false);
    Effort effort(accuracy, made.ansatz, setting_);
    const FitResult fit = is_recorded ? FitResult{std::move(made.theta)} : fitted(made, effort);
    effort.suit_formula(accuracy, setting_, made.free_axes);
    const double fineness = std::clamp(brief_.change / brief_.scale / tuning::resolved_change, 1e-3, 1.0);
    effort.step_tolerance *= brief_.meets_faces ? tuning::face_jolt : fineness;
    effort.regularisation = std::max(effort.regularisation * std::pow(fineness, 3), tuning::least_regularisation);
    if (brief_.typical > 0) effort.regularisation = std::min(effort.regularisation, tuning::logarithmic_regularisation);
    if (is_lean()) {
      effort.points = lean_points(made.ansatz, effort.points);
      effort.regularisation = tuning::lean_regularisation;
      effort.step_tolerance *= tuning::lean_step_share;
      effort.memory = 1;
      effort.most_regularisation = 0;
    }
    return {{std::move(made.ansatz), fit, brief_.typical > 0, brief_.meets_faces, std::move(made.layers),
             std::move(made.remainder)},
            effort};
  }

 private:
  static Index lean_points(const Ansatz& ansatz, Index usual) {
    return padded(std::clamp(2 * ansatz.parameters(), usual / 2, 2 * usual));
  }

  /// It does not if a comparison is tied over a whole region, as one of a count is, or if a branch of a condition is
  /// not finite beside its own side.
  HEAP_DIRECTS bool starts_exactly(const FormulaAnsatz& made) const {
    const PointSet points = sample(setting_.sampler(0), 0xF0E5, 1024);
    const Vector g = setting_.initial(points);
    const Vector misses = difference(Evaluator<double, Cpu>(made.ansatz).values(made.theta, points), g);
    return std::isfinite(total(misses)) && largest(misses) <= 1e-5 * std::max(brief_.scale, largest(g));
  }

  /// How far the equation would move u over the horizon, at the rate that it has once the kinks are soft.
  HEAP_DIRECTS double change_of(const FormulaAnsatz& lean) const {
    const Problem bare = without_constraints();
    Assembler<double, B> assembler(lean.ansatz, std::span(&bare, 1), {.points = 256});
    Vector theta = lean.theta;
    theta[0] = setting_.horizon / 2;
    assembler.draw(0xF0E3, 0.5);
    const Tensor<double, B> state = to_tensor<double, B>({1, 1, std::ssize(theta)}, theta);
    const double beside_clock = norm(assembler.assemble(state).target) / 16 * brief_.scale * setting_.horizon;
    const Evaluator<double, Cpu> evaluate(lean.ansatz);
    const PointSet& points = assembler.points_of(0);
    const Vector by_clock = difference(evaluate.values(theta, points), evaluate.values(lean.theta, points));
    return std::hypot(beside_clock, 2 * std::sqrt(inner(by_clock, by_clock)) / 16);
  }

  Problem without_constraints() const {
    Setting bare = setting_;
    bare.constraints.clear();
    return Access::make<Problem>(std::make_shared<const Setting>(std::move(bare)));
  }

  /// Tries the formula's numbers alone, with dense forms, and with a quadratic. True if one of them will do.
  HEAP_DIRECTS bool choose_matrices(const FormulaAnsatz& lean) {
    double least = first_residual(lean);
    for (bool* part : {&brief_.capacity.dense_forms, &brief_.capacity.quadratic}) {
      if (least < tuning::lean_residual || lean.free_axes > tuning::most_dense_axes) break;
      *part = true;
      const FormulaAnsatz larger = formula_ansatz(setting_, brief_);
      const double residual = larger.theta.size() > lean.theta.size() ? first_residual(larger) : least;
      *part = residual < tuning::helpful_residual * least;
      if (*part) least = residual;
    }
    return least < tuning::lean_residual;
  }

  /// What an ansatz misses of the first rate of change, as a share of it, on fresh points. Each solve starts from the
  /// one before, and they go on for as long as that pays.
  HEAP_DIRECTS double first_residual(const FormulaAnsatz& made) const {
    const Problem bare = without_constraints();
    const Index points =
        lean_points(made.ansatz, options_.points > 0 ? options_.points : level_of(options_.accuracy).formula_points);
    Assembler<double, B> assembler(made.ansatz, std::span(&bare, 1), {.points = std::min<Index>(points, 1024)});
    GramSolver<double, B> solver(assembler.qp(), {.regularisation = tuning::lean_regularisation});
    const Tensor<double, B> state = to_tensor<double, B>({1, 1, std::ssize(made.theta)}, made.theta);
    Tensor<double, B> velocity(state.shape());
    Tensor<double, B> image(Shape{1, 1, assembler.qp().jacobian.points()});
    double residual = HUGE_VAL;
    for (int draw = 0;; ++draw) {
      assembler.draw(split_key(0xF0E4, draw), 0.0);
      const SampledQp<double, B>& qp = assembler.assemble(state);
      multiply(qp.jacobian, velocity, image.view());
      const double missed = norm(image - qp.target) / std::max(norm(qp.target), 1e-300);
      if (!(missed < 0.8 * residual) || missed < tuning::lean_residual) return std::min(residual, missed);
      residual = draw > 0 ? missed : HUGE_VAL;
      solver.solve(velocity.view());
      solver.expect(velocity, 1);
    }
  }

  /// To a callback. A positive one is fitted by its logarithm, which shows at every point where it lies.
  HEAP_DIRECTS FitResult fitted(const FormulaAnsatz& made, const Effort& effort) const {
    const Index points = options_.points > 0 ? options_.points : effort.points;
    FitSettings settings = effort.fit;
    settings.seed = split_key(options_.seed, 2);
    if (brief_.typical == 0) return fit_initial<double, B>(made.ansatz, points, setting_, made.theta, settings);
    const Ansatz logarithm = callback_ansatz(setting_, brief_, pools_, true).ansatz;
    const Vector theta = fit_logarithm<B>(logarithm, points, setting_, made.theta, settings.seed);
    settings.iterations = 0;
    return fit_initial<double, B>(made.ansatz, points, setting_, theta, settings);
  }

  const Problem& problem_;
  const Setting& setting_;
  const SolveOptions& options_;
  Brief brief_;
  PooledMap pools_;
};

}  // namespace heap::detail
