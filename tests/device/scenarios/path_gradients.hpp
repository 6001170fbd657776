#pragma once

#include <device/scenario.hpp>
#include <device/scenarios/constraints.hpp>
#include <device/scenarios/learning.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/learn/through_time/path_gradient.hpp>

#include <vector>

namespace heap::test {

template <Backend B>
void assembly_adjoint(Notebook& book) {
  const BlackScholes market{.dim = 3, .correlation = 0.3, .default_risk = true};
  const auto option = Problem{market, max_call(1), {.horizon = 1, .region = {0.9, 1.1}}};
  for (const Problem& problem : {capped_burgers().subject_to(at_least(derivative(0), 0.1)),
                                 option.subject_to(theta_floor(0.02, 0.1)), formula_problem(0)}) {
    const std::vector<Problem> members(2, problem);
    std::vector<detail::Ansatz> ansatzes = scenario_ansatzes(detail::setting_of(problem).logarithmic);
    if (!detail::setting_of(problem).logarithmic) ansatzes.push_back(recorded_ansatz(skewed_logistic(), 3));
    for (const detail::Ansatz& ansatz : ansatzes) {
      detail::Assembler<float, B> assembler(ansatz, members, {.points = 45});
      detail::AssemblyAdjoint<float, B> adjoint(ansatz, assembler);
      assembler.draw(7, 0.1);
      const auto start = book.draw<float, B>({2, ansatz.parameters()}, 0.6);
      const auto velocity = book.draw<float, B>(start.shape(), 0.6);
      Tape<float, B> tape;
      const Var<float, B> theta = tape.variable(start);
      tape.backward(
          detail::operator_loss(assembler.qp(), tape.variable(velocity), {}, 1e-3, &adjoint.record(theta, 0.05)));
      book.note(detail::concat(detail::setting_of(problem).name(), ", ", ansatz.describe()), theta.gradient());
    }
  }
}

template <Backend B>
void path_gradients(Notebook& book) {
  for (const Gradient scheme : {Gradient::through_time, Gradient::continuous}) {
    SmallOperator<B> heap(book, scheme == Gradient::through_time);
    heap.model.options.time_steps = 1;
    detail::PathGradient<float, B> path(heap.model, heap.network, heap.members, {}, scheme);
    Tensor<float, B> gradient(heap.network.weights().shape());
    const long before = book.card.waits();
    path.accumulate(heap.members, heap.thetas, 3, 0.3, gradient);
    book.note("waits", {static_cast<double>(book.card.waits() - before)}, 0);
    book.note("gradient", gradient);
  }
}

}  // namespace heap::test
