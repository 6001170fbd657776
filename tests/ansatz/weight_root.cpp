#include <heap/ansatz/evaluator.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

#include <support/catch.hpp>

#include <vector>

using namespace heap;

TEMPLATE_TEST_CASE("weight_root give the Laplacian that the axes give one by one", "", float, double) {
  using T = TestType;
  const int dim = GENERATE(9, 12, 60);  // with the first, the weights' Gram matrix is singular
  const std::vector<int> widths = GENERATE(std::vector{12}, std::vector{12, 7}, std::vector{12, 7, 5});
  const detail::Ansatz ansatz{.dim = dim, .form = detail::NetworkForm{widths, detail::ScaledMap{0.8}}};
  REQUIRE(detail::weight_root_pays(detail::KernelKind::scaled, dim, widths[0]));
  Tensor<T> theta = detail::to_tensor<T, Cpu>({ansatz.parameters()}, detail::random_parameters(ansatz, dim));
  const View<T> weights = theta.view().slice(0, 0, dim * 12L).split(0, dim, 12);
  weights.pick(1, 3).assign(0);
  weights.pick(1, 5).assign(weights.pick(1, 4));

  const Tensor<T> x = random_normal<T>({dim, 64}, 1);
  Tensor<T> jets;
  detail::Evaluator<T, Cpu>(ansatz, {1, 0})(theta, x, 64, detail::Order::laplacian, jets);
  const double tolerance = std::same_as<T, float> ? 2e-5 : 1e-13;
  CHECK(norm(2 * jets[detail::diffusion_row] - jets[detail::laplacian_row]) <
        tolerance * norm(jets[detail::laplacian_row]));
}
