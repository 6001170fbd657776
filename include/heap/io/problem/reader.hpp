#pragma once

#include <heap/io/file.hpp>
#include <heap/io/json.hpp>
#include <heap/io/problem/description.hpp>

#include <string>
#include <string_view>
#include <vector>

/// From a problem file's JSON to its description.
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

  template <class Kinds>
  Part operator()(const JsonValue& object, const Kinds& kinds) const {
    std::vector<std::string_view> names;
    for (const auto& kind : kinds) names.push_back(kind.name);
    Part part{static_cast<std::size_t>(object.at("name").choice(names))};
    const auto& kind = kinds[part.kind];
    std::vector<std::string_view> keys{"name"};
    for (const auto* fields : {&kind.required, &kind.optional}) keys.insert(keys.end(), fields->begin(), fields->end());
    object.allow_keys(keys);
    for (std::size_t i = 1; i < keys.size(); ++i) {
      const std::string key(keys[i]);
      if (i <= kind.required.size() || object.has(key)) read_field(key, object.at(key), part);
    }
    return part;
  }

 private:
  static constexpr Index most_terms = 16;

  void read_field(const std::string& key, const JsonValue& value, Part& part) const {
    const auto add_function = [&](const JsonValue& object) {
      part.functions.push_back((*this)(object, function_kinds()));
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
        value.expect(value.json().is_object(), "a number, or an object that names a function");
        [[fallthrough]];
      case FieldType::function:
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

inline Region read_region(const JsonValue& region, Index dim) {
  if (region.json().is_number()) return {region.number(), region.number()};
  const bool per_axis = region.json().is_array() && region.size() > 0 && region[0].json().is_array();
  region.expect(per_axis || region.json().size() == 2, "[lower, upper], or a list with such a pair for each axis");
  if (!per_axis) return read_interval(region);
  require(region.size() == dim, "region has ", region.size(), " intervals, but the problem has ", dim, " dimensions");
  return region.map(read_interval);
}

inline Market read_market(const JsonValue& object) {
  object.allow_keys({"spots", "volatilities", "dividends", "correlation", "rate"});
  const JsonValue spots = object.at("spots");
  spots.expect(spots.size() >= 1 && spots.size() <= max_dimension, "a list of 1 to ", max_dimension, " prices");
  const Index dim = spots.size();
  const auto per_asset = [&](const JsonValue& value) {
    return value.json().is_number() ? std::vector{value.number()} : read_per_axis(value, dim);
  };
  Market market;
  market.spots = read_per_axis(spots, dim);
  market.volatilities = per_asset(object.at("volatilities"));
  market.rate = object.at("rate").number();
  if (object.has("dividends")) market.dividends = per_asset(object.at("dividends"));
  if (!object.has("correlation")) return market;
  const JsonValue correlation = object.at("correlation");
  const bool is_number = correlation.json().is_number();
  correlation.expect(is_number || (correlation.json().is_array() && correlation.size() == dim),
                     "a number, or a list of ", dim, " rows");
  const Matrix rows =
      is_number ? Matrix{} : correlation.map([&](const JsonValue& row) { return read_per_axis(row, dim); });
  market.correlation =
      naming("market", [&] { return is_number ? Correlation(correlation.number()) : Correlation(rows); });
  return market;
}

inline void read_pricing(const JsonValue& file, ProblemDescription& description) {
  Pricing& pricing = description.pricing.emplace(Pricing{read_market(file.at("market")), {}});
  const JsonValue option = file.at("option");
  option.allow_keys({"payoff", "maturity", "exercise", "range"});
  description.initial = PartReader(description.dim())(option.at("payoff"), function_kinds());
  description.domain.horizon = option.at("maturity").number();
  pricing.option.range = option.number_or("range", pricing.option.range);
  if (option.has("exercise") && option.at("exercise").choice({"european", "american"}) == 1) {
    pricing.option.exercise = Exercise::american;
  }
}

inline ProblemDescription read_description(const JsonValue& file) {
  constexpr Index most_constraints = 16;
  file.allow_keys(
      {"equation", "initial", "horizon", "region", "market", "option", "constraints", "family", "solver", "training"});
  ProblemDescription description;
  if (file.has("market") || file.has("option")) {
    for (const char* key : {"equation", "initial", "horizon", "region"}) {
      require(!file.has(key), "the key ", key, " does not go with market and option, which state it in their own way");
    }
    read_pricing(file, description);
  } else {
    description.equation = PartReader(max_dimension)(file.at("equation"), equation_kinds());
    description.initial = PartReader(description.dim())(file.at("initial"), function_kinds());
    description.domain = {file.at("horizon").number(), read_region(file.at("region"), description.dim())};
  }
  if (!file.has("constraints")) return description;
  const JsonValue list = file.at("constraints");
  list.expect(list.size() <= most_constraints, "at most ", most_constraints, " long");
  description.constraints = list.map(
      [read = PartReader(description.dim())](const JsonValue& entry) { return read(entry, constraint_kinds()); });
  return description;
}

}  // namespace heap::detail
