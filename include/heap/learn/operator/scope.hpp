#pragma once

#include <heap/learn/family.hpp>
#include <heap/pde/setting.hpp>

#include <numbers>
#include <string>
#include <vector>

/// Which problems a model is for.
namespace heap::detail {

inline std::string listed(const std::vector<std::string>& names) {
  std::string text = names.empty() ? "none" : names[0];
  for (std::size_t i = 1; i < names.size(); ++i) text += ", " + names[i];
  return text;
}

/// Throws unless the problem has the form that the model has. `subject` is what the message calls the model.
inline void require_same_form(const Model& model, const Setting& setting, const char* subject) {
  setting.require_no_events("a trained operator");
  require(model.equation == setting.name(), subject, " is for the equation ", model.equation, ", not ", setting.name());
  require(model.dim == setting.dim, subject, " is for dim ", model.dim, ", not ", setting.dim);
  require(model.constraints == setting.constraint_names(), subject, " is for the constraints (",
          listed(model.constraints), "), not (", listed(setting.constraint_names()), ")");
  const auto names = [](const auto& coefficients) {
    std::vector<std::string> list;
    for (const auto& coefficient : coefficients) list.push_back(coefficient.name);
    return list;
  };
  const std::vector<std::string> expected = names(model.coefficients);
  const std::vector<std::string> found = names(setting.coefficients());
  require(expected == found, subject, " is for the coefficients (", listed(expected), "), not (", listed(found), ")");
}

/// The ansatz's coordinates decide what the second-order term means, and a period is built into its features.
inline void require_same_space(const Ansatz& ansatz, const Setting& setting, const char* subject) {
  const auto kind = [](bool logarithmic) { return logarithmic ? "a lognormal diffusion" : "a diffusion in x"; };
  require(ansatz.logarithmic == setting.logarithmic, subject, " is for ", kind(ansatz.logarithmic), ", not ",
          kind(setting.logarithmic));
  const double frequency = ansatz.traits().frequency;
  if (frequency == 0) return;
  const double period = 2 * std::numbers::pi / frequency;
  require(std::abs(setting.period - period) < 1e-9 * period, subject, " is for the period ", period, ", not ",
          setting.period);
}

/// One for each coefficient outside the range that the model was trained on.
inline std::vector<std::string> range_warnings(const Model& model, const Setting& setting) {
  std::vector<std::string> warnings;
  const std::vector<Coefficient> coefficients = setting.coefficients();
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    const auto& [name, lower, upper] = model.coefficients[i];
    const double value = coefficients[i].value;
    if (std::abs(value - std::clamp(value, lower, upper)) <= 1e-9 * std::abs(value)) continue;
    warnings.push_back(concat(name, " is ", value, ", outside the model's trained range [", lower, ", ", upper, "]"));
  }
  return warnings;
}

/// A model that has only the family's form and the ranges of its coefficients, as found at the centre, along each
/// parameter's axis, and at a sample of corners.
inline Model scope_of(const Family& family) {
  const Problem centre = central_member(family);
  Model model;
  model.equation = setting_of(centre).name();
  model.dim = setting_of(centre).dim;
  model.constraints = setting_of(centre).constraint_names();
  for (const auto& [name, value] : setting_of(centre).coefficients())
    model.coefficients.push_back({name, value, value});

  const std::size_t count = family.ranges().size();
  Random random;
  for (std::size_t trial = 0; trial < 2 * count + 64; ++trial) {
    std::vector<double> shares(count, 0.5);
    for (std::size_t i = 0; i < count; ++i) {
      if (trial >= 2 * count) shares[i] = static_cast<double>(random.below(2));
      if (trial / 2 == i) shares[i] = static_cast<double>(trial % 2);
    }
    const Problem member = member_at(family, shares);
    require_same_form(model, setting_of(member), "the family's members differ: its centre");
    auto range = model.coefficients.begin();
    for (const Coefficient& coefficient : setting_of(member).coefficients()) {
      range->lower = std::min(range->lower, coefficient.value);
      range->upper = std::max(range->upper, coefficient.value);
      ++range;
    }
  }
  return model;
}

}  // namespace heap::detail
