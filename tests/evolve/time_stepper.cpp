#include <heap/evolve/assembly/assembler.hpp>
#include <heap/evolve/stepping/rk4.hpp>
#include <heap/evolve/stepping/trajectory.hpp>
#include <heap/heap.hpp>

#include <support/allocations.hpp>
#include <support/catch.hpp>

TEST_CASE("RK4 is of fourth order") {
  // y' = −4 t y² has y = 1 / (1 + 2t²).
  const auto error = [](int steps) {
    heap::Tensor<double> y({1}, {1.0});
    heap::detail::Rk4<double, heap::Cpu> rk4(y.shape());
    for (int step = 0; step < steps; ++step) {
      rk4.step(y.view(), 1.0 / steps, [&](heap::ConstView<double> state, double share, heap::View<double> out) {
        out.assign(square(state) * (-4 * (step + share) / steps));
      });
    }
    return std::abs(y.item() - 1.0 / 3);
  };
  CHECK(std::abs(std::log2(error(32) / error(64)) - 4) < 0.15);
}

TEST_CASE("a whole solve converges at RK4's order, and adaptive steps follow their tolerance") {
  const heap::Problem problem{heap::Heat{3}, heap::sine_product(1), {0.05}};
  const std::vector<double> x{0.3, -0.6, 0.45};
  const auto error = [&](const heap::SolveOptions& options) {
    return std::abs(solve(problem, options).value(x) / problem.initial()(x) -
                    std::exp(-0.15 * heap::square(std::numbers::pi)));
  };
  CHECK(std::abs(std::log2(error({.time_steps = 4}) / error({.time_steps = 8})) - 4) < 0.2);
  CHECK(error({.accuracy = heap::Accuracy::high}) < error({.accuracy = heap::Accuracy::draft}) / 4);
}

TEST_CASE("the trajectory's interpolation is exact for a cubic") {
  const heap::detail::Trajectory path{{0, 1, 3}, {{0}, {1}, {27}}, {{0}, {3}, {27}}};
  for (const double t : {0.0, 0.4, 1.0, 2.5, 3.0}) CHECK(std::abs(path.at(t)[0] - t * t * t) < 1e-13);
}

TEST_CASE("the assembled rows are those of the stated constraints, and assembly does not allocate") {
  namespace hd = heap::detail;
  const auto level = [](heap::Point x) { return x[0] * x[1]; };
  const auto problem = heap::Problem{heap::ReactionDiffusion{2}, heap::sine_wave(1), {2}}
                           .subject_to(at_least(heap::identity() - 3 * heap::derivative(1), level).on(0, {0.2, 0.4}))
                           .subject_to(heap::theta_floor(0.3, 0.7));
  const hd::Ansatz ansatz{.dim = 2, .form = hd::NetworkForm{.widths = {6, 5}}, .scale = 3};
  hd::Assembler<double, heap::Cpu> assembler(ansatz, std::span(&problem, 1), {.points = 32, .relaxation = 0.1});
  const heap::Tensor<double> theta({1, 1, ansatz.parameters()}, random_parameters(ansatz, 1));
  const auto step = [&] {
    assembler.draw(5, 0.25);
    assembler.assemble(theta);
  };
  step();
  CHECK(heap::test::allocations_in(step) == 0);

  const auto sampler = hd::setting_of(problem).sampler(0.5);
  hd::PointSet points = hd::sample(sampler, hd::split_key(5, 0), 32);
  const hd::Evaluator<double, heap::Cpu> evaluate(ansatz, sampler.metric);
  heap::Tensor<double> jets;
  evaluate(theta, points.coordinates, 32, hd::Order::laplacian, jets);
  const heap::Tensor<double> weight = jets[hd::weight_row];
  const auto& bounds = assembler.qp().bounds;
  CHECK(norm(bounds[0][0] - (jets[hd::value_row] * 0.3 - jets[hd::laplacian_row] * 0.7) * weight) < 1e-12);

  hd::Stencils::move(points, assembler.stencils().anchors[1], sampler, hd::split_key(5, 0));
  CHECK(maximum(abs(points.coordinates[0] - 0.3)) <= 0.1);
  evaluate(theta, points.coordinates, 32, hd::Order::diffusion, jets);
  const heap::Tensor<double> levels({32}, points.map(level));
  const heap::Tensor<double> expected =
      (levels - jets[hd::value_row] + jets[hd::gradient_row + 1] * 3) / 0.2 * weight * assembler.stencils().units[1];
  CHECK(norm(bounds[0][1] - expected) < 1e-3 * norm(expected));
}
