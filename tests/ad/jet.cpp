#include <heap/ad/jet.hpp>
#include <support/gradient_check.hpp>

#include <functional>
#include <vector>

namespace heap::test {
namespace {

constexpr Index jet_dim = 3;
constexpr Index jet_points = 5;
constexpr Index jet_directions = 2;

/// Of the seeded jet and of the Vars: points, directions, weights, then two layers and a bias.
using JetFunction = std::function<Jet<double>(const Jet<double>&, const Vars&)>;

void check_jet(const JetFunction& function, bool per_point = false) {
  const Shape directions = per_point ? Shape{jet_directions, jet_dim, jet_points} : Shape{jet_directions, jet_dim};
  const Shape weights = per_point ? Shape{jet_directions, jet_points} : Shape{jet_directions};
  const auto inputs = random_inputs({{jet_dim, jet_points}, directions, weights, {4, jet_dim}, {2, 4}, {4, 1}});
  const auto part = [&](Var<double> Jet<double>::*member) -> TapedFunction {
    return [&, member](const Vars& v) { return function(seed_jet(v[0], v[1], v[2]), v).*member; };
  };
  const auto value_along = [&](Index k, double distance) {
    auto moved = inputs;
    moved[0] += distance * inputs[1][k].reshaped({jet_dim, per_point ? jet_points : 1});
    return evaluate(part(&Jet<double>::value), moved);
  };

  const Tensor<double> centre = value_along(0, 0);
  const Tensor<double> tangents = evaluate(part(&Jet<double>::tangents), inputs);
  Tensor<double> miss = evaluate(part(&Jet<double>::laplacian), inputs);
  for (Index k = 0; k < jet_directions; ++k) {
    constexpr double step = 1e-4;
    const Tensor<double> above = value_along(k, step);
    const Tensor<double> below = value_along(k, -step);
    CHECK(maximum(abs(tangents[k] - (above - below) / (2 * step))) < 1e-6);
    miss -= inputs[2][k] * (above - 2 * centre + below) / (step * step);
  }
  CHECK(maximum(abs(miss)) < 1e-6);

  check_gradient(part(&Jet<double>::tangents), inputs);
  check_gradient(part(&Jet<double>::laplacian), inputs);
}

TEST_CASE("the jet of a network, and the tape through it, match finite differences") {
  const JetFunction network = [](const Jet<double>& x, const Vars& v) {
    return tanh(matmul(v[4], tanh(matmul(v[3], x) + v[5])));
  };
  check_jet(network);
  check_jet(network, true);
}

TEST_CASE("each operation on jets matches finite differences") {
  using J = Jet<double>;
  check_jet([](const J& x, const Vars&) { return concat(sin(x * x), cos(square(x))); });
  check_jet([](const J& x, const Vars&) { return log(sum(exp(x))); });
  check_jet([](const J& x, const Vars&) { return sqrt(2 + sin(x)) - x.rows(1, 1) * x; });
  check_jet([](const J& x, const Vars&) { return -x / (3 - sum(sin(x)) / 2); });
  check_jet([](const J& x, const Vars& v) { return v[5] * (v[5] - exp(matmul(v[3], x))) / (v[5] + 3) - 1; });
}

TEST_CASE("a jet gives a Gaussian's gradient and Laplacian") {
  const auto points = random_normal<double>({jet_dim, 9}, 1);
  const Tensor<double> identity({jet_dim, jet_dim}, {1, 0, 0, 0, 1, 0, 0, 0, 1});
  const Tensor<double> ones({jet_dim}, {1, 1, 1});
  Tape<double> tape;
  const auto x = seed_jet(tape.constant(points), tape.constant(identity), tape.constant(ones));
  const auto u = exp(-sum(square(x)) / 2);

  const Tensor<double> radius_squared = sum(square(points), 0);
  const auto gaussian = exp(-radius_squared / 2);
  CHECK(norm(u.value.value() - gaussian) < 1e-14);
  CHECK(norm(u.tangents.value().pick(1, 0) + points * gaussian) < 1e-14);
  CHECK(norm(u.laplacian.value() - (radius_squared - jet_dim) * gaussian) < 1e-14);
}

TEST_CASE("jets reject what does not fit") {
  const Tensor<double> data({3, 3});
  Tape<double> tape;
  const Var<double> a = tape.constant(data);
  CHECK_THROWS_WITH(seed_jet(a[0], a, a[0]), mentions("points"));
  CHECK_THROWS_WITH(seed_jet(a, a.slice(1, 0, 2), a[0]), mentions("directions"));
  CHECK_THROWS_WITH(seed_jet(a, a, a[0].slice(0, 0, 2)), mentions("weights"));
  CHECK_THROWS_WITH(seed_jet(a, a, a[0]) * seed_jet(a, a, a[1]), mentions("one seed_jet"));
  CHECK_THROWS_WITH(sum(seed_jet(a, a, a[0])) + a, mentions("widen"));
}

}  // namespace
}  // namespace heap::test
