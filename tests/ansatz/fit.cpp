#include <heap/ansatz/product/product_fit.hpp>
#include <heap/pde/models/initial.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>

namespace {

void cube_points(heap::detail::PointSet& points, std::uint64_t key) {
  const auto unit = heap::random_uniform<double>(points.coordinates.shape(), key);
  points.coordinates = unit * 2 - 1;
}

double error_on_new_points(const heap::detail::Ansatz& ansatz, const std::vector<double>& theta,
                           const heap::Function& g) {
  heap::detail::PointSet points(ansatz.dim, 512);
  cube_points(points, 77);
  const heap::Tensor<double> parameters({ansatz.parameters()}, theta);
  const heap::Tensor<double> exact({points.count}, points.map(g));
  heap::Tensor<double> jets;
  heap::detail::Evaluator<double, heap::Cpu>{ansatz}(parameters, points.coordinates, points.count,
                                                     heap::detail::Order::value, jets);
  return norm(jets[heap::detail::value_row] - exact) / norm(exact);
}

}  // namespace

TEST_CASE("a fit reports the error that new points show") {
  const heap::detail::Ansatz ansatz{.dim = 2, .form = heap::detail::NetworkForm{.widths = {8, 8}}};
  const heap::Function g = [](heap::Point x) { return std::sin(2 * x[0]) * std::exp(x[1] / 2); };
  const auto fit = heap::detail::Fitter<double, heap::Cpu>(ansatz, 256)(heap::detail::Access::data(g), cube_points,
                                                                        random_parameters(ansatz, 1), {});
  const double error = error_on_new_points(ansatz, fit.theta, g);
  CHECK(error < 3e-3);
  CHECK(fit.error < 2 * error);
  CHECK(fit.error > error / 2);
}

TEST_CASE("a product in 100 dimensions is fitted factor by factor") {
  const heap::Function g = [](heap::Point x) {
    return heap::sine_product(-0.3)(x) * (2 + std::cos(2 * std::numbers::pi * x[7]));
  };
  std::vector<int> axes(100);
  std::iota(axes.begin(), axes.end(), 0);
  heap::detail::PointSet points(100, 64);
  cube_points(points, 1);
  const heap::detail::ProductFit product(heap::detail::Access::data(g), points, axes, 2);
  CHECK(product.modes() == 3);
  for (const int rank : {1, 3}) {
    const heap::detail::Ansatz ansatz = product.ansatz(rank, 3);
    CHECK(error_on_new_points(ansatz, product.parameters(ansatz), g) < 1e-12);
  }
}

TEST_CASE("an initial condition that is not finite is refused") {
  const heap::detail::Ansatz ansatz{.dim = 2, .form = heap::detail::NetworkForm{.widths = {4}}};
  heap::detail::Fitter<double, heap::Cpu> fitter(ansatz, 64);
  CHECK_THROWS_WITH(
      fitter(heap::detail::Access::data(heap::Function("log(x[0])")), cube_points, random_parameters(ansatz, 1), {}),
      heap::test::mentions("initial condition is not finite"));
}
