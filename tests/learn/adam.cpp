#include <heap/learn/training/adam.hpp>
#include <heap/tensor/random.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heap::test {
namespace {

TEST_CASE("fused Adam matches the formulas in tensor expressions") {
  constexpr Index size = 4099;
  const double max_norm = GENERATE(1e9, 100.0);
  detail::Adam<double> adam(size, {.max_norm = max_norm});
  auto weights = random_normal<double>({size}, 1);
  Tensor<double> expected = weights;
  Tensor<double> first({size});
  Tensor<double> second({size});
  for (int step = 1; step <= 5; ++step) {
    auto gradient = random_normal<double>({size}, 1 + step);
    gradient *= step;
    adam.gradient() += gradient;
    CHECK(allocations_in([&] { adam.step(weights, 0.01); }) == 0);
    CHECK(std::abs(adam.progress().norm - norm(gradient)) < 1e-10);

    gradient *= std::min(1.0, max_norm / norm(gradient));
    first = 0.9 * first + 0.1 * gradient;
    second = 0.999 * second + 0.001 * square(gradient);
    expected -= 0.01 * first / (1 - std::pow(0.9, step)) / (sqrt(second / (1 - std::pow(0.999, step))) + 1e-8);
    CHECK(maximum(abs(weights - expected)) < 1e-13);
  }
}

TEST_CASE("Adam skips a gradient that is not finite, and resumes from a checkpoint") {
  const auto gradient = random_normal<float>({37}, 1);
  Tensor<float> weights({37});
  detail::Adam<float> adam(37);
  adam.gradient() += gradient;
  adam.step(weights, 0.1);

  Tensor<float> resumed_weights = weights;
  detail::Adam<float> resumed(37);
  resumed.moments().assign(adam.moments());
  resumed.resume_at(adam.progress().steps);

  adam.gradient()(5) = GENERATE(std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity());
  adam.step(weights, 0.1);
  CHECK(adam.progress().skipped == 1);
  CHECK(adam.progress().steps == 1);
  CHECK(norm(adam.gradient()) == 0);

  adam.gradient().assign(1);
  adam.step(weights, 0.1);
  resumed.gradient().assign(1);
  resumed.step(resumed_weights, 0.1);
  CHECK(weights.to_vector() == resumed_weights.to_vector());
}

TEST_CASE("Adam's moments never become subnormal") {
  Tensor<float> weights({1});
  detail::Adam<float> adam(1);
  adam.gradient().assign(1);
  for (int step = 0; step < 1000; ++step) adam.step(weights, 0.1);
  CHECK(adam.moments()(0, 0) == 0);
}

TEST_CASE("Adam names a wrong argument") {
  Tensor<float> weights({3});
  CHECK_THROWS_WITH(detail::Adam<float>(3, {.beta2 = 1}), mentions("beta2"));
  CHECK_THROWS_WITH(detail::Adam<float>(4).step(weights, 0.1), mentions("weights"));
  CHECK_THROWS_WITH(detail::Adam<float>(3).step(weights, -1), mentions("learning rate"));
}

}  // namespace
}  // namespace heap::test
