#pragma once

#include <device/scenario.hpp>
#include <device/scenarios/equations.hpp>
#include <heap/ad/operations.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/learn/training/adam.hpp>
#include <heap/learn/training/local_gradient.hpp>

#include <vector>

namespace heap::test {

template <Backend B>
void tape(Notebook& book) {
  const auto x = book.draw<float, B>({2, 5, 7});
  const auto w = book.draw<float, B>({7, 3});
  const auto b = book.draw<float, B>({3});
  Tape<float, B> record;
  const Var<float, B> leaves[] = {record.variable(x), record.variable(w), record.variable(b)};
  const auto hidden = tanh(matmul(leaves[0], leaves[1]) + leaves[2]);
  const auto joined = concat({hidden, relu(leaves[0].slice(2, 1, 2))}, 2);
  const auto loss = mean(square(joined) * sum(joined, 1));
  record.backward(loss);
  book.note("loss", loss.value());
  for (const auto& leaf : leaves) book.note(detail::concat("gradient of ", leaf.shape()), leaf.gradient());
}

/// A small operator with random weights, for two members of a family.
template <Backend B>
struct SmallOperator {
  std::vector<Problem> members;
  Model model;
  std::vector<std::vector<double>> thetas;
  detail::Hypernetwork<float, B> network;

  SmallOperator(Notebook& book, bool preconditioned, Problem (*member)(double) = capped_burgers)
      : members{member(0.1), member(0.3)},
        model(model_for(detail::setting_of(members[0]), preconditioned)),
        thetas{model.learned.base, detail::random_parameters(model.learned.ansatz, 2)},
        network(detail::hypernetwork_sizes(model), 1) {
    network.weights().assign(book.draw<float, B>(network.weights().shape(), 0.03));
  }

  static Model model_for(const detail::Setting& setting, bool preconditioned) {
    Model model;
    for (const auto& [name, value] : setting.coefficients()) model.coefficients.push_back({name, value, value});
    model.options = {.points = 60,
                     .iterations = 3,
                     .columns = 4,
                     .preconditioned = preconditioned,
                     .damping = 0.1,
                     .box = preconditioned ? 0.0 : 1.0,
                     .width = 12,
                     .blocks = 2,
                     .time_steps = 3};
    model.learned.ansatz = scenario_ansatzes(false)[0];
    model.learned.base = detail::random_parameters(model.learned.ansatz, 1);
    return model;
  }
};

/// Three steps: one launch by launch, one captured and one replayed.
template <Backend B>
void learned_solve(Notebook& book) {
  for (const bool preconditioned : {false, true}) {
    const SmallOperator<B> heap(book, preconditioned);
    detail::Rollout<B> rollout(heap.model, heap.network, heap.members, 3, false);
    rollout.start(heap.members, heap.thetas);
    const long before = book.card.waits();
    rollout.run(5);
    book.note("waits", {static_cast<double>(book.card.waits() - before)}, 0);
    for (const detail::Trajectory& path : rollout.trajectories()) {
      book.note("the first slope", path.slopes.front(), agreement<float>);
      book.note("the last state", path.states.back(), agreement<float>);
    }
  }
}

template <Backend B>
void training_step(Notebook& book) {
  for (const bool preconditioned : {false, true}) {
    SmallOperator<B> heap(book, preconditioned);
    detail::LocalGradient<float, B> local(heap.model, heap.network, heap.members, {});
    // A large epsilon, or the step would be the sign of each gradient, which rounding decides near zero.
    detail::Adam<float, B> adam(heap.network.weights().size(), {.epsilon = 0.1, .max_norm = 1});
    detail::States states{heap.members, {0, 0.4}, {}};
    for (const auto& theta : heap.thetas) states.thetas.insert(states.thetas.end(), theta.begin(), theta.end());
    local.accumulate(states, 3, 0.3, adam.gradient());
    book.note("gradient", adam.gradient());

    const long before = book.card.waits();
    local.accumulate(states, 4, 0.3, adam.gradient());
    adam.step(heap.network.weights(), 0.1);
    book.note("waits", {static_cast<double>(book.card.waits() - before)}, 0);
    book.note("weights", heap.network.weights());
    book.note("loss", {local.loss(states, 5)}, agreement<float>);
  }
}

/// The public interface from end to end. Adam's first steps follow the signs of gradients, so the rate is kept tiny.
template <Backend B>
void train_and_solve(Notebook& book) {
  const Family family({{"shift", 0.1, 0.3}}, [](Parameters p) { return capped_burgers(p[0]); });
  TrainOptions options{.steps = 2, .batch = 2, .learning_rate = 1e-6};
  options.form = {.points = 64, .iterations = 2, .damping = 0.1, .width = 8, .blocks = 1, .time_steps = 1};
  options.ansatz.widths = {6};
  const Model model = train<B>(family, options);
  book.note("values", solve<B>(capped_burgers(), model).values(probe_points), agreement<float>);
}

}  // namespace heap::test
