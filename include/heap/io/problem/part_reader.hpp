#pragma once

#include <heap/io/json.hpp>
#include <heap/io/problem/functions.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace heap::detail {

inline Interval read_interval(const JsonValue& value) {
  value.expect(value.json().is_array() && value.size() == 2 && value[0].number() <= value[1].number(),
               "[lower, upper], in that order");
  return {value[0].number(), value[1].number()};
}

inline std::vector<double> read_per_axis(const JsonValue& list, Index dim) {
  list.expect(list.json().is_array() && list.size() == dim, "a list of ", dim, " numbers, one for each axis");
  return list.map([](const JsonValue& entry) { return entry.number(); });
}

/// Reads the objects of a problem that has `dim` dimensions.
class PartReader {
 public:
  explicit PartReader(Index dim) : dim_(dim) {}

  /// The caller reads the key `other`, if there is one.
  template <class Kinds>
  Part operator()(const JsonValue& object, const Kinds& kinds, std::string_view other = "") const {
    std::vector<std::string_view> names;
    for (const auto& kind : kinds) names.push_back(kind.name);
    Part part{static_cast<std::size_t>(object.at("name").choice(names))};
    const auto& kind = kinds[part.kind];
    std::vector<std::string_view> keys{"name"};
    for (const auto* fields : {&kind.required, &kind.optional}) keys.insert(keys.end(), fields->begin(), fields->end());
    const std::size_t own = keys.size();
    if (!other.empty()) keys.push_back(other);
    object.allow_keys(keys);
    for (std::size_t i = 1; i < own; ++i) {
      const std::string key(keys[i]);
      if (i <= kind.required.size() || object.has(key)) read_field(key, object.at(key), part);
    }
    return part;
  }

  /// A formula, or an object that names a function.
  Part function(const JsonValue& value) const {
    if (value.json().is_string()) return {.formula = Source{value.path(), value.text()}};
    value.expect(value.json().is_object(), "a formula in quotes, or an object that names a function");
    return (*this)(value, function_kinds());
  }

 private:
  static constexpr Index most_terms = 16;

  void read_field(const std::string& key, const JsonValue& value, Part& part) const {
    const auto add_function = [&](const JsonValue& object) {
      part.functions.push_back(function(object));
      part.functions.back().key = key;
    };
    const FieldType type = type_of_field(key);
    if (type == FieldType::real || (may_be_real(type) && value.json().is_number())) {
      part.numbers[key] = value.number();
      return;
    }
    switch (type) {
      case FieldType::per_axis:
        part.lists[key] = read_per_axis(value, dim_);
        break;
      case FieldType::level:
        value.expect(value.json().is_object() || value.json().is_string(),
                     "a number, a formula in quotes, or an object that names a function");
        add_function(value);
        break;
      case FieldType::terms:
        for (const JsonValue& term : entries(value, most_terms)) add_function(term);
        break;
      case FieldType::dim:
      case FieldType::axis_count:
        part.numbers[key] = static_cast<double>(value.integer(1, dim_));
        break;
      case FieldType::axis:
        part.numbers[key] = axis(value);
        break;
      case FieldType::flag:
        part.numbers[key] = value.boolean() ? 1 : 0;
        break;
      case FieldType::form:
        for (const JsonValue& term : entries(value, most_terms)) part.form.push_back(form_term(term));
        break;
      case FieldType::subdomain:
        for (const JsonValue& entry : entries(value, dim_)) part.subdomain.push_back(restriction(entry));
        break;
      default:
        for (const JsonValue& entry : entries(value, 2 * dim_)) part.faces.push_back(face(entry));
    }
  }

  static std::vector<JsonValue> entries(const JsonValue& list, Index most) {
    list.expect(list.size() >= 1 && list.size() <= most, "a list of 1 to ", most, " entries");
    return list.map([](const JsonValue& entry) { return entry; });
  }

  int axis(const JsonValue& value) const { return static_cast<int>(value.integer(0, dim_ - 1)); }

  FormTerm form_term(const JsonValue& term) const {
    term.allow_keys({"weight", "axes"});
    const JsonValue axes = term.at("axes");
    axes.expect(axes.size() <= 2, "a list of no, one or two axes");
    return {term.number_or("weight", 1), axes.map([&](const JsonValue& entry) { return axis(entry); })};
  }

  Restriction restriction(const JsonValue& entry) const {
    entry.allow_keys({"axis", "lower", "upper"});
    return {axis(entry.at("axis")), {entry.number_or("lower", -HUGE_VAL), entry.number_or("upper", HUGE_VAL)}};
  }

  FaceChoice face(const JsonValue& entry) const {
    entry.allow_keys({"axis", "side"});
    FaceChoice choice{axis(entry.at("axis")), std::nullopt};
    if (entry.has("side")) choice.side = entry.at("side").choice({"lower", "upper"}) == 0 ? Side::lower : Side::upper;
    return choice;
  }

  Index dim_;
};

}  // namespace heap::detail
