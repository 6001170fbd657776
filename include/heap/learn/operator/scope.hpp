#pragma once

#include <heap/learn/family.hpp>
#include <heap/learn/operator/stated_numbers.hpp>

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
  require(model.equation == setting.name(), subject, " is for the equation ", model.equation, ", not ", setting.name());
  require(model.dim == setting.dim, subject, " is for dim ", model.dim, ", not ", setting.dim);
  require(model.constraints == setting.constraint_names(), subject, " is for the constraints (",
          listed(model.constraints), "), not (", listed(setting.constraint_names()), ")");
  const auto is_time = [](const Range& range) { return range.name.starts_with("event time "); };
  const Index times = std::ranges::count_if(model.coefficients, is_time);
  require(times == std::ssize(setting.timetable.instants()), subject, " is for events at ", times,
          " times after 0, not ", setting.timetable.instants().size());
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

inline bool has_form(const Model& model, const StatedNumbers& stated) {
  const StatedRanges& known = model.learned.stated;
  return known.form != 0 && stated.form == known.form && stated.values.size() == known.lower.size();
}

/// Each reason why a problem is not of the model's family. Numbers of another form than the family's say nothing.
HEAP_DIRECTS inline std::vector<std::string> range_warnings(const Model& model, const Setting& setting,
                                                            const StatedNumbers& stated) {
  std::vector<std::string> warnings;
  const auto is_outside = [](double value, double lower, double upper, double margin) {
    return std::abs(value - std::clamp(value, lower, upper)) > 1e-9 * std::abs(value) + margin * (upper - lower);
  };
  const std::vector<Coefficient> coefficients = setting.coefficients();
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    const auto& [name, lower, upper] = model.coefficients[i];
    const double value = coefficients[i].value;
    if (!is_outside(value, lower, upper, 0)) continue;
    warnings.push_back(concat(name, " is ", value, ", outside the model's trained range [", lower, ", ", upper, "]"));
  }
  const StatedRanges& known = model.learned.stated;
  for (std::size_t k = 0; has_form(model, stated) && warnings.empty() && k < stated.values.size(); ++k) {
    // These ranges come from a sample of members, which may have missed an extreme.
    if (!is_outside(stated.values[k], known.lower[k], known.upper[k], 0.01)) continue;
    if (known.causes[k] < 0)
      return {"a number of the initial condition, a level or an event is not one that the model was trained on"};
    const auto& [name, lower, upper] = known.parameters[static_cast<std::size_t>(known.causes[k])];
    return {concat(name, " is outside the model's trained range [", lower, ", ", upper, "]")};
  }
  return warnings;
}

/// The coefficients and then the stated numbers, each from −1 to 1 over its range. Those that are not known are 0.
HEAP_DIRECTS inline std::vector<double> scaled_numbers(const Model& model, const Setting& setting,
                                                       const StatedNumbers& stated) {
  std::vector<double> numbers;
  const auto add = [&](double value, double lower, double upper) {
    numbers.push_back(upper > lower ? std::clamp((2 * value - lower - upper) / (upper - lower), -1.1, 1.1) : 0);
  };
  const std::vector<Coefficient> coefficients = setting.coefficients();
  for (std::size_t i = 0; i < coefficients.size(); ++i)
    add(coefficients[i].value, model.coefficients[i].lower, model.coefficients[i].upper);
  const StatedRanges& known = model.learned.stated;
  for (std::size_t k = 0; has_form(model, stated) && k < stated.values.size(); ++k)
    add(stated.values[k], known.lower[k], known.upper[k]);
  numbers.resize(coefficients.size() + known.lower.size());
  return numbers;
}

/// Widens the ranges to hold a member, which differs from the centre in the one parameter `cause` unless that is −1.
inline void include_member(StatedRanges& ranges, const StatedNumbers& centre, const StatedNumbers& member,
                           double cause) {
  if (member.form != ranges.form || member.values.size() != ranges.lower.size()) ranges = {};
  for (std::size_t k = 0; k < ranges.lower.size(); ++k) {
    if (member.values[k] == centre.values[k]) continue;
    const bool is_first = ranges.lower[k] == ranges.upper[k];
    if (cause >= 0) ranges.causes[k] = is_first || ranges.causes[k] == cause ? cause : -1;
    ranges.lower[k] = std::min(ranges.lower[k], member.values[k]);
    ranges.upper[k] = std::max(ranges.upper[k], member.values[k]);
  }
}

/// A model that has only the family's form and the ranges of its numbers, as found at the centre, along each
/// parameter's axis, and at a sample of corners. The stated numbers need not be monotone, so they get more members.
HEAP_DIRECTS inline Model scope_of(const Family& family) {
  const Problem centre = central_member(family);
  Model model;
  model.equation = setting_of(centre).name();
  model.dim = setting_of(centre).dim;
  model.constraints = setting_of(centre).constraint_names();
  for (const auto& [name, value] : setting_of(centre).coefficients())
    model.coefficients.push_back({name, value, value});
  const StatedNumbers stated = StatedNumbers::of(setting_of(centre));
  model.learned.stated = {stated.form, stated.values, stated.values, std::vector(stated.values.size(), -1.0),
                          family.ranges()};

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
    const std::size_t axis = trial / 2;
    include_member(model.learned.stated, stated, StatedNumbers::of(setting_of(member)),
                   axis < count ? static_cast<double>(axis) : -1);
  }
  for (int trial = 0; trial < 32 && count > 0 && model.learned.stated.form != 0; ++trial)
    include_member(model.learned.stated, stated, StatedNumbers::of(setting_of(random_member(family, random))), -1);
  return model;
}

}  // namespace heap::detail
