#pragma once

#include <heap/evolve/formula_start.hpp>
#include <heap/learn/guide/dense.hpp>
#include <heap/learn/guide/guide.hpp>
#include <heap/learn/training/train_options.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

/// Which families get a guide, and of what form.
namespace heap::detail {

/// The other options are those of a hypernetwork that steers a fitted network.
inline bool allows_guide(const TrainOptions& options) {
  return options.ansatz.use_formula && !options.ansatz.own && !options.random_start &&
         options.gradient == Gradient::local && options.form.kind == OperatorKind::heap &&
         options.form.preconditioned && options.form.box == 0;
}

inline bool can_be_guided(const Setting& setting) {
  return !setting.own_sampler && setting.walls.empty() &&
         std::ranges::all_of(setting.constraints, &ConstraintData::is_followed) &&
         setting.initial.program(setting.dim).size() <= tuning::most_formula_values &&
         Periods(setting).count() <= Guide::most_periods && (setting.period == 0 || starts_periodic(setting));
}

/// With a symmetry or a period, a small network on its features is as accurate, and needs no teacher. But it cannot
/// follow events, and a short unroll does not find the edge of a bound in more than one direction.
inline bool needs_guide(const Setting& setting, const Structure& structure) {
  const Index directions = structure.projects() ? std::ssize(structure.directions()) : setting.dim;
  if (!setting.timetable.empty()) return true;
  if (directions <= 1 || structure.is_radial()) return false;
  return !setting.constraints.empty() ||
         (setting.period == 0 && !(structure.projects() && directions == 2) && !structure.is_exchangeable());
}

/// The places of the numbers that vary, each once. None if some range of the family moves no number that a model knows,
/// as one that a lambda's equation has captured.
HEAP_DIRECTS inline std::optional<std::vector<int>> varying_numbers(const Family& family, const Model& model) {
  const auto numbers_of = [&](const Problem& member) {
    return scaled_numbers(model, setting_of(member), StatedNumbers::of(setting_of(member)));
  };
  const Vector centre = numbers_of(central_member(family));
  for (std::size_t i = 0; i < family.ranges().size(); ++i) {
    Vector shares(family.ranges().size(), 0.5);
    shares[i] = 0.9;
    const bool is_fixed = family.ranges()[i].lower == family.ranges()[i].upper;
    if (!is_fixed && numbers_of(member_at(family, shares)) == centre) return std::nullopt;
  }
  Random random{0x6D1E};
  std::vector<Vector> members(16);
  for (Vector& numbers : members) numbers = numbers_of(random_member(family, random));
  std::vector<int> places;
  for (int k = 0; k < std::ssize(centre); ++k) {
    const auto is_like = [&](int known) {
      const auto apart = [&](const Vector& own) { return std::abs(std::abs(own[k]) - std::abs(own[known])) > 1e-9; };
      return std::ranges::none_of(members, apart);
    };
    const bool varies = std::ranges::any_of(members, [&](const Vector& own) { return own[k] != centre[k]; });
    if (varies && std::ranges::none_of(places, is_like)) places.push_back(k);
  }
  return places;
}

/// The shares of the ranges at which the ansatz is built. The centre itself may have a number that is 0, or two that
/// are equal, and its formula would then lose a term.
inline Vector anchor_of(const Family& family) {
  Random random{0x6D21};
  Vector shares(family.ranges().size());
  for (double& share : shares) {
    const double offset = random.uniform(-0.03, 0.03);
    share = 0.5 + offset + std::copysign(0.03, offset);
  }
  return shares;
}

/// The formula's own numbers if they can follow the member, and otherwise those with a small network.
HEAP_DIRECTS inline std::optional<Start> guided_start(const Problem& member, const Structure& structure,
                                                      const TrainOptions& options) {
  const Symmetry symmetry = options.ansatz.use_symmetry ? symmetry_of(structure) : Symmetry{};
  SolveOptions settings{.ansatz = options.ansatz, .seed = options.seed};
  for (;; settings.ansatz.widths = {8, 8}) {
    FormulaStarts<Cpu> starts(member, settings, symmetry, 0);
    if (!starts.choose()) return std::nullopt;
    if (starts.is_lean() || !settings.ansatz.widths.empty()) return starts(Accuracy::draft).first;
  }
}

/// Finds the formula's numbers that g depends on, and their slopes by the stated numbers at the anchor.
HEAP_DIRECTS inline void linearise_start(const Family& family, const std::vector<int>& remainder, Model& model) {
  Learned& learned = model.learned;
  const Index size = learned.ansatz.parameters();
  const Index linear = 1 + std::ssize(learned.guide->reads);
  const Problem anchor = member_at(family, anchor_of(family));
  const PointSet points = sample(setting_of(anchor).sampler(0), 0x6D1F, padded(std::max<Index>(1024, 3 * size)));
  Factored<double, Cpu> jacobian(learned.ansatz.blocks(), 1, points.count);
  Tensor<double> jets;
  Evaluator<double, Cpu>(learned.ansatz)(View<const double>(learned.base.data(), {size}), points.coordinates,
                                         points.count, Order::factors, jets, &jacobian);
  Tensor<double> all(Shape{size, points.count});
  for (Index k = 0; k < size; ++k) expand_column(jacobian, k, all[k]);
  for (const int place : remainder) all[place].assign(0);
  std::vector<int>& free = learned.guide->free;
  const double whole = norm(all);
  for (int k = 1; k < size; ++k) {
    if (norm(all[k]) > 1e-4 * whole) free.push_back(k);  // the widths of kinks, for one, do nothing yet
  }
  Tensor<double> columns(Shape{std::ssize(free), points.count});
  for (Index k = 0; k < std::ssize(free); ++k) columns[k].assign(all[free[k]]);

  // A row for each member: the anchor, and a step to either side along each range.
  const Index count = 1 + 2 * std::ssize(family.ranges());
  Tensor<double> features(Shape{count, linear});
  Tensor<double> changes(Shape{count, points.count});
  for (Index m = 0; m < count; ++m) {
    Vector shares = anchor_of(family);
    if (m > 0) shares[(m - 1) / 2] += m % 2 == 0 ? 0.01 : -0.01;
    const Problem member = member_at(family, shares);
    const Setting& setting = setting_of(member);
    const Vector own = guide_features(model, setting, StatedNumbers::of(setting));
    std::copy_n(own.begin(), linear, features[m].data());
    changes[m].upload(setting.initial(points));
    changes[m].assign((changes[m] - jets[value_row]) * jets[weight_row]);
  }
  const Tensor<double> metric = damped_inverse(matmul(columns, columns.view().transposed()), 1e-10);
  const Tensor<double> pulls = matmul(changes, columns.view().transposed());
  learned.start_slopes = least_squares(features, matmul(pulls, metric), 1e-12).to_vector();
}

inline std::vector<Guide::Held> held_numbers(const LayerPlaces& places, const Timetable& timetable) {
  using Role = Guide::Held::Role;
  std::vector<Guide::Held> held;
  for (const int place : places.since) held.push_back({place, 0, Role::since});
  for (const LayerPlaces::Layer& layer : places.layers) {
    for (const int place : layer.is_on) held.push_back({place, timetable.number_of(*layer.event), Role::is_on});
    for (const int place : layer.date) held.push_back({place, timetable.number_of(*layer.event), Role::date});
  }
  return held;
}

/// The fewer the numbers, the more of their powers and products it can afford.
inline Guide guide_reading(std::vector<int> reads) {
  constexpr int most_multiplied = 16;
  const auto count = static_cast<int>(reads.size());
  Guide guide{std::move(reads), std::max(6 / std::max(count, 1), 2)};
  for (int i = 0; i < count && count <= most_multiplied; ++i) {
    for (int j = 0; j < i; ++j) guide.pairs.insert(guide.pairs.end(), {i, j});
  }
  return guide;
}

/// Gives a model that has only its scope an ansatz and an untrained guide, if that suits the family.
HEAP_DIRECTS inline bool design_guide(const Family& family, const TrainOptions& options, Model& model) {
  constexpr Index most_parameters = 3000;  // the metric is dense
  constexpr std::size_t most_read = 512;
  if (!allows_guide(options) || model.learned.stated.form == 0) return false;
  const Problem anchor = member_at(family, anchor_of(family));
  const Setting& setting = setting_of(anchor);
  if (!can_be_guided(setting)) return false;
  Random random{options.seed};
  const Problem other = random_member(family, random);
  const Setting* const settings[] = {&setting, &setting_of(other)};
  const Structure structure(settings);
  if (!needs_guide(setting, structure)) return false;
  std::optional<std::vector<int>> reads = varying_numbers(family, model);
  std::optional<Start> start =
      reads && reads->size() <= most_read ? guided_start(anchor, structure, options) : std::nullopt;
  if (!start || start->ansatz.parameters() > most_parameters) return false;

  Learned& learned = model.learned;
  learned.guide = guide_reading(*std::move(reads));
  learned.guide->periods = Periods(setting).count();
  learned.guide->held = held_numbers(start->layers, setting.timetable);
  learned.ansatz = std::move(start->ansatz);
  learned.base = std::move(start->fit.theta);
  linearise_start(family, start->remainder, model);
  learned.weights.assign(learned.guide->weight_shape(learned.ansatz.parameters()).size(), 0);
  if (model.options.points == 0) model.options.points = 128;
  if (model.options.time_steps == 0) model.options.time_steps = 1;
  return true;
}

}  // namespace heap::detail
