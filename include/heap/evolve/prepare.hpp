#pragma once

#include <heap/ansatz/product/product_fit.hpp>
#include <heap/design/constraint_scale.hpp>
#include <heap/design/effort.hpp>
#include <heap/design/layer_places.hpp>
#include <heap/design/network_design.hpp>
#include <heap/evolve/assembly/assembler.hpp>
#include <heap/qp/gram/gram.hpp>

#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

/// An ansatz, and its fit to an initial condition.
struct Start {
  Ansatz ansatz;
  FitResult fit;
  bool in_logarithms = false;  // as in `Run`
  bool meets_faces = false;    // the ansatz does, whatever its parameters, so the Dirichlet conditions need no rows
  LayerPlaces layers{};
  std::vector<int> remainder{};  // as in `FormulaAnsatz`
};

/// Whether `float` has the range for the problem's scales, and the digits to tell its points apart. A product spans
/// more than its range, and a user's parameters need less damping than its digits allow.
inline bool suits_float(const Ansatz& ansatz, const Setting& setting) {
  const auto moderate = [](double size) { return size > tuning::least_float_size && size < tuning::most_float_size; };
  bool suits = ansatz.is_network() && moderate(ansatz.scale) && moderate(setting.horizon);
  for (int i = 0; i < setting.dim; ++i) {
    const double farthest = std::max(std::abs(setting.region[i].lower), std::abs(setting.region[i].upper));
    suits =
        suits && moderate(setting.length_scale(i)) && farthest < tuning::most_float_distance * setting.length_scale(i);
  }
  return suits;
}

template <Real T, Backend B>
FitResult fit_initial(const Ansatz& ansatz, Index points, const Setting& setting, std::span<const double> start,
                      const FitSettings& settings) {
  return Fitter<T, B>(ansatz, points)(setting.initial, setting.initial_points<T>(), start, settings);
}

/// Fits an ansatz of log u. A density in many dimensions spans so many orders of magnitude that a few points decide its
/// least squares, and trap a fit that starts far away. Its logarithm shows at every point where the density lies.
template <Backend B>
HEAP_DIRECTS std::vector<double> fit_logarithm(const Ansatz& ansatz, Index points, const Setting& setting,
                                               const std::vector<double>& start, std::uint64_t seed) {
  const auto logarithm = [&](const PointSet& at) {
    std::vector<double> values = setting.initial(at);
    for (double& value : std::span(values).first(at.count)) value = std::log(std::max(value, least_logged));
    return values;
  };
  const FitSettings settings{.least_regularisation = tuning::logarithmic_fit_regularisation,
                             .softness = tuning::logarithmic_fit_softness,
                             .seed = seed};
  return Fitter<double, B>(ansatz, points)(logarithm, setting.initial_points(), start, settings).theta;
}

using InitialFit = decltype(&fit_initial<double, Cpu>);

/// Chooses one ansatz for all `members`, from their probed structure alone, and fits it to the first.
template <Backend B>
class Preparer {
 public:
  Preparer(std::span<const Problem> members, const SolveOptions& options, InitialFit preferred_fit)
      : members_(members), options_(options), preferred_fit_(preferred_fit) {}

  HEAP_DIRECTS Start operator()() const {
    const Setting& setting = setting_of(members_[0]);
    const NetworkDesign design(setting, options_.ansatz.widths);
    if (!options_.ansatz.widths.empty()) validate_widths(options_.ansatz.widths);
    if (options_.ansatz.own) return own(design.plain());
    std::vector<const Setting*> settings;
    for (const Problem& member : members_) settings.push_back(&setting_of(member));
    std::optional<Structure> structure;
    if (options_.ansatz.use_symmetry) structure.emplace(settings);

    if (setting.period > 0) {
      std::vector<int> axes(setting.dim);
      std::iota(axes.begin(), axes.end(), 0);
      if (structure) axes = structure->axes();
      const std::optional<Start> product = as_product(axes);
      return product ? *product : fitted(design.periodic(axes));
    }
    if (!structure) return fitted(design.plain());
    // Features that do not span every function of the right symmetry must earn their place.
    std::optional<Start> best;
    for (const Ansatz& candidate : design.candidates(*structure)) {
      Start start = fitted(candidate);
      if (!best || start.fit.error < best->fit.error) best = std::move(start);
      if (best->fit.error < (setting.walls.empty() ? tuning::good_fit : tuning::good_fit_with_faces)) break;
    }
    return *best;
  }

  /// The single product, if the solution stays one.
  HEAP_DIRECTS std::optional<Start> exact_product(const std::vector<int>& axes) const {
    const ProductFit product = product_fit(setting_of(members_[0]), axes);
    const Start start = single_product(product);
    return start.fit.error <= tuning::exact_product_fit && stays_a_product(product, axes) ? std::optional(start)
                                                                                          : std::nullopt;
  }

 private:
  Start single_product(const ProductFit& product) const {
    const Ansatz single = product.ansatz(1, product.modes());
    return fitted(single, product.parameters(single), false);
  }

  /// The user's ansatz, which has no offset, at the scale that a network would have with it.
  HEAP_DIRECTS Start own(const Ansatz& network) const {
    Ansatz ansatz = recorded_ansatz(options_.ansatz.own, network.dim);
    ansatz.logarithmic = network.logarithmic;
    ansatz.scale = std::hypot(network.offset, scale_with_constraints(network));
    const std::vector<double>& start = options_.ansatz.own.start();
    const PointSet points = sample(setting_of(members_[0]).sampler(0), 0xA2E, 256);
    for (const double value : Evaluator<double, Cpu>(ansatz).values(start, points)) {
      require(std::isfinite(value), "the own ansatz gives ", value, " with its starting parameters");
    }
    const Start direct = fitted(ansatz, start, true);
    if (direct.fit.error < tuning::good_own_fit || std::ranges::min(setting_of(members_[0]).initial(points)) < 0)
      return direct;
    const Setting& setting = setting_of(members_[0]);
    const Start other = fitted(ansatz,
                               fit_logarithm<B>(recorded_ansatz(options_.ansatz.own, ansatz.dim, true),
                                                Effort(options_.accuracy, ansatz, setting).points, setting, start,
                                                split_key(options_.seed, 7)),
                               true);
    return other.fit.error < direct.fit.error ? other : direct;
  }

  double scale_with_constraints(const Ansatz& ansatz) const {
    return std::max(ansatz.scale, forced_change(setting_of(members_[0])) * tuning::scale_over_change);
  }

  HEAP_DIRECTS Start fitted(Ansatz ansatz) const {
    ansatz.scale = scale_with_constraints(ansatz);
    return fitted(ansatz, random_parameters(ansatz, split_key(options_.seed, 1)), true);
  }

  HEAP_DIRECTS Start fitted(const Ansatz& ansatz, const std::vector<double>& theta, bool improve) const {
    Effort effort(options_.accuracy, ansatz, setting_of(members_[0]));
    effort.fit.seed = split_key(options_.seed, 2);
    if (!improve) effort.fit.iterations = 0;
    const InitialFit fit = suits_float(ansatz, setting_of(members_[0])) ? preferred_fit_ : fit_initial<double, B>;
    const Index points = options_.points > 0 ? options_.points : effort.points;
    const WorkAlone alone(too_few_to_share(points));
    return {ansatz, fit(ansatz, points, setting_of(members_[0]), theta, effort.fit)};
  }

  static ProductFit product_fit(const Setting& setting, const std::vector<int>& axes) {
    return {setting.initial, sample(setting.sampler(0), 0xA2C, 256), axes, setting.period};
  }

  /// The separable ansatz, if the initial condition is a product and the network would not do better.
  HEAP_DIRECTS std::optional<Start> as_product(const std::vector<int>& axes) const {
    const ProductFit product = product_fit(setting_of(members_[0]), axes);
    const Start start = single_product(product);
    const bool few_axes = std::ssize(axes) <= tuning::few_periodic_axes;
    if (start.fit.error > (few_axes ? tuning::exact_product_fit : tuning::rough_product_fit)) return std::nullopt;
    if (stays_a_product(product, axes)) return start;
    if (few_axes) return std::nullopt;
    const int modes = std::max(product.modes(), tuning::least_sum_modes);
    const int rank = std::clamp(tuning::sum_parameters / (static_cast<int>(axes.size()) * (2 * modes + 1)),
                                tuning::least_sum_rank, tuning::most_sum_rank);
    const Ansatz rich = product.ansatz(rank, modes);
    return fitted(rich, product.parameters(rich), false);
  }

  /// Whether one product can follow each member's rate of change at the start. A cap, a reaction or an event
  /// breaks the form.
  HEAP_DIRECTS bool stays_a_product(const ProductFit& base, const std::vector<int>& axes) const {
    for (const Problem& member : members_) {
      if (!setting_of(member).timetable.empty()) return false;
      const ProductFit product = product_fit(setting_of(member), axes);
      const Ansatz ansatz = product.ansatz(1, base.modes());
      const Effort effort(Accuracy::standard, ansatz, setting_of(member));
      Assembler<double, B> assembler(ansatz, std::span(&member, 1),
                                     {.points = std::max<Index>(effort.points, tuning::product_test_points)});
      GramSolver<double, B> solver(assembler.qp(), {.regularisation = effort.regularisation});
      Tensor<double, B> state = to_tensor<double, B>({1, 1, ansatz.parameters()}, product.parameters(ansatz));
      assembler.draw(0xA2D, 0.0);
      const SampledQp<double, B>& qp = assembler.assemble(state);
      solver.solve(state.view());
      Tensor<double, B> image(Shape{1, 1, qp.jacobian.points()});
      multiply(qp.jacobian, state, image.view());
      if (norm(image.view().slice(2, 0, qp.slab_size()) - qp.target) > tuning::product_residual * norm(qp.target))
        return false;
    }
    return true;
  }

  std::span<const Problem> members_;
  const SolveOptions& options_;
  InitialFit preferred_fit_;
};

/// Reads `accuracy`, `points`, `ansatz` and `seed` of the options. It fits in `T` where that suits.
template <Real T, Backend B>
Start prepare(std::span<const Problem> members, const SolveOptions& options) {
  return Preparer<B>(members, options, fit_initial<T, B>)();
}

#if defined(HEAP_COMPILED)
extern template Start prepare<double, Cpu>(std::span<const Problem>, const SolveOptions&);
#endif

}  // namespace heap::detail
