#include <heap/tensor/reduce.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>

namespace general_metric_test {

using heap::Shape;
using heap::Tensor;
using heap::test::sample_dim;
namespace hd = heap::detail;

constexpr heap::Index count = 32;

/// The usual samples, and those that only a problem with unlike axes gets.
std::vector<hd::Ansatz> all_ansatze() {
  std::vector<hd::Ansatz> all = heap::test::sample_ansatze();
  const auto add = [&](const hd::FeatureMap& map, bool logarithmic) {
    all.push_back(heap::test::sample_network(map, logarithmic));
  };
  const std::vector<double> origin{0.1, -0.2, 0, 0.3, 0.5};
  const std::vector<double> scales{1, 0.5, 2, 0.7, 1.2};
  const hd::PooledMap pools = heap::test::sample_pools();
  add(hd::ProjectedMap{{{1, 1, 1, 1, 1, 0.4, -1, -1, 0, 0}, {0.1, -0.2}}}, true);  // not orthogonal
  add(hd::PooledMap{pools.rates, pools.mixing, origin, {scales, std::vector(sample_dim, 0.2)}}, true);
  add(hd::PooledMap{.origin = origin, .coordinates = {scales, {0.1, 0.2, -0.3, 0.2, 0.2}}}, true);
  add(hd::RadialMap{0.3, {{1.5}, {0.1}}, origin, {scales, {0.2, -0.3, 0.2, 0.2, 0.2}}}, false);
  add(hd::RadialMap{0.3, {{1.5}, {2}}, origin}, false);
  for (const bool logarithmic : {false, true}) all.push_back(heap::test::sample_formula(sample_dim, logarithmic));
  for (int seed = 0; seed < 12; ++seed) all.push_back(heap::test::random_formula(sample_dim, seed));
  return all;
}

TEST_CASE("each ansatz's second-order term matches finite differences under each form of sigma") {
  const Tensor<double> scales = heap::random_uniform<double>({sample_dim}, 1);
  const Tensor<double> matrix = heap::random_normal<double>({7, sample_dim}, 2);
  const Tensor<double> local = heap::random_normal<double>({3 * sample_dim, count}, 3);
  const Tensor<double> x = heap::test::sample_points(count, 4).coordinates;
  struct Form {
    hd::Metric<double> metric;
    std::function<double(int, int, int)> entry;  // σ_ik at a point
  };
  using enum hd::Varying;
  const std::vector<Form> forms{
      {{0.7, 0.2}, [](int i, int k, int) { return i == k ? 0.9 : 0.2; }},
      {{1, 0, scales.data()}, [&](int i, int k, int) { return i == k ? scales(i) : 0; }},
      {{0, 0, scales.data(), matrix.data(), 7}, [&](int i, int k, int) { return scales(i) * matrix(k, i); }},
      {{0.5, 0, nullptr, nullptr, 0, rows}, [&](int i, int k, int p) { return i == k ? 0.5 * local(i, p) : 0; }},
      {{0, 0, nullptr, matrix.data(), 2, rows}, [&](int i, int k, int p) { return local(i, p) * matrix(k, i); }},
      {{1, 0, nullptr, nullptr, 3, entries}, [&](int i, int k, int p) { return local(k * sample_dim + i, p); }}};

  for (const hd::Ansatz& ansatz : all_ansatze()) {
    const Tensor<double> theta(Shape{ansatz.parameters()}, hd::random_parameters(ansatz, 3));
    const auto jets_at = [&](const Tensor<double>& points, hd::Order order, const hd::Metric<double>& metric) {
      Tensor<double> jets;
      hd::Evaluator<double, heap::Cpu>(ansatz, metric)(theta, points, count, order, jets, nullptr, local.data());
      return jets;
    };
    const Tensor<double> centre = jets_at(x, hd::Order::laplacian, {});
    const auto along = [&](const Tensor<double>& direction, int order) -> Tensor<double> {
      constexpr double h = 2e-5;
      const Tensor<double> ahead = jets_at(x + direction * h, hd::Order::gradient, {});
      const Tensor<double> behind = jets_at(x - direction * h, hd::Order::gradient, {});
      if (order == 1) return (ahead[hd::value_row] - behind[hd::value_row]) / (2 * h);
      Tensor<double> second(Shape{count});  // from the gradients, which the first order checks
      for (int i = 0; i < sample_dim; ++i)
        second += (ahead[hd::gradient_row + i] - behind[hd::gradient_row + i]) * direction[i] / (2 * h);
      return second;
    };
    CAPTURE(ansatz.describe());
    const Tensor<double> slopes = jets_at(x, hd::Order::gradient, {});
    Tensor<double> laplacian(Shape{count});
    for (int i = 0; i < sample_dim; ++i) {
      Tensor<double> axis(x.shape());
      axis[i].assign(1);
      const Tensor<double> slope = along(axis, 1);
      CHECK(norm(slopes[hd::gradient_row + i] - slope) < 1e-6 * (1 + norm(slope)));
      laplacian += along(axis, 2);
    }
    CHECK(norm(centre[hd::laplacian_row] - laplacian) < 1e-6 * norm(laplacian));

    for (const Form& form : forms) {
      CAPTURE(&form - forms.data());
      Tensor<double> expected(Shape{count});
      for (int k = 0; k < form.metric.column_count(sample_dim); ++k) {
        Tensor<double> column = x;
        for (int i = 0; i < sample_dim; ++i) {
          for (int p = 0; p < count; ++p) column(i, p) = form.entry(i, k, p) * (ansatz.logarithmic ? x(i, p) : 1);
        }
        expected += along(column, 2);
      }
      const Tensor<double> jets = jets_at(x, hd::Order::diffusion, form.metric);
      CHECK(norm(jets[hd::diffusion_row] * 2 - expected) < 1e-6 * norm(expected));
    }
  }
}

}  // namespace general_metric_test
