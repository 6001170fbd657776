#include <heap/ad/jet.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/reduce.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>

namespace {

using heap::Index;
using heap::Shape;
using heap::Tensor;
namespace hd = heap::detail;

constexpr Index probed_points = 37;
constexpr hd::Metric<double> skewed_metric{0.7, 0.2};

/// An ansatz with random parameters, and its values anywhere.
struct Probed {
  hd::Ansatz ansatz;
  hd::Metric<double> metric =
      std::holds_alternative<hd::ProductForm>(ansatz.form) ? hd::Metric<double>{0.7, 0} : skewed_metric;
  hd::Evaluator<double, heap::Cpu> evaluate{ansatz, metric};
  Tensor<double> theta{Shape{1, 1, ansatz.parameters()}, hd::random_parameters(ansatz, 3)};
  Tensor<double> x = heap::test::sample_points(probed_points, 4).coordinates;

  Tensor<double> values(const Tensor<double>& parameters, const Tensor<double>& points) const {
    Tensor<double> jets;
    evaluate(parameters, points, probed_points, hd::Order::value, jets);
    return jets[hd::value_row].slice(0, 0, probed_points);
  }

  /// The first or second derivative of u along a direction that may differ from point to point.
  Tensor<double> along(const Tensor<double>& direction, int order) const {
    constexpr double h = 1e-4;
    const Tensor<double> ahead = values(theta, x + direction * h);
    const Tensor<double> behind = values(theta, x - direction * h);
    const Tensor<double> centre = values(theta, x);
    if (order == 1) return (ahead - behind) / (2 * h);
    return (ahead + behind - centre * 2) / (h * h);
  }
};

double miss_against(heap::ConstView<double> row, const Tensor<double>& expected) {
  return norm(row.slice(0, 0, probed_points) - expected) / (1 + norm(expected));
}

}  // namespace

TEST_CASE("each ansatz's gradient, diffusion term and Laplacian match finite differences") {
  for (const hd::Ansatz& ansatz : heap::test::sample_ansatze()) {
    CAPTURE(ansatz.describe(), ansatz.logarithmic);
    const Probed probed{ansatz};
    Tensor<double> jets;
    probed.evaluate(probed.theta, probed.x, probed_points, hd::Order::laplacian, jets);
    Tensor<double> laplacian(Shape{probed_points});
    Tensor<double> diffusion(Shape{probed_points});
    for (int i = 0; i < ansatz.dim; ++i) {
      Tensor<double> axis(probed.x.shape());
      axis[i].assign(1);
      CHECK(miss_against(jets[hd::gradient_row + i], probed.along(axis, 1)) < 1e-6);
      laplacian += probed.along(axis, 2);
      Tensor<double> column = axis * probed.metric.own + probed.metric.common;
      if (ansatz.logarithmic) column *= probed.x;
      diffusion += probed.along(column, 2);
    }
    diffusion *= 0.5;
    CHECK(miss_against(jets[hd::laplacian_row], laplacian) < 1e-5);
    CHECK(miss_against(jets[hd::diffusion_row], diffusion) < 1e-5);
  }
}

TEST_CASE("J v and its transpose match finite differences in the parameters") {
  std::vector<hd::Ansatz> all = heap::test::ansatze_of_every_kind();
  for (int seed = 0; seed < 6; ++seed) all.push_back(heap::test::random_formula(heap::test::sample_dim, seed));
  for (const hd::Ansatz& ansatz : all) {
    CAPTURE(ansatz.describe(), ansatz.logarithmic);
    const Probed probed{ansatz};
    hd::Factored<double, heap::Cpu> jacobian(ansatz.blocks(), 1, probed_points);
    Tensor<double> jets;
    probed.evaluate(probed.theta, probed.x, probed_points, hd::Order::factors, jets, &jacobian);
    const auto weighted_change = [&](const Tensor<double>& v) -> Tensor<double> {
      const Tensor<double> ahead = probed.values(probed.theta + v * 1e-6, probed.x);
      const Tensor<double> behind = probed.values(probed.theta - v * 1e-6, probed.x);
      // J leaves out what a clock does.
      return ((ahead - behind) / 2e-6 - jets[hd::clock_row].slice(0, 0, probed_points) * v(0, 0, 0)) *
             jets[hd::weight_row].slice(0, 0, probed_points);
    };

    const Tensor<double> v = heap::random_normal<double>(probed.theta.shape(), 5);
    Tensor<double> image(Shape{1, 1, jacobian.points()});
    hd::multiply(jacobian, v, image.view());
    CHECK(miss_against(image[0][0], weighted_change(v)) < 1e-7);
    CHECK(norm(image[0][0].slice(0, probed_points, jacobian.points() - probed_points)) == 0);

    const Tensor<double> r = heap::random_normal<double>(image.shape(), 6);
    Tensor<double> pulled(v.shape());
    hd::multiply_transposed(jacobian, r, pulled.view());
    for (Index parameter = 0; parameter < v.size(); parameter += 7) {
      Tensor<double> unit(v.shape());
      unit(0, 0, parameter) = 1;
      const Tensor<double> column = weighted_change(unit);
      CHECK(std::abs(pulled(0, 0, parameter) - sum(column * r[0][0].slice(0, 0, probed_points))) < 1e-7);
    }
  }
}

TEST_CASE("the fused network agrees with its plain twin in jets") {
  const Probed probed{heap::test::sample_ansatze()[0]};
  const hd::Ansatz& ansatz = probed.ansatz;
  Tensor<double> sigma(Shape{ansatz.dim, ansatz.dim});
  for (int i = 0; i < ansatz.dim; ++i) sigma(i, i) = probed.metric.own;
  sigma += probed.metric.common;
  const Tensor<double> halves(Shape{ansatz.dim}, {0.5, 0.5, 0.5, 0.5, 0.5});

  const auto map = std::get<hd::ScaledMap>(std::get<hd::NetworkForm>(ansatz.form).map);
  heap::Tape<double> tape;
  auto jet = seed_jet(tape.constant(probed.x), tape.constant(sigma), tape.constant(halves)) * map.factor - map.centre;
  for (const hd::FactorBlock& layer : ansatz.blocks()) {
    const auto weights = probed.theta[0][0]
                             .slice(0, layer.offset, Index{layer.inputs} * layer.deltas)
                             .split(0, layer.inputs, layer.deltas)
                             .transposed();
    jet = matmul(tape.constant(weights.slice(1, 0, layer.inputs - 1)), layer.offset == 0 ? jet : tanh(jet)) +
          tape.constant(weights.slice(1, layer.inputs - 1, 1));
  }
  jet = jet * ansatz.scale + ansatz.offset;

  Tensor<double> fused;
  probed.evaluate(probed.theta, probed.x, probed_points, hd::Order::diffusion, fused);
  CHECK(miss_against(fused[hd::value_row], jet.value.value()[0].slice(0, 0, probed_points)) < 1e-13);
  CHECK(miss_against(fused[hd::diffusion_row], jet.laplacian.value()[0].slice(0, 0, probed_points)) < 1e-13);
}

TEST_CASE("float agrees with double") {
  for (const hd::Ansatz& ansatz : heap::test::sample_ansatze()) {
    const Probed probed{ansatz};
    const auto theta = hd::to_tensor<float, heap::Cpu>(probed.theta.shape(), probed.theta.to_vector());
    const auto x = hd::to_tensor<float, heap::Cpu>(probed.x.shape(), probed.x.to_vector());
    Tensor<float> single;
    Tensor<double> full;
    const hd::Metric<float> metric{0.7F, static_cast<float>(probed.metric.common)};
    hd::Evaluator<float, heap::Cpu>(ansatz, metric)(theta, x, probed_points, hd::Order::laplacian, single);
    probed.evaluate(probed.theta, probed.x, probed_points, hd::Order::laplacian, full);
    const auto widened = hd::to_tensor<double, heap::Cpu>(single.shape(), single.to_vector());
    CHECK(norm(widened - full) < 1e-5 * norm(full));
  }
}

TEST_CASE("the default network has the paper's parameter counts, and bad sizes are named") {
  CHECK(hd::Ansatz{.dim = 5}.parameters() == 1921);
  CHECK(hd::Ansatz{.dim = 20}.parameters() == 2521);
  CHECK_THROWS_WITH((hd::Ansatz{.dim = 2, .form = hd::NetworkForm{.widths = {4, 0}}}.validate()),
                    heap::test::mentions("widths"));
  CHECK_THROWS_WITH((hd::Ansatz{.dim = 2, .form = hd::NetworkForm{.map = hd::ProjectedMap{{{1}, {0}}}}}.validate()),
                    heap::test::mentions("feature matrix"));
  const Probed probed{heap::test::sample_ansatze()[0]};
  CHECK_THROWS_WITH(probed.values(Tensor<double>(Shape{3}), probed.x), heap::test::mentions("theta"));
}
