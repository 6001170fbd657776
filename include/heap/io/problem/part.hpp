#pragma once

#include <heap/expr/formula/vocabulary.hpp>
#include <heap/pde/constraints/constraint.hpp>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The pieces of a problem file as plain data.
namespace heap::detail {

struct FaceChoice {
  int axis;
  std::optional<Side> side;  // both, if none
};

/// One object with a name: an equation, a function or a constraint. A function may be a formula instead.
struct Part {
  std::size_t kind = 0;  // its place in the table of its kinds
  std::string key{};     // under which its parent holds it
  std::map<std::string, double> numbers{};
  std::map<std::string, std::vector<double>> lists{};  // with an entry for each axis
  std::vector<Part> functions{};
  std::vector<FormTerm> form{};
  std::vector<Restriction> subdomain{};
  std::vector<FaceChoice> faces{};
  std::optional<Source> formula{};

  double get(const std::string& field, double fallback) const {
    return numbers.contains(field) ? numbers.at(field) : fallback;
  }

  /// A field that is a list, or one number for all `dim` axes.
  std::vector<double> per_axis(const std::string& field, int dim, double fallback) const {
    return lists.contains(field) ? lists.at(field) : std::vector<double>(dim, get(field, fallback));
  }

  const Part* function(std::string_view field) const {
    for (const Part& part : functions) {
      if (part.key == field) return &part;
    }
    return nullptr;
  }
};

/// A field's name tells its type, in whichever part it stands.
enum class FieldType { real, per_axis, level, terms, dim, axis_count, axis, flag, form, subdomain, faces };

inline FieldType type_of_field(std::string_view field) {
  using enum FieldType;
  static const std::map<std::string_view, FieldType> others{
      {"weights", per_axis},  {"linear", per_axis}, {"square", per_axis},  {"mean", per_axis},
      {"variance", per_axis}, {"limit", level},     {"value", level},      {"weight", level},
      {"terms", terms},       {"dim", dim},         {"axes", axis_count},  {"axis", axis},
      {"default_risk", flag}, {"form", form},       {"on", subdomain},     {"when", level},
      {"amount", level},      {"rebate", level},    {"amounts", per_axis}, {"faces", faces}};
  return others.contains(field) ? others.at(field) : real;
}

inline bool may_be_real(FieldType type) { return type <= FieldType::level; }

/// What a function or a constraint takes from the rest of the problem.
struct PartContext {
  int dim;
  double horizon;
  std::shared_ptr<const Vocabulary> vocabulary;
  double kappa = 0;
  std::optional<double> rate{};  // of interest, if the equation has one
};

template <class Make>
struct PartKind {
  std::string_view name;
  std::vector<std::string_view> required;
  std::vector<std::string_view> optional;
  Make* make;
};

}  // namespace heap::detail
