#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/design/formula/blueprint.hpp>

#include <vector>

namespace heap::test {

/// A formula ansatz with every operation, and with layers on the coordinates, on mixed values and on one value alone.
/// It is finite for any parameters.
inline detail::Ansatz sample_formula(int dim, bool logarithmic) {
  detail::Blueprint blueprint(dim, 1, 0);
  std::vector<Symbol> y;
  y.reserve(dim);
  for (int i = 0; i < dim; ++i) y.push_back(0.5 * blueprint.y(i));
  const Symbol form = blueprint.unit(y, {});
  const Symbol pool = blueprint.log_sum_exp({y[0] * blueprint.parameter({}), form, sin(y[1]), 0.3, cos(y[1])});
  std::vector<Symbol> inputs = y;
  inputs.insert(inputs.end(), {pool, cos(blueprint.time())});
  const std::vector<Symbol> outputs = blueprint.network(inputs, 1, {6, 5}, 2);
  const Symbol along = blueprint.network({form, tanh(form), erf(form)}, 1, {7, 5}, 1)[0];
  const Symbol mixed = pow(2 + sin(form), 0.3 * outputs[0]) / (2 + cos(pool)) + sqrt(1 + square(outputs[1] * y[2]));
  const Symbol chosen = select(y[0] < 9, log(3 + y[1] * y[2]), log(-1 - square(y[0]))) + abs(5 + y[0]) * min(y[1], 9) +
                        max(max(y[2] * y[0], -9), y[1] - 20);
  const Symbol u = mixed + chosen + along * exp(-square(blueprint.time())) + pool;
  return {dim, logarithmic, blueprint.finish(u, 1 / sqrt(4 + u * u)).first};
}

/// A random graph of smooth operations on values of order 1.
inline detail::Ansatz random_formula(int dim, std::uint64_t seed) {
  detail::Random random{seed};
  detail::Blueprint blueprint(dim, 1, seed);
  std::vector<Symbol> values{tanh(blueprint.time())};
  for (int i = 0; i < dim; ++i) values.push_back(blueprint.y(i));
  const auto any = [&] { return values[random.below(std::ssize(values))]; };
  Symbol u = 0;
  for (int step = 0; step < 14; ++step) {
    const std::vector<Symbol> some{any(), any(), any(), any()};
    const Symbol choices[] = {sin(some[0]),
                              0.5 * some[0] * some[1],
                              some[0] / (2 + square(some[1])),
                              0.3 * blueprint.log_sum_exp(some),
                              0.3 * blueprint.unit(some, {}),
                              0.3 * blueprint.network(some, 1, {5}, 1)[0]};
    u += values.emplace_back(choices[random.below(std::ssize(choices))]);
  }
  return {dim, seed % 2 == 1, blueprint.finish(u, 0.7).first};
}

}  // namespace heap::test
