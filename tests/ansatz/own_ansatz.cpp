#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/ansatz/own/triples.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>

#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/reduce.hpp>

namespace own_ansatz_test {

namespace hd = heap::detail;
using heap::test::sample_dim;

/// Every operation, and a branch that is not finite where it is left out.
const auto medley = [](const auto& theta, const auto& x) {
  auto u = heap::exp(theta[0] * x[0] - x[1]) / (1 + heap::square(x[2]));
  u += heap::log(x[3] + theta[1]) * heap::tanh(theta[2] * x[4]) - heap::sin(x[0] * x[1]) * heap::cos(theta[0] * x[2]);
  u *= heap::sqrt(theta[1] + x[4]) + heap::abs(x[0] - 1) * heap::clamp(x[1] * theta[2], 0.6, 1.0);
  using std::pow;
  u += pow(x[0] - theta[2], 3) * pow(x[1], -0.7);
  return heap::select(x[3] > 1, heap::sqrt(x[3] - 1) * (x[3] - 1) * (x[3] - 1), -theta[0] * x[3] * x[3]) + u;
};

TEST_CASE("an own ansatz's derivatives match differences of the function on plain numbers") {
  const std::vector<double> theta{0.7, 0.4, 0.9};
  const std::vector<double> direction{0.3, -0.8, 0.5};
  const hd::PointSet points = heap::test::sample_points(32, 3);
  const hd::Metric<double> metric{0.6, 0.1};
  for (const bool logarithmic : {false, true}) {
    hd::Ansatz ansatz = recorded_ansatz(heap::OwnAnsatz(medley, theta), sample_dim);
    ansatz.logarithmic = logarithmic;
    ansatz.scale = 2;
    heap::Tensor<double> jets;
    hd::Factored<double, heap::Cpu> jacobian(ansatz.blocks(), 1, points.count);
    const heap::Tensor<double> parameters({3}, theta);
    hd::Evaluator<double, heap::Cpu>(ansatz, metric)(parameters, points.coordinates, points.count, hd::Order::laplacian,
                                                     jets, &jacobian);
    const heap::Tensor<double> velocity({1, 1, 3}, direction);
    heap::Tensor<double> image(heap::Shape{1, 1, points.pitch()});
    multiply(jacobian, velocity, image.view());

    std::vector<double> x(sample_dim);
    for (heap::Index p = 0; p < points.count; ++p) {
      points.get(p, x);
      constexpr double h = 1e-4;
      const auto along = [&](const auto& move, double step) {
        std::vector<double> moved = x;
        for (int i = 0; i < sample_dim; ++i) moved[i] += step * move(i);
        return medley(theta, moved);
      };
      const auto curvature = [&](const auto& move) {
        return (along(move, h) - 2 * medley(theta, x) + along(move, -h)) / (h * h);
      };
      double laplacian = 0;
      double diffusion = 0;
      for (int k = 0; k < sample_dim; ++k) {
        const auto axis = [&](int i) { return i == k ? 1 : 0; };
        CHECK(std::abs(jets(hd::gradient_row + k, p) - (along(axis, h) - along(axis, -h)) / (2 * h)) < 1e-6);
        laplacian += curvature(axis);
        diffusion += curvature([&](int i) { return (0.1 + 0.6 * axis(i)) * (logarithmic ? x[i] : 1); }) / 2;
      }
      const auto at = [&](double step) {
        return medley(std::vector{0.7 + 0.3 * step, 0.4 - 0.8 * step, 0.9 + 0.5 * step}, x);
      };
      CHECK(std::abs(jets(int{hd::value_row}, p) - medley(theta, x)) < 1e-13);
      CHECK(std::abs(jets(int{hd::laplacian_row}, p) - laplacian) < 1e-5);
      CHECK(std::abs(jets(int{hd::diffusion_row}, p) - diffusion) < 1e-5);
      CHECK(std::abs(image(0, 0, p) * ansatz.scale - (at(h) - at(-h)) / (2 * h)) < 1e-6);
    }
  }
}

TEST_CASE("a faulty own ansatz is refused") {
  CHECK_THROWS_WITH(recorded_ansatz(heap::OwnAnsatz(medley, {1, 1}), sample_dim),
                    "theta[2] is read, but theta has 2 entries");
  CHECK_THROWS_WITH(recorded_ansatz(heap::OwnAnsatz(medley, {1, 1, 1}), 4), "x[4] is read, but x has 4 entries");
  CHECK_THROWS_AS(heap::OwnAnsatz(medley, {}), heap::InputError);
  CHECK_THROWS_AS(heap::OwnAnsatz(medley, {1, 1, std::nan("")}), heap::InputError);
  const auto endless = [](const auto& theta, const auto& x) {
    auto u = theta[0] * x[0];
    for (int k = 0; k < 1 << 20; ++k) u = sin(u);
    return u;
  };
  CHECK_THROWS_WITH(recorded_ansatz(heap::OwnAnsatz(endless, {1}), 1), heap::test::mentions("at most 262144 operands"));
}

TEST_CASE("a damaged own ansatz of the older form is refused") {
  const std::vector<int> sound{0, 0, 0, 3, 2, 1, 9, 3, 3, 1, 4, 0};  // exp(2.5 x) + θ
  const std::vector<double> constants{2.5};
  CHECK(hd::program_of_triples(sound, constants, 1, 1).nodes.size() == 3);
  for (std::size_t entry = 0; entry < sound.size(); ++entry) {
    for (const int wrong : {-1, 1000}) {
      std::vector<int> damaged = sound;
      damaged[entry] = wrong;
      CHECK_THROWS_AS(hd::program_of_triples(damaged, constants, 1, 1), heap::InputError);
    }
  }
}

}  // namespace own_ansatz_test
