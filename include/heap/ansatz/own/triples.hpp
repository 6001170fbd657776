#pragma once

#include <heap/ansatz/own/own_code.hpp>

#include <span>
#include <vector>

namespace heap::detail {

/// The program of an own ansatz from a file with list 2 of the ansatz's fields. That has three integers for each value
/// after the parameters and the coordinates: an operation and two earlier values. The last value is u.
inline Program program_of_triples(std::span<const int> triples, std::span<const double> constants, int parameters,
                                  int dim) {
  enum { constant, add, subtract, multiply, less, less_or_equal, keep_if, keep_unless, reciprocal, first_function };
  constexpr Operation functions[] = {Operation::exp, Operation::log, Operation::tanh,
                                     Operation::sin, Operation::cos, Operation::sqrt};
  require(!triples.empty() && triples.size() % 3 == 0, "an own ansatz's program ends within an instruction");
  Recording recording(own_inputs(parameters, dim), max_own_operands);
  std::vector<Symbol> values(recording.entries().begin(), recording.entries().end());
  for (std::size_t k = 0; k < triples.size(); k += 3) {
    const int operation = triples[k];
    const auto first = static_cast<std::size_t>(triples[k + 1]);
    const auto second = static_cast<std::size_t>(triples[k + 2]);
    require(operation >= 0 && operation < first_function + std::ssize(functions) && second < values.size() &&
                first < (operation == constant ? constants.size() : values.size()),
            "instruction ", k / 3, " of an own ansatz is not valid");
    const Symbol a = operation == constant ? constants[first] : values[first];
    const Symbol b = values[second];
    values.push_back(operation == constant        ? a
                     : operation == add           ? a + b
                     : operation == subtract      ? a - b
                     : operation == multiply      ? a * b
                     : operation == less          ? a < b
                     : operation == less_or_equal ? a <= b
                     : operation == keep_if       ? select(b, a, 0)
                     : operation == keep_unless   ? select(b, 0, a)
                     : operation == reciprocal    ? 1 / a
                                                  : record(functions[operation - first_function], a, 0, 0));
  }
  return recording.finish({values.back()});
}

}  // namespace heap::detail
