#pragma once

#include <heap/design/formula/event_layers.hpp>
#include <heap/design/formula/faces.hpp>
#include <heap/design/formula/formula_design.hpp>
#include <heap/design/formula/remainder.hpp>

#include <utility>
#include <vector>

namespace heap::detail {

/// u = the formula with free numbers and soft kinks, plus a remainder; or, if u is positive, times its exponential.
class FormulaDesign {
 public:
  HEAP_DIRECTS FormulaDesign(const Setting& setting, const Brief& brief)
      : setting_(setting),
        brief_(brief),
        blueprint_(setting.dim, setting.horizon, brief.seed),
        frame_(setting, brief.symmetry, blueprint_),
        formula_(setting.initial.program(setting.dim), {}, setting, frame_, blueprint_,
                 {blueprint_.time(), 0, brief.typical > 0, !brief.capacity.widths.empty()}),
        events_(setting, brief, frame_, blueprint_) {}

  HEAP_DIRECTS FormulaAnsatz operator()() {
    formula_.record_early(brief_.capacity.dense_forms);
    const Index own_units = std::ssize(blueprint_.units());
    Symbol rest = expansions();
    if (brief_.capacity.quadratic) rest += free_quadratic(blueprint_, frame_);
    const std::vector<Symbol> outputs = brief_.capacity.widths.empty() ? std::vector<Symbol>(1) : network();
    rest += outputs[0];
    const std::vector<Symbol> remainder(blueprint_.units().begin() + own_units, blueprint_.units().end());

    const Symbol g = formula_.record_late(std::span(outputs).subspan(1, formula_.modulations()));
    const Symbol level = blueprint_.parameter({Blueprint::head, 0, 0});
    const Symbol gain = blueprint_.parameter({Blueprint::head, 1, 0}, 1);
    const Symbol core = brief_.typical > 0
                            ? g * exp(level + rest)
                            : g + (gain - 1) * (g - brief_.offset) + brief_.scale * level + brief_.change * rest;
    const Symbol u = events_(core, std::span(outputs).last(events_.outputs()));
    auto [form, theta] = brief_.meets_faces ? between_faces(u) : blueprint_.finish(u, row_weight(u, brief_));
    return {{setting_.dim, setting_.logarithmic, std::move(form), 0, brief_.scale},
            std::move(theta),
            frame_.free_axes(),
            roles_.kinks() > 0,
            roles_.is_smooth(),
            events_.places(),
            blueprint_.places_of(remainder)};
  }

 private:
  int output() const { return g_.program().outputs[0]; }

  /// The residual is unbounded where two faces meet, and matters least there, as paths end so soon.
  std::pair<FormulaForm, Vector> between_faces(const Symbol& inner) {
    const DirichletLayers layers(setting_, blueprint_, numbers_.survey.diffusivity());
    const Symbol u = layers(inner);
    return blueprint_.finish(u, row_weight(u, brief_) * (abs(layers.interior()) + 1e-3));
  }

  /// Along each form that stands under a curve, in the initial condition or in the equation.
  Symbol expansions() {
    if (frame_.is_periodic()) return 0;
    Expansions all(setting_.dim);
    for (int v = 1; v < g_.size(); ++v) {
      if (g_.is_form(v) && g_[v].is_curved) all.add(*g_[v].affine, numbers_.standard(v), g_[v].kind);
    }
    const auto add_fixed = [&](const Combination& form, int kind) {
      all.add(form, standardised(frame_.fixed(form), frame_.moments(form)), frame_.is_tied() ? -1 : -kind);
    };
    const Program& rhs = Access::data(setting_.equation)->rhs;
    if (rhs.size() <= tuning::most_formula_values) {
      const Anatomy f(rhs, rhs_x, setting_.dim, setting_.logarithmic, false);
      for (int v = rhs_x; v < f.size(); ++v) {
        if (f.is_form(v) && f[v].is_curved) add_fixed(*f[v].affine, v);
      }
    }
    for (int k = 0; k < frame_.size() && frame_.size() <= tuning::most_expanded_axes; ++k)
      add_fixed(frame_.axis(k), rhs.size() + k);
    // The tails of log u are what confines it, and may be steeper than a parabola.
    return all.record(blueprint_, brief_.capacity.knots, brief_.typical > 0 ? 4 : 2);
  }

  /// The formula's few scalar intermediates: its value, the sums that something is applied to, and its last terms.
  void add_intermediates() {
    const auto is_fit = [&](int v) {
      return !roles_.is_late(v) && g_.is_unique(v) && !g_.is_number(v) && !(brief_.typical > 0 && roles_.is_guarded(v));
    };
    std::vector<int> sums;
    for (int v = 1; v < output(); ++v) {
      if (g_.operation(v) == Operation::linear && g_[v].is_argument && !g_[v].affine) sums.push_back(v);
    }
    std::vector<int> terms;
    for (const auto& [term, weight] : g_.difference(output(), -1).weights) terms.push_back(term);
    if (terms.size() == 1) terms.clear();
    for (const std::vector<int>& list : {{output()}, sums, terms}) {
      for (const int v : list) {
        if (list.size() <= tuning::most_intermediates && is_fit(v)) formula_.features.push_back(numbers_.standard(v));
      }
    }
  }

  /// Its first output adds to u, the next modulate the sites, and the last serve the events.
  std::vector<Symbol> network() {
    add_intermediates();
    events_.add_features(formula_.features);
    return network_on(blueprint_, frame_, formula_.features, brief_.capacity.widths,
                      1 + formula_.modulations() + events_.outputs());
  }

  const Setting& setting_;
  const Brief& brief_;
  Blueprint blueprint_;
  Frame frame_;
  SoftFormula formula_;
  EventLayers events_;
  const FreeNumbers& numbers_ = formula_.numbers();
  const Anatomy& g_ = numbers_.g;
  const Roles& roles_ = numbers_.roles;
};

HEAP_API FormulaAnsatz formula_ansatz(const Setting& setting, const Brief& brief) {
  return FormulaDesign(setting, brief)();
}

/// The features of a `PooledMap`, with a slope and an offset to learn for each pool and axis.
HEAP_DIRECTS inline std::vector<Symbol> learning_pools(Blueprint& blueprint, const Frame& frame, const PooledMap& map) {
  std::vector<Symbol> pools;
  for (const double rate : map.rates) {
    std::vector<Symbol> levels;
    for (int i = 0; i < frame.size(); ++i) {
      const Symbol moved = blueprint.unit(std::vector{frame.coordinates()[i]}, {});
      levels.push_back(blueprint.y(i) - map.origin[i] + spread_of(frame.moments(Combination::of(i))) * moved);
    }
    LinearSum mean;
    for (Symbol& level : levels) {
      mean.add(1.0 / frame.size(), level);
      level *= rate;
    }
    pools.push_back(rate == 0 ? std::move(mean).total()
                              : (blueprint.log_sum_exp(levels) - std::log(frame.size())) * (1 / rate));
  }
  std::vector<Symbol> features;
  for (int k = 0; k < map.mixing.features(); ++k) {
    LinearSum feature;
    for (std::size_t j = 0; j < pools.size(); ++j) feature.add(map.mixing.matrix[k * pools.size() + j], pools[j]);
    features.push_back(std::move(feature).total() - map.mixing.centre[k]);
  }
  return features;
}

HEAP_API FormulaAnsatz callback_ansatz(const Setting& setting, const Brief& brief, const PooledMap& pools,
                                       bool as_logarithm) {
  Blueprint blueprint(setting.dim, setting.horizon, brief.seed);
  const Frame frame(setting, {}, blueprint);
  Symbol rest = network_on(blueprint, frame, learning_pools(blueprint, frame, pools), brief.capacity.widths, 1)[0];
  // The logarithm of a density falls by about 1 along each axis.
  if (brief.capacity.quadratic) rest += frame.size() * free_quadratic(blueprint, frame);
  const Symbol exponent = brief.typical > 0 ? std::log(brief.typical) + rest : 0;
  const Symbol u = brief.typical > 0 ? exp(exponent) : brief.offset + brief.scale * rest;
  auto [form, theta] = as_logarithm ? blueprint.finish(exponent, weight_at_depth(exponent, brief))
                                    : blueprint.finish(u, row_weight(u, brief));
  return {{setting.dim, setting.logarithmic, std::move(form), 0, brief.scale}, std::move(theta), frame.free_axes()};
}

}  // namespace heap::detail
