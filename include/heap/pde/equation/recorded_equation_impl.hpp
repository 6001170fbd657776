#pragma once

#include <heap/expr/formula/scope.hpp>
#include <heap/pde/equation/recorded_equation.hpp>

#include <set>
#include <string>
#include <vector>

namespace heap {
namespace detail {

/// Records an equation that is given as text.
class FormulaEquationRecorder {
 public:
  explicit FormulaEquationRecorder(const FormulaEquation& given)
      : given_(given), vocabulary_(given.definitions), data_{.dim = given.dim, .period = given.period} {}

  EquationData operator()() && {
    data_.check_sizes();
    const ParsedFormula rhs = parsed("rhs", given_.rhs);
    const PerAxis scales = per_axis("sigma", given_.sigma, data_.local_sigma, 1);
    data_.diffusion =
        Access::data(given_.lognormal ? lognormal(scales, given_.correlation) : correlated(scales, given_.correlation));
    data_.varying = data_.local_sigma.outputs.empty() ? Varying::no : Varying::rows;
    data_.drift = per_axis("drift", given_.drift, data_.local_drift, 0);
    data_.rhs = record_rhs(data_, [&](const SymbolicState& at) {
      FormulaScope scope(vocabulary_, at.coordinates, at.t);
      scope.bind("u", {at.u});
      scope.bind("du", value_of(at.slopes));
      scope.bind("diffusion", {at.diffusion});
      scope.bind("drift", {at.drift});
      return scope(rhs);
    });
    list_correlations();
    for (const std::string& name : names_) describe(name);
    return std::move(data_);
  }

 private:
  /// The equation's name is its formulas, without their spacing.
  void add_to_name(const std::string& key, const Source& source) {
    data_.name += (data_.name.empty() ? "" : "; ") + key + " =";
    for (const Token& token : Lexer(source)())
      data_.name.append(token.kind == Token::end ? "" : " ").append(source[token.place]);
  }

  ParsedFormula parsed(const std::string& key, const std::string& text) {
    ParsedFormula formula({"equation." + key, text});
    add_to_name(key, formula.source);
    vocabulary_.collect_names(formula.source, names_);
    return formula;
  }

  void list_correlations() {
    const int rows = Access::data(given_.correlation).dim;
    if (rows == 0) data_.coefficients.push_back({"correlation", given_.correlation(0, 1)});
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < i; ++j) {
        data_.coefficients.push_back(
            {"correlation[" + std::to_string(i) + "][" + std::to_string(j) + ']', given_.correlation(i, j)});
      }
    }
  }

  /// A model must know the definitions and the constants that the equation uses.
  void describe(const std::string& name) {
    if (const auto found = vocabulary_.formulas.find(name); found != vocabulary_.formulas.end()) {
      add_to_name(name, found->second.source);
    }
    if (const auto found = vocabulary_.constants.find(name); found != vocabulary_.constants.end()) {
      for_each_number(found->second, [&](const std::string& indices, double number) {
        data_.coefficients.push_back({"constants." + name + indices, number});
      });
    }
  }

  /// The constant part. A formula that varies goes to `local`, and leaves `neutral` for that.
  PerAxis per_axis(const std::string& key, const AxisFormula& field, Program& local, double neutral) {
    if (const auto* numbers = std::get_if<PerAxis>(&field.value)) {
      on_each_axis(*numbers, data_.dim, "equation." + key);
      const std::vector<double>& list = Access::data(*numbers);
      for_each_number(list.size() == 1 ? FormulaConstant(list[0]) : FormulaConstant(list),
                      [&](const std::string& indices, double number) {
                        data_.coefficients.push_back({key + indices, number});
                      });
      return *numbers;
    }
    const ParsedFormula formula = parsed(key, std::get<std::string>(field.value));
    std::vector<double> constants;
    Program program = record_local(data_.dim, [&](const SymbolicPlace& at) {
      std::vector<Symbol> rows = FormulaScope(vocabulary_, at.coordinates, at.t).on_each_axis(formula, at.dim);
      for (const Symbol& row : rows) {
        // The sign of a row of σ matters under a correlation, and only a local factor may have one.
        if (row.is_constant() && (key != "sigma" || row.constant() >= 0)) constants.push_back(row.constant());
      }
      return rows;
    });
    if (std::ssize(constants) == data_.dim) return constants;
    local = std::move(program);
    return neutral;
  }

  const FormulaEquation& given_;
  Vocabulary vocabulary_;
  EquationData data_;
  std::set<std::string> names_;
};

}  // namespace detail

HEAP_API RecordedEquation::RecordedEquation(const FormulaEquation& equation)
    : data_(std::make_shared<const detail::EquationData>(detail::FormulaEquationRecorder(equation)())) {}

}  // namespace heap
