#pragma once

#include <heap/expr/formula/parser.hpp>
#include <heap/expr/formula/value.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

namespace heap::detail {

/// A value, and where in a formula it was written.
struct Argument {
  const Source& source;
  Stretch place;
  FormulaValue value;

  const Symbol& number() const {
    if (value.entries == nullptr) return value.number;
    source.reject_at(place, "this is a vector of length ", value.entries->size(),
                     ", where a number is needed; take an entry, as in `x[0]`, or write `sum(... for i in range(d))`");
  }

  const FormulaValue::Entries& entries() const {
    if (value.entries == nullptr) source.reject_at(place, "this is a number, where a vector is needed");
    return *value.entries;
  }

  /// Of a vector of numbers.
  std::vector<Symbol> numbers() const {
    std::vector<Symbol> all;
    for (const FormulaValue& entry : entries()) {
      if (entry.entries)
        source.reject_at(place, "this is a matrix, where a vector is needed; take a row, as in `A[0]`");
      all.push_back(entry.number);
    }
    return all;
  }

  /// `role` needs to know it while the formula is recorded.
  double constant(const char* role) const {
    if (!number().is_constant()) source.reject_at(place, role, " cannot depend on x, t or the solution");
    return number().constant();
  }

  Index whole(const char* role) const {
    const double given = constant(role);
    if (given == std::floor(given) && std::abs(given) < 1e15) return static_cast<Index>(given);
    source.reject_at(place, role, " must be a whole number, got ", given);
  }
};

/// A call of one of the functions that formulas have.
class FunctionCall {
 public:
  /// `spend` is told how many entries are about to be read or made.
  FunctionCall(const Source& source, const Syntax& call, std::vector<Argument> arguments,
               std::function<void(Index)> spend)
      : source_(source),
        call_(call),
        name_(source[call.signs[0]]),
        in_(std::move(arguments)),
        spend_(std::move(spend)) {}

  static void require_known(const Source& source, const Syntax& call) {
    const std::string_view name = source[call.signs[0]];
    if (std::find(names.begin(), names.end(), name) != names.end()) return;
    std::string all;
    for (const std::string_view known : names) all.append(all.empty() ? "" : ", ").append(known);
    source.reject_at(call.signs[0], "unknown function `", name, "`; the functions are ", all);
  }

  FormulaValue operator()() const {
    if (const auto place = std::find(names.begin(), names.end(), name_) - names.begin(); place < elementary) {
      require_count(1, 1);
      return {record(static_cast<Operation>(static_cast<int>(Operation::abs) + place), in_[0].number(), 0, 0)};
    }
    if (name_ == "range") return range();
    if (name_ == "dot") return {dot_of()};
    if (name_ == "min" || name_ == "max") return {extreme(name_ == "min" ? Operation::minimum : Operation::maximum)};
    require_count(1, 1);
    if (name_ == "len") return {static_cast<double>(in_[0].entries().size())};
    const std::vector<Symbol> entries = numbers(0, name_ != "mean");
    Symbol product = 1;
    LinearSum total;
    for (const Symbol& entry : entries) name_ == "prod" ? void(product *= entry) : total.add(1, entry);
    if (name_ == "prod") return {product};
    return {name_ == "sum" ? std::move(total).total() : std::move(total).total() / static_cast<double>(entries.size())};
  }

 private:
  /// The first are in the order of `Operation`.
  static constexpr std::array<std::string_view, 16> names{"abs", "exp", "log",  "sqrt", "sin", "cos", "tanh", "erf",
                                                          "dot", "sum", "prod", "mean", "min", "max", "len",  "range"};
  static constexpr int elementary = 8;

  void require_count(Index least, Index most) const {
    if (std::ssize(in_) >= least && std::ssize(in_) <= most) return;
    source_.reject_at(call_.place, '`', name_, "` takes ", least, least < most ? concat(" to ", most) : "",
                      most == 1 ? " argument" : " arguments", ", got ", in_.size());
  }

  std::vector<Symbol> numbers(std::size_t k, bool may_be_empty) const {
    if (in_[k].entries().empty() && !may_be_empty)
      source_.reject_at(in_[k].place, '`', name_, "` needs an entry, but this is empty");
    spend_(std::ssize(in_[k].entries()));
    return in_[k].numbers();
  }

  FormulaValue range() const {
    require_count(1, 3);
    constexpr const char* role = "an argument of `range`";
    const Index first = in_.size() > 1 ? in_[0].whole(role) : 0;
    const Index end = in_[in_.size() > 1 ? 1 : 0].whole(role);
    const Index step = in_.size() > 2 ? in_[2].whole(role) : 1;
    if (step == 0) source_.reject_at(in_[2].place, "the step of `range` must not be 0");
    const Index count = std::max<Index>(step > 0 ? ceil_div(end - first, step) : ceil_div(first - end, -step), 0);
    spend_(count);
    FormulaValue::Entries entries;
    for (Index k = 0; k < count; ++k) entries.push_back({static_cast<double>(first + k * step)});
    return vector_of(std::move(entries));
  }

  Symbol dot_of() const {
    require_count(2, 2);
    if (in_[0].entries().size() != in_[1].entries().size()) {
      source_.reject_at(call_.place, "`dot` needs vectors of one length, but these have ", in_[0].entries().size(),
                        " and ", in_[1].entries().size(), " entries");
    }
    const std::vector<Symbol> a = numbers(0, true);
    const std::vector<Symbol> b = in_[1].numbers();
    LinearSum total;
    for (std::size_t k = 0; k < a.size(); ++k) total.add_product(Operation::multiply, a[k], b[k]);
    return std::move(total).total();
  }

  Symbol extreme(Operation operation) const {
    if (in_.empty()) require_count(1, 1);
    std::vector<Symbol> entries = in_.size() == 1 ? numbers(0, false) : std::vector<Symbol>{};
    for (std::size_t k = 0; in_.size() > 1 && k < in_.size(); ++k) entries.push_back(in_[k].number());
    Symbol found = entries[0];
    for (std::size_t k = 1; k < entries.size(); ++k) found = record(operation, found, entries[k], 0);
    return found;
  }

  const Source& source_;
  const Syntax& call_;
  std::string_view name_;
  std::vector<Argument> in_;
  std::function<void(Index)> spend_;
};

}  // namespace heap::detail
