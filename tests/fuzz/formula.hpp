#pragma once

#include <heap/pde/function.hpp>

#include <string>
#include <vector>

namespace heap::test {

/// Parses, records and runs a formula in three dimensions, with a name of each kind.
inline double formula_value(const std::string& text, const std::vector<double>& x = {0.5, -2, 3}) {
  static const Definitions names{.constants = {{"k", 1.5}, {"v", {2, -1, 0.25}}, {"A", {{1, 2, 3}, {-4, 0.5, 6}}}},
                                 .define = {{"r", "sqrt(1 + dot(x, x))"}, {"y", "[dot(row, x) for row in A]"}}};
  return Function(text, names)(x);
}

}  // namespace heap::test
