#pragma once

#include <heap/design/formula/frame.hpp>
#include <heap/design/formula/roles.hpp>
#include <heap/design/formula/survey.hpp>

#include <map>
#include <vector>

namespace heap::detail {

/// The values of a program as the ansatz has them, with the numbers of its sums set free. Each
/// parameter is in units such that a change of 1 moves its sum by about that sum's spread.
class FreeNumbers {
 public:
  /// What a parameter does at its node.
  enum Role : int { gain, offset, lower_gain, width, shift, first_pool };

  const Anatomy& g;
  const Roles& roles;
  const Survey& survey;
  const Frame& frame;
  Blueprint& blueprint;
  double horizon;
  Symbol age;                                        // the time for which its kinks have diffused
  int scope;                                         // of its parameters
  Symbol root_of_age = sqrt(age + 1e-14 * horizon);  // just after the start, so that a width is never zero
  std::vector<Symbol> values = std::vector<Symbol>(g.size());

  Symbol parameter(int value, int role, double start = 0, int operand = -1) const {
    return blueprint.parameter({g[value].kind, role, operand < 0 ? -1 : g[operand].kind}, start, scope);
  }

  /// Centred, and of unit spread.
  Symbol standard(int value) const { return standardised(values[value], moments(value)); }

  /// Records all values that are affine in y. The wide forms are one layer, so that a matrix stays one product.
  HEAP_DIRECTS void record_affine(bool dense_forms) {
    std::map<int, Form> forms;
    Index room = tuning::most_matrix_entries;
    for (const bool wide : {true, false}) {
      for (int v = 1; v < g.size(); ++v) {
        const auto form = g.is_form(v) && !roles.is_guarded(v) ? frame.express(*g[v].affine) : std::nullopt;
        if (!form || wide != (dense_forms || 4 * (std::ssize(form->weights) - 1) > frame.size())) continue;
        room -= wide ? frame.size() : std::ssize(form->weights);
        if (room >= 0) forms[v] = learned(*form, spread_of(moments(v)), wide);
      }
    }
    for (int v = 1; v < g.size(); ++v) {
      if (!g[v].affine) continue;
      const auto form = forms.find(v);
      values[v] =
          form != forms.end() ? form->second.unit * form->second.size + form->second.mean : frame.fixed(*g[v].affine);
      if (form == forms.end() && g.is_form(v) && !roles.is_guarded(v) && !frame.is_periodic()) values[v] = rescaled(v);
    }
  }

  Symbol as_written(int v) const {
    return record_again(g.operation(v), g.terms(v), g.program().node(v).number, values);
  }

  /// A linear node that is not affine.
  HEAP_DIRECTS Symbol sum(int v) {
    const std::span<const Term> terms = g.terms(v);
    values[v] = as_written(v);
    if (terms.size() == 1 && !g[v].is_argument) return values[v];  // the sum that it is a term of has its weight
    if (roles.is_guarded(v)) return g[v].sign == Sign::any ? values[v] : guarded_sum(v);
    if (frame.is_tied() || terms.size() == 1) return rescaled(v);
    const double size = spread_of(moments(v)) / std::sqrt(terms.size());
    std::vector<Symbol> inputs;
    Vector start;
    double mean = g.program().node(v).number;
    for (const Term& term : terms) {
      inputs.push_back(standard(term.node));
      start.push_back(term.weight * spread_of(moments(term.node)) / size);
      mean += term.weight * moments(term.node).mean;
    }
    return mean + size * blueprint.unit(inputs, start);
  }

  /// The unit of the parameters that scale these prices. If the prices hardly move, those would otherwise make up most
  /// of the Jacobian, and the damping, which follows its size, would freeze all the others.
  double gain_unit(const Combination& prices) const {
    Moments whole{0, 0};
    for (const auto& [term, weight] : prices.weights) {
      whole.mean += std::abs(weight * moments(term).mean);
      whole.deviation += std::abs(weight) * moments(term).deviation;
    }
    return std::min(tuning::spreads_in_a_gain * spread_of(whole) / whole.mean, 1.0);
  }

  /// The terms of one sign, each times the exponential of a parameter in `unit`s, which keeps that sign.
  HEAP_DIRECTS Symbol positive_part(int v, const Combination& whole, double sign, Role role, double unit = 1) const {
    LinearSum total;
    if (sign * whole.offset > 0) total.add(sign * whole.offset, exp(unit * parameter(v, role)));
    for (const auto& [term, weight] : whole.weights) {
      if (sign * weight > 0) total.add(sign * weight, exp(unit * parameter(v, role, 0, term)) * values[term]);
    }
    return std::move(total).total();
  }

 private:
  /// mean + size · unit
  struct Form {
    Symbol unit;
    double size;
    double mean;
  };

  const Moments& moments(int value) const { return survey[g[value].kind]; }

  Form learned(const Combination& form, double spread, bool wide) const {
    std::vector<Symbol> inputs = wide ? frame.coordinates() : std::vector<Symbol>();
    Vector start(inputs.size());
    const double size = wide ? spread / std::sqrt(frame.size() + 1) : spread;
    for (const auto& [k, weight] : form.weights) {
      if (!wide) inputs.push_back(frame.coordinates()[k]);
      (wide ? start[k] : start.emplace_back()) = weight / size;
    }
    return {blueprint.unit(inputs, start), size, form.offset};
  }

  /// With a gain and an offset.
  Symbol rescaled(int v) const {
    const Moments& own = moments(v);
    return own.mean + (values[v] - own.mean) * parameter(v, gain, 1) + spread_of(own) * parameter(v, offset);
  }

  Symbol guarded_sum(int v) const {
    Combination whole{.offset = g.program().node(v).number};
    for (const Term& term : g.terms(v)) whole.weights[term.node] += term.weight;
    const Symbol total = positive_part(v, whole, 1, gain);
    if (g[v].sign == Sign::positive || !g[v].is_argument) return total;
    // Diffusion lifts a sum of squares off zero, which rounds the tip of a cone.
    return total + age * exp(parameter(v, offset)) * (tuning::first_lift * moments(v).mean / horizon);
  }
};

}  // namespace heap::detail
