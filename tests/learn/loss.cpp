#include <heap/learn/operator/scope.hpp>
#include <heap/learn/training/local_gradient.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

#include <support/catch.hpp>
#include <support/random_factors.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

using namespace heap;
using namespace heap::detail;

TEST_CASE("the loss is its three parts, summed point by point") {
  const bool clip_target = GENERATE(false, true);
  const std::vector<double> stencil{-2, 0, 0.5, 1};
  auto qp = test::random_factored_qp<double>(1, 2, stencil, 1);
  qp.box = 0.1;
  Tensor<double> v = random_normal<double>({1, qp.parameters()}, 2);
  v *= 0.1;
  const Tensor<double> dense = test::multiplied_out(qp.jacobian);
  const Tensor<double> image = matmul(dense[0], v.view().transposed());

  double residual = 0;
  double size = 0;
  double rows = 0;
  std::vector<double> violations(2);
  for (Index p = 0; p < qp.count; ++p) {
    const double f = clip_target ? std::min(qp.target(0, 0, p), qp.bounds(0, 0, p) / -2) : qp.target(0, 0, p);
    residual += square(image(p, 0) - f);
    size += square(f) + square(0.3);
    for (Index c = 0; c < 2; ++c) {
      const double row = stencil[2 * c] * image(p, 0) + stencil[2 * c + 1] * image(qp.slab_size() + p, 0);
      rows += square(row);
      violations[c] += square(std::min(row - qp.bounds(0, c, p), 0.0));
    }
  }
  const double excess = sum(square(max(abs(v) - 0.1, 0))) / sum(square(v));
  const double expected = 2 * residual / size + 5 * excess +
                          ((clip_target ? 2 : 3) * violations[0] + 3 * violations[1]) / (rows + 0.01 * size);

  Tape<double> tape;
  const double loss = operator_loss(qp, tape.constant(v), {2, 3, 5, clip_target}, 0.3).value().item();
  CHECK(std::abs(loss - expected) < 1e-6 * expected);
}

TEST_CASE("the loss is zero, not NaN, where nothing moves") {
  auto qp = test::random_factored_qp<double>(2, 1, {1}, 1);
  qp.box = 1;
  qp.target.view().assign(0);
  qp.bounds.view().assign(0);
  const Tensor<double> still(Shape{2, qp.parameters()});
  Tape<double> tape;
  const Var<double> v = tape.variable(still);
  const Var<double> loss = operator_loss(qp, v, {}, 1e-3);
  tape.backward(loss);
  CHECK(loss.value().item() == 0);
  CHECK(norm(v.gradient()) == 0);
}

TEST_CASE("the gradient of hypernetwork, unroll and loss matches finite differences") {
  const bool paper = GENERATE(false, true);
  const bool constrained = GENERATE(false, true);
  CAPTURE(paper, constrained);
  const auto member = [&](Parameters p) {
    Problem problem{Burgers{.dim = 2, .speed = p[0]}, logistic(0.2), {.horizon = 0.2}};
    if (constrained) problem = problem.subject_to(rate_at_most(-0.1)).subject_to(at_least(derivative(0), 0.05));
    return problem;
  };
  Model model = scope_of({{{"speed", 1, 3}}, member});
  model.options = {.points = 40,
                   .iterations = 3,
                   .columns = paper ? 4 : 1,
                   .preconditioned = !paper,
                   .box = paper ? 0.2 : 0,
                   .width = 6,
                   .blocks = 1,
                   .time_steps = 2};
  model.learned.ansatz = {.dim = 2, .form = NetworkForm{.widths = {5, 4}}};
  model.learned.base = random_parameters(model.learned.ansatz, 1);

  Hypernetwork<double> network(hypernetwork_sizes(model), 2);
  const Tensor<double> noise = random_normal<double>(network.weights().shape(), 3);
  network.weights() += 0.05 * noise;
  States states{{member(std::vector{1.5}), member(std::vector{2.5})}, {0.2, 0.7}, model.learned.base};
  for (const double parameter : model.learned.base) states.thetas.push_back(0.8 * parameter);

  LocalGradient<double, Cpu> local(model, network, states.members, {.clip_target = !paper});
  Tensor<double> gradient(noise.shape());
  local.accumulate(states, 4, 0, gradient.view());
  const Tensor<double> weights = network.weights();
  for (std::uint64_t seed = 10; seed < 14; ++seed) {
    const Tensor<double> direction = random_normal<double>(noise.shape(), seed);
    const auto loss_at = [&](double step) {
      network.weights().assign(weights + step * direction);
      return local.loss(states, 4);
    };
    const double slope = sum(gradient * direction);
    CHECK(std::abs((loss_at(1e-7) - loss_at(-1e-7)) / 2e-7 - slope) < 1e-5 * std::abs(slope));
  }
}
