#pragma once

#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

namespace heap::test {

inline Problem front(double shift, double horizon = 0.2) { return {Burgers{3}, logistic(shift), {.horizon = horizon}}; }

inline Family fronts() {
  return Family({{"shift", 0.1, 0.3}, {"horizon", 0.15, 0.25}}, [](Parameters p) { return front(p[0], p[1]); });
}

inline TrainOptions brief_training(int steps) {
  return {.steps = steps,
          .form = {.points = 32, .iterations = 2, .width = 16, .blocks = 1, .time_steps = 2},
          .ansatz = {.widths = {8}},
          .batch = 4,
          .learning_rate = 5e-3};
}

}  // namespace heap::test
