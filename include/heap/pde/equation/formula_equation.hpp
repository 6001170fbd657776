#pragma once

#include <heap/pde/equation/diffusion.hpp>
#include <heap/pde/function.hpp>

#include <string>
#include <variant>
#include <vector>

namespace heap {

/// One number for all axes, one for each, or a formula of x, t and the axis `i`.
struct AxisFormula {
  std::variant<PerAxis, std::string> value;

  // NOLINTBEGIN(google-explicit-constructor): written as the number, the list or the text
  AxisFormula(double number = 0) : value(PerAxis(number)) {}
  AxisFormula(std::initializer_list<double> numbers) : value(PerAxis(numbers)) {}
  AxisFormula(std::vector<double> numbers) : value(PerAxis(std::move(numbers))) {}
  template <detail::FormulaText Text>
  AxisFormula(const Text& formula) : value(std::string(formula)) {}
  // NOLINTEND(google-explicit-constructor)
};

/// ∂t u = rhs, as text:
///
///     heap::FormulaEquation{.dim = 10, .sigma = 0.5, .drift = "1 - x[i]", .rhs = "diffusion + drift - dot(du, du)"}
struct FormulaEquation {
  int dim = 0;
  AxisFormula sigma = std::vector<double>{};  // the factor on row i of a square root of the correlation
  Correlation correlation = 0;
  AxisFormula drift = 0;
  bool lognormal = false;  // sigma and drift are relative to x[i]
  std::string rhs{};
  double period = 0;  // of the solution in every coordinate; 0 for none
  Definitions definitions{};
};

}  // namespace heap
