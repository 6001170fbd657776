#include <heap/learn/operator/hypernetwork.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace heap::test {
namespace {

using ResNet = detail::Hypernetwork<double>;
constexpr detail::HypernetworkSizes resnet_sizes{.inputs = 3, .outputs = 4, .width = 9, .blocks = 2};

ResNet random_resnet() {
  auto weights = random_normal<double>({ResNet::weight_count(resnet_sizes)}, 1);
  weights *= 0.4;
  return {resnet_sizes, weights};
}

/// The network by plain loops, reading the flat weights in order.
std::vector<double> resnet_by_loops(const double* weight, const std::vector<double>& input) {
  const auto linear = [&](const std::vector<double>& in, Index outputs) {
    std::vector<double> out(outputs);
    for (std::size_t i = 0; i <= in.size(); ++i) {
      for (double& entry : out) entry += *weight++ * (i < in.size() ? in[i] : 1);
    }
    return out;
  };
  std::vector<double> hidden(resnet_sizes.width);
  for (Index layer = 0; layer <= resnet_sizes.blocks; ++layer) {
    const std::vector<double> branch = linear(layer == 0 ? input : hidden, resnet_sizes.width);
    for (Index j = 0; j < resnet_sizes.width; ++j) hidden[j] += std::max(branch[j], 0.0);
  }
  return linear(hidden, resnet_sizes.outputs);
}

TEST_CASE("both forms of the hypernetwork match plain loops") {
  const ResNet network = random_resnet();
  const auto input = random_normal<double>({5, 3}, 2);
  Tensor<double> output({5, 4});
  Tensor<double> workspace;
  network.forward(input, output, workspace);
  CHECK(allocations_in([&] { network.forward(input, output, workspace); }) == 0);
  for (Index row = 0; row < 5; ++row) {
    const Tensor<double> expected({4}, resnet_by_loops(network.weights().data(), input[row].to_vector()));
    CHECK(norm(output[row] - expected) < 1e-13);
  }
  Tape<double> tape;
  Tensor<double> gradient(network.weights().shape());
  CHECK(norm(network.forward(tape.constant(input), gradient).value() - output) < 1e-13);
}

TEST_CASE("the hypernetwork's gradient matches finite differences, under dropout too") {
  const detail::Dropout dropout{.rate = GENERATE(0.0, 0.3), .key = 5};
  ResNet network = random_resnet();
  auto input = random_normal<double>({5, 3}, 2);
  Tensor<double> gradient(network.weights().shape());
  Tensor<double> input_gradient(input.shape());
  Tape<double> tape;
  const auto loss = [&] {
    tape.clear();
    return sum(sin(network.forward(tape.parameter(input, input_gradient), gradient, dropout)));
  };
  const auto slope = [&](double& entry) {
    entry += 1e-6;
    const double above = loss().value().item();
    entry -= 2e-6;
    const double below = loss().value().item();
    entry += 1e-6;
    return (above - below) / 2e-6;
  };
  tape.backward(loss());
  for (Index i = 0; i < gradient.size(); ++i) REQUIRE(std::abs(gradient(i) - slope(network.weights()(i))) < 1e-7);
  for (Index i = 0; i < input.size(); ++i) REQUIRE(std::abs(input_gradient.data()[i] - slope(input.data()[i])) < 1e-7);
  CHECK(allocations_in([&] { tape.backward(loss()); }) == 0);
}

TEST_CASE("a new hypernetwork is seeded, and answers zero") {
  const ResNet network(resnet_sizes, 1);
  CHECK(network.weights().to_vector() == ResNet(resnet_sizes, 1).weights().to_vector());
  CHECK(network.weights().to_vector() != ResNet(resnet_sizes, 2).weights().to_vector());
  auto output = random_normal<double>({3, 4}, 1);
  const auto input = random_normal<double>({3, 3}, 2);
  Tensor<double> workspace;
  network.forward(input, output, workspace);
  CHECK(norm(output) == 0);
}

TEST_CASE("dropout drops its share and keeps the mean") {
  const detail::HypernetworkSizes sizes{.inputs = 1, .outputs = 1, .width = 1, .blocks = 1};
  const ResNet network(sizes, Tensor<double>({6}, {0, 0, 0, 1, 1, 0}));  // the output is the mask
  const Tensor<double> input({4000, 1});
  Tensor<double> gradient({6});
  Tape<double> tape;
  const auto mask = network.forward(tape.constant(input), gradient, {.rate = 0.3, .key = 1}).value();
  CHECK(std::abs(mean(mask > 0) - 0.7) < 0.03);
  CHECK(std::abs(mean(mask) - 1) < 0.04);
  CHECK(norm(mask - network.forward(tape.constant(input), gradient, {.rate = 0.3, .key = 2}).value()) > 1);
}

TEST_CASE("the hypernetwork names a wrong argument") {
  const ResNet network = random_resnet();
  Tensor<double> input({2, 3});
  Tensor<double> output({2, 4});
  Tensor<double> spare;
  Tape<double> tape;
  CHECK_THROWS_WITH(ResNet({.inputs = 1, .outputs = 1, .width = 0}, 1), mentions("width"));
  CHECK_THROWS_WITH(ResNet(resnet_sizes, input), mentions("weights"));
  CHECK_THROWS_WITH(network.forward(output, output, spare), mentions("input"));
  CHECK_THROWS_WITH(network.forward(input, input, spare), mentions("output"));
  CHECK_THROWS_WITH(network.forward(tape.constant(input), spare, {.rate = 1}), mentions("dropout"));
}

}  // namespace
}  // namespace heap::test
