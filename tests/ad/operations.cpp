#include <heap/ad/operations.hpp>
#include <support/gradient_check.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace heap::test {
namespace {

/// One generic lambda serves as the taped function and, on plain numbers, as the expected value.
template <class F>
void check_unary(const F& f, double lowest = -2) {
  const auto inputs = random_inputs({{2, 11}}, lowest, 2);
  const TapedFunction taped = [&](const Vars& v) { return f(v[0]); };
  const Tensor<double> value = evaluate(taped, inputs);
  for (Index i = 0; i < value.size(); ++i) REQUIRE(std::abs(value.data()[i] - f(inputs[0].data()[i])) < 1e-13);
  check_gradient(taped, inputs);
}

template <class F>
void check_binary(const F& f) {
  const std::vector<std::vector<Shape>> pairs = {
      {{2, 11}, {2, 11}}, {{3, 9}, {9}}, {{3, 1}, {1, 10}}, {{}, {2, 3}}, {{2, 1, 3, 2}, {2, 1, 1}}, {{1, 1, 4}, {4}}};
  for (const std::vector<Shape>& shapes : pairs) {
    CAPTURE(shapes[0], shapes[1]);
    check_gradient([&](const Vars& v) { return f(v[0], v[1]); }, random_inputs(shapes, 0.5, 2));
  }
  check_unary([&](const auto& x) { return f(x, 1.25); }, 0.5);
  check_unary([&](const auto& x) { return f(1, x); }, 0.5);
}

TEST_CASE("functions of one Var match finite differences") {
  check_unary([](const auto& x) { return -x; });
  check_unary([](const auto& x) { return heap::exp(x); });
  check_unary([](const auto& x) { return heap::log(x); }, 0.1);
  check_unary([](const auto& x) { return heap::tanh(x); });
  check_unary([](const auto& x) { return heap::sin(x); });
  check_unary([](const auto& x) { return heap::cos(x); });
  check_unary([](const auto& x) { return heap::sqrt(x); }, 0.1);
  check_unary([](const auto& x) { return heap::abs(x); });
  check_unary([](const auto& x) { return heap::square(x); });
  check_unary([](const auto& x) { return heap::clamp(x, -0.5, 1); });
  check_gradient([](const Vars& v) { return relu(v[0]); }, random_inputs({{20}}));
  check_gradient([](const Vars& v) { return clamp(2 * v[0], v[1] - 1, v[2] + 1); }, random_inputs({{4, 9}, {9}, {}}));
}

TEST_CASE("functions of two Vars match finite differences, broadcast or not") {
  check_binary([](const auto& x, const auto& y) { return x + y; });
  check_binary([](const auto& x, const auto& y) { return x - y; });
  check_binary([](const auto& x, const auto& y) { return x * y; });
  check_binary([](const auto& x, const auto& y) { return x / y; });
  check_binary([](const auto& x, const auto& y) { return heap::min(x, y); });
  check_binary([](const auto& x, const auto& y) { return heap::max(x, y); });
  check_unary([](const auto& x) { return x * x + heap::max(x, x); });
}

TEST_CASE("taped sums and means match finite differences") {
  const auto inputs = random_inputs({{2, 3, 10}});
  check_gradient([](const Vars& v) { return sum(v[0]); }, inputs);
  check_gradient([](const Vars& v) { return mean(v[0]); }, inputs);
  for (const int axis : {0, 1, -1}) {
    check_gradient([&](const Vars& v) { return sum(v[0], axis); }, inputs);
    check_gradient([&](const Vars& v) { return mean(v[0], axis); }, inputs);
  }
  const std::vector<Tensor<double>> small = {Tensor<double>({2, 2}, {1, 2, 3, 6})};
  CHECK(evaluate([](const Vars& v) { return mean(v[0]); }, small).item() == 3);
  CHECK(evaluate([](const Vars& v) { return mean(v[0], 0); }, small).to_vector() == std::vector<double>{2, 4});
}

TEST_CASE("taped matrix products match finite differences") {
  const std::vector<std::vector<Shape>> pairs = {{{3, 4}, {4, 17}},   {{2, 3, 4}, {2, 4, 5}}, {{2, 3, 4}, {4, 5}},
                                                 {{3, 4}, {2, 4, 5}}, {{1, 3, 4}, {2, 4, 1}}, {{1, 4}, {1, 4, 2}},
                                                 {{3, 1}, {1, 3}}};
  for (const std::vector<Shape>& shapes : pairs) {
    CAPTURE(shapes[0], shapes[1]);
    const auto inputs = random_inputs(shapes);
    check_gradient([](const Vars& v) { return matmul(v[0], v[1]); }, inputs);
    check_gradient([](const Vars& v) { return matmul(v[1].transposed(), v[0].transposed()); }, inputs);
  }
  check_gradient([](const Vars& v) { return matmul(v[0], v[0]); }, random_inputs({{3, 3}}));
  check_gradient([](const Vars& v) { return matmul(v[0].pick(2, 0), v[0].pick(2, 1)); }, random_inputs({{3, 3, 2}}));
}

TEST_CASE("windows, reshapes and joins match finite differences") {
  const auto inputs = random_inputs({{4, 6}, {4, 2}});
  check_gradient([](const Vars& v) { return v[0].slice(1, 1, 2) * v[0].slice(1, 2, 2) * v[1]; }, inputs);
  check_gradient([](const Vars& v) { return v[0].pick(1, 3) * v[1][2][1]; }, inputs);
  check_gradient([](const Vars& v) { return sin(v[0].split(1, 3, 2).transposed(0, 1)) * v[1]; }, inputs);
  check_gradient([](const Vars& v) { return v[0].reshaped({3, 8}) * v[1].transposed().reshaped({8}); }, inputs);
  check_gradient([](const Vars& v) { return concat({v[0], v[1], v[0]}, 1); }, inputs);
  check_gradient([](const Vars& v) { return concat({v[1].transposed(), v[0].transposed()}, 0); }, inputs);

  const std::vector<Tensor<double>> parts = {Tensor<double>({2, 1}, {1, 4}), Tensor<double>({2, 2}, {2, 3, 5, 6})};
  const auto joined = evaluate([](const Vars& v) { return concat({v[0], v[1]}, -1); }, parts);
  CHECK(joined.to_vector() == std::vector<double>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("custom nodes match finite differences") {
  const auto hypot = [](const Vars& v) {
    const Var<double> a = v[0];
    const Var<double> b = v[1];
    return a.tape().node(
        broadcast(a.shape(), b.shape()), {a, b},
        [&](const View<double>& out) { out.assign(sqrt(square(a.value()) + square(b.value()))); },
        [a, b](const auto& out, const auto& seed) {
          a.accumulate(seed * a.value() / out);
          b.accumulate(seed * b.value() / out);
        });
  };
  check_gradient(hypot, random_inputs({{3, 9}, {3, 1}}));

  const auto two_results = [](const Vars& v) {
    const Var<double> a = v[0];
    Tape<double>& tape = a.tape();
    const View<double> both = tape.scratch({2, a.shape()[0]});
    both[0].assign(sin(a.value()));
    both[1].assign(cos(a.value()));
    if (a.is_constant()) return tape.constant(both[0]) / tape.constant(both[1]);
    const Var<double> s = tape.variable(both[0]);
    const Var<double> c = tape.variable(both[1]);
    tape.on_backward([a, s, c] { a.accumulate(s.gradient() * c.value() - c.gradient() * s.value()); });
    return s / c;
  };
  check_gradient(two_results, random_inputs({{9}}));
}

TEST_CASE("operations on Vars reject wrong shapes") {
  const Tensor<double> data({2, 3});
  Tape<double> tape;
  const Var<double> a = tape.variable(data);
  CHECK_THROWS_WITH(a + a.transposed(), mentions("do not broadcast"));
  CHECK_THROWS_WITH(matmul(a, a), mentions("do not multiply"));
  CHECK_THROWS_WITH(concat({a, a.transposed()}, 0), mentions("do not join"));
  CHECK_THROWS_WITH(a.reshaped({5}), mentions("cannot become"));
  CHECK_THROWS_WITH(sum(a, 2), mentions("axis 2"));
  CHECK_THROWS_WITH(mean(a.slice(0, 0, 0)), mentions("empty"));
}

}  // namespace
}  // namespace heap::test
