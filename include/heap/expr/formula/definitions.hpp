#pragma once

#include <heap/core/matrix.hpp>

#include <initializer_list>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace heap {

/// A number, a vector or a matrix.
struct FormulaConstant {
  std::variant<double, std::vector<double>, Matrix> value;

  // NOLINTBEGIN(google-explicit-constructor): written as its numbers
  FormulaConstant(double number = 0) : value(number) {}
  FormulaConstant(std::vector<double> vector) : value(std::move(vector)) {}
  FormulaConstant(std::initializer_list<double> vector) : value(std::vector<double>(vector)) {}
  FormulaConstant(Matrix matrix) : value(std::move(matrix)) {}
  FormulaConstant(std::initializer_list<std::vector<double>> rows) : value(Matrix(rows)) {}
  // NOLINTEND(google-explicit-constructor)
};

/// The names that formulas may use beside their own, such as `x`.
struct Definitions {
  std::map<std::string, FormulaConstant> constants{};
  std::map<std::string, std::string> define{};  // formulas, which may use each other
};

}  // namespace heap
