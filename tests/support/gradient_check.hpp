#pragma once

#include <heap/ad/operations.hpp>
#include <heap/tensor/random.hpp>
#include <support/catch.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace heap::test {

using Vars = std::vector<Var<double>>;
using TapedFunction = std::function<Var<double>(const Vars&)>;

/// Seeded tensors with entries in (lowest, highest).
inline std::vector<Tensor<double>> random_inputs(const std::vector<Shape>& shapes, double lowest = -1,
                                                 double highest = 1) {
  std::vector<Tensor<double>> inputs;
  for (const Shape& shape : shapes) {
    const auto unit = random_uniform<double>(shape, 100 + inputs.size());
    inputs.emplace_back(lowest + (highest - lowest) * unit);
  }
  return inputs;
}

inline Tensor<double> evaluate(const TapedFunction& function, const std::vector<Tensor<double>>& inputs) {
  Tape<double> tape;
  Vars constants;
  for (const Tensor<double>& input : inputs) constants.push_back(tape.constant(input));
  Tensor<double> value = function(constants).value();
  REQUIRE(tape.size() == 0);
  return value;
}

/// Holds the gradient of a random projection of `function` to central differences in every entry of every input: with
/// all inputs as variables, and with each as the only parameter.
inline void check_gradient(const TapedFunction& function, std::vector<Tensor<double>> inputs) {
  const auto seed = random_normal<double>(evaluate(function, inputs).shape(), 7);
  const auto projection = [&] {
    const Tensor<double> value = evaluate(function, inputs);
    return sum(value * seed);
  };
  Tape<double> tape;
  Vars variables;
  for (const Tensor<double>& input : inputs) variables.push_back(tape.variable(input));
  tape.backward(function(variables), seed);

  for (std::size_t which = 0; which < inputs.size(); ++which) {
    Tensor<double> alone(inputs[which].shape());
    Tape<double> other;
    Vars leaves;
    for (const Tensor<double>& input : inputs) leaves.push_back(other.constant(input));
    leaves[which] = other.parameter(inputs[which], alone);
    other.backward(function(leaves), seed);

    for (Index i = 0; i < alone.size(); ++i) {
      constexpr double step = 1e-6;
      double& entry = inputs[which].data()[i];
      const double centre = entry;
      entry = centre + step;
      const double above = projection();
      entry = centre - step;
      const double expected = (above - projection()) / (2 * step);
      entry = centre;
      CAPTURE(which, i, expected);
      REQUIRE(std::abs(variables[which].gradient().data()[i] - expected) < 1e-7 * (1 + std::abs(expected)));
      REQUIRE(std::abs(alone.data()[i] - expected) < 1e-7 * (1 + std::abs(expected)));
    }
  }
}

}  // namespace heap::test
