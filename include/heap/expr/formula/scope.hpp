#pragma once

#include <heap/expr/formula/functions.hpp>
#include <heap/expr/formula/vocabulary.hpp>

#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heap::detail {

/// Evaluates formulas on symbols, with Python's meaning, which records them. Loops unroll, and a condition on constants
/// chooses its branch at once, so the other may read past the end of a vector.
class FormulaScope {
 public:
  FormulaScope(const Vocabulary& vocabulary, const Symbols& x, const Symbol& t) : vocabulary_(vocabulary) {
    bind("x", value_of(x));
    bind("t", {t});
    bind("d", {static_cast<double>(x.size())});
    bind("pi", {std::numbers::pi});
  }

  void bind(const std::string& name, FormulaValue value) { given_[name] = std::move(value); }

  Symbol operator()(const ParsedFormula& formula) { return argument({formula.source}, formula.tree).number(); }

  /// With `i` running through the axes.
  std::vector<Symbol> on_each_axis(const ParsedFormula& formula, int dim) {
    std::vector<Symbol> all;
    repeats_ = dim;
    for (axis_ = 0; *axis_ < dim; ++*axis_) {
      of_axis_.clear();
      all.push_back((*this)(formula));
    }
    axis_.reset();
    repeats_ = 1;
    return all;
  }

 private:
  using Names = std::map<std::string, FormulaValue, std::less<>>;

  /// The text being read, and the variables of the loops around the place, the innermost first.
  struct Frame {
    const Source& source;
    const Frame* outer = nullptr;
    std::string_view variable{};
    FormulaValue value{};
  };

  void spend(const Frame& frame, Stretch place, Index steps) {
    steps_ += steps;
    // The loops around it will come here again, so there is no need to wait for that.
    if (steps_ <= max_formula_steps && steps <= max_formula_steps / repeats_) return;
    frame.source.reject_at(place, "with the loops around it, this takes more than the limit of ", max_formula_steps,
                           " steps");
  }

  Argument argument(const Frame& frame, const Syntax& syntax) {
    spend(frame, syntax.place, 1);
    if (++depth_ > 4 * max_formula_nesting) {
      frame.source.reject_at(syntax.place, "with the formulas that use it, this is nested too deep");
    }
    Argument result{frame.source, syntax.place, evaluate(frame, syntax)};
    --depth_;
    if (const Symbol& number = result.value.number; number.is_constant() && !std::isfinite(number.constant())) {
      frame.source.reject_at(syntax.place, "this is not a finite number");
    }
    return result;
  }

  Symbol number(const Frame& frame, const Syntax& syntax) { return argument(frame, syntax).number(); }

  FormulaValue evaluate(const Frame& frame, const Syntax& syntax) {
    switch (syntax.kind) {
      case Syntax::name:
        return look_up(frame, syntax.place);
      case Syntax::prefix: {
        const std::string_view sign = frame.source[syntax.signs[0]];
        const Symbol operand = number(frame, syntax.parts[0]);
        return {sign == "not" ? select(operand, 0, 1) : sign == "-" ? -operand : operand};
      }
      case Syntax::arithmetic:
        return {arithmetic(frame, syntax)};
      case Syntax::comparison:
        return {comparison(frame, syntax)};
      case Syntax::logic:
        return {logic(frame, syntax)};
      case Syntax::conditional:
        return conditional(frame, syntax);
      case Syntax::index:
      case Syntax::slice:
        return indexed(frame, syntax);
      case Syntax::applied:
        return call(frame, syntax);
      case Syntax::list:
      case Syntax::loop:
      case Syntax::nested_loop:
        return listed(frame, syntax);
      default:
        return {syntax.value};
    }
  }

  FormulaValue look_up(const Frame& frame, Stretch place) {
    const std::string_view name = frame.source[place];
    for (const Frame* loop = &frame; loop != nullptr; loop = loop->outer) {
      if (loop->variable == name) return loop->value;
    }
    if (name == "True" || name == "False") return {name == "True" ? 1.0 : 0.0};
    for (const Names* names : {&given_, &known_, &of_axis_}) {
      const auto found = names->find(name);
      if (found == names->end()) continue;
      read_axis_ |= names == &of_axis_;
      return found->second;
    }
    if (name == "i" && axis_) {
      read_axis_ = true;
      return {static_cast<double>(*axis_)};
    }
    if (const auto constant = vocabulary_.constants.find(name); constant != vocabulary_.constants.end()) {
      return known_[constant->first] = value_of_constant(constant->second);
    }
    const auto defined = vocabulary_.formulas.find(name);
    if (defined == vocabulary_.formulas.end()) reject_name(frame, place);
    if (std::find(open_.begin(), open_.end(), name) != open_.end()) {
      frame.source.reject_at(place, '`', name, "` is defined by way of itself");
    }
    return definition(defined->first, defined->second);
  }

  /// It is recorded once, or once for each axis if it reads `i`.
  FormulaValue definition(const std::string& name, const ParsedFormula& formula) {
    open_.push_back(name);
    const bool outer_read_axis = std::exchange(read_axis_, false);
    const Index outer_repeats = std::exchange(repeats_, 1);
    FormulaValue value = argument({formula.source}, formula.tree).value;
    (read_axis_ ? of_axis_ : known_)[name] = value;
    repeats_ = outer_repeats;
    read_axis_ |= outer_read_axis;
    open_.pop_back();
    return value;
  }

  [[noreturn]] void reject_name(const Frame& frame, Stretch place) const {
    const std::string_view name = frame.source[place];
    std::string names = axis_ ? ", i" : "";
    for (const Frame* loop = &frame; loop->outer != nullptr; loop = loop->outer)
      names.append(", ").append(loop->variable);
    const auto add_keys = [&](const auto& map) {
      for (auto entry = map.begin(); entry != map.end() && names.size() < 300; ++entry) names += ", " + entry->first;
    };
    add_keys(given_);
    add_keys(vocabulary_.constants);
    add_keys(vocabulary_.formulas);
    const bool of_rhs = name == "u" || name == "du" || name == "diffusion" || name == "drift";
    frame.source.reject_at(place, "unknown name `", name, of_rhs ? "`, which only rhs has" : "`",
                           "; the names here are ", names.substr(2), names.size() < 300 ? "" : ", ...");
  }

  Symbol arithmetic(const Frame& frame, const Syntax& syntax) {
    Symbol result = number(frame, syntax.parts[0]);
    for (std::size_t k = 0; k < syntax.signs.size(); ++k) {
      const std::string_view sign = frame.source[syntax.signs[k]];
      const Argument right = argument(frame, syntax.parts[k + 1]);
      const Symbol& b = right.number();
      if ((sign == "/" || sign == "//" || sign == "%") && is_exactly(b, 0)) {
        frame.source.reject_at(right.place, "this divisor is zero");
      }
      if (sign == "//" || sign == "%") {
        constexpr const char* role = "an operand of `//` or `%`";
        const Index a = Argument{frame.source, {syntax.place.begin, syntax.parts[k].place.end}, {result}}.whole(role);
        const Index divisor = right.whole(role);
        const Index rest = (a % divisor + divisor) % divisor;  // with the divisor's sign
        const Index quotient = (a - rest) / divisor;
        result = static_cast<double>(sign == "%" ? rest : quotient);
      } else {
        result = sign == "+"   ? result + b
                 : sign == "-" ? result - b
                 : sign == "*" ? result * b
                 : sign == "/" ? result / b
                               : pow(result, b);
      }
    }
    return result;
  }

  Symbol comparison(const Frame& frame, const Syntax& syntax) {
    Symbol holds = 1;
    Symbol a = number(frame, syntax.parts[0]);
    for (std::size_t k = 0; k < syntax.signs.size() && !is_exactly(holds, 0); ++k) {
      const std::string_view sign = frame.source[syntax.signs[k]];
      const Symbol b = number(frame, syntax.parts[k + 1]);
      if (sign == "==" || sign == "!=") {
        const Symbol equal = (a <= b) * (b <= a);
        holds *= sign == "==" ? equal : 1 - equal;
      } else {
        holds *= sign == "<" ? a < b : sign == "<=" ? a <= b : sign == ">" ? a > b : a >= b;
      }
      a = b;
    }
    return holds;
  }

  /// Like Python's, these give one of their operands.
  Symbol logic(const Frame& frame, const Syntax& syntax) {
    const bool is_and = frame.source[syntax.signs[0]] == "and";
    Symbol result = number(frame, syntax.parts[0]);
    for (std::size_t k = 1; k < syntax.parts.size(); ++k) {
      if (result.is_constant() && (result.constant() != 0) != is_and) break;
      const Symbol next = number(frame, syntax.parts[k]);
      result = is_and ? select(result, next, 0) : select(result, result, next);
    }
    return result;
  }

  FormulaValue conditional(const Frame& frame, const Syntax& syntax) {
    const Symbol condition = number(frame, syntax.parts[1]);
    if (condition.is_constant()) return argument(frame, syntax.parts[condition.constant() != 0 ? 0 : 2]).value;
    const Symbol chosen = number(frame, syntax.parts[0]);
    return {select(condition, chosen, number(frame, syntax.parts[2]))};
  }

  FormulaValue indexed(const Frame& frame, const Syntax& syntax) {
    const Argument whole = argument(frame, syntax.parts[0]);
    const FormulaValue::Entries& entries = whole.entries();
    const Index size = std::ssize(entries);
    if (syntax.kind == Syntax::index) {
      const Index index = argument(frame, syntax.parts[1]).whole("an index");
      if (index >= -size && index < size) return entries[index < 0 ? index + size : index];
      frame.source.reject_at(syntax.parts[1].place, "the index is ", index, ", but `",
                             frame.source[whole.place].substr(0, 40), "` has ", size, size == 1 ? " entry" : " entries",
                             size > 0 ? concat(", from 0 to ", size - 1) : "");
    }
    const auto end = [&](const Syntax& given, Index otherwise) {
      const Index index = given.kind == Syntax::absent ? otherwise : argument(frame, given).whole("an end of a slice");
      return std::clamp<Index>(index < 0 ? index + size : index, 0, size);
    };
    const Index first = end(syntax.parts[1], 0);
    const Index last = std::max(first, end(syntax.parts[2], size));
    spend(frame, syntax.place, last - first);
    return vector_of({entries.begin() + first, entries.begin() + last});
  }

  FormulaValue call(const Frame& frame, const Syntax& syntax) {
    FunctionCall::require_known(frame.source, syntax);
    std::vector<Argument> arguments;
    for (const Syntax& part : syntax.parts) arguments.push_back(argument(frame, part));
    return FunctionCall(frame.source, syntax, std::move(arguments),
                        [&](Index steps) { spend(frame, syntax.place, steps); })();
  }

  FormulaValue listed(const Frame& frame, const Syntax& syntax) {
    FormulaValue::Entries entries;
    if (syntax.kind == Syntax::list) {
      for (const Syntax& part : syntax.parts) entries.push_back(argument(frame, part).value);
      return vector_of(std::move(entries));
    }
    const Argument values = argument(frame, syntax.parts[1]);
    const Index count = std::max<Index>(std::ssize(values.entries()), 1);
    spend(frame, values.place, count);
    repeats_ *= count;
    for (const FormulaValue& value : values.entries()) {
      const Frame inner{frame.source, &frame, frame.source[syntax.signs[0]], value};
      const Syntax& filter = syntax.parts[2];
      if (filter.kind != Syntax::absent && argument(inner, filter).constant("the condition of a loop") == 0) continue;
      const FormulaValue made = argument(inner, syntax.parts[0]).value;
      if (syntax.kind == Syntax::loop) {
        entries.push_back(made);
      } else {
        entries.insert(entries.end(), made.entries->begin(), made.entries->end());
      }
    }
    repeats_ /= count;
    return vector_of(std::move(entries));
  }

  const Vocabulary& vocabulary_;
  Names given_;
  Names known_;    // constants and definitions, once they have been read
  Names of_axis_;  // definitions that read `i`
  std::optional<int> axis_;
  bool read_axis_ = false;
  std::vector<std::string_view> open_;  // the definitions being read
  Index steps_ = 0;
  Index repeats_ = 1;  // the lengths of the loops around the place, multiplied
  int depth_ = 0;
};

}  // namespace heap::detail
