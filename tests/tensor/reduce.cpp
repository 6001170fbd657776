#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heap::test {
namespace {

TEST_CASE("sums and maxima over any set of axes match plain loops") {
  detail::Random random{.key = 1};
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape{1 + random.below(3), 1 + random.below(20), 1 + random.below(3), 1 + random.below(40)};
    const auto data = random_normal<double>(shape, random.next_key());
    const View<const double> source = data.view().transposed(static_cast<int>(random.below(4)), 3);
    Shape kept = source.shape();
    for (int axis = 0; axis < 4; ++axis) kept = random.below(2) == 0 ? kept : kept.with(axis, 1);
    CAPTURE(source.shape(), kept);

    Tensor<double> sums(kept);
    Tensor<double> maxima(kept);
    REQUIRE(allocations_in([&] {
              sum_into(sums.view(), source);
              maximum_into(maxima.view(), source - 10);
            }) == 0);

    Tensor<double> expected_maxima = 0 * maxima - 100;
    for (Index flat = 0; flat < source.size(); ++flat) {
      const detail::Coord at = source.shape().extents().unflatten(flat);
      const Index place = at.dot(sums.view().memory().strides);
      const double value = source(at[0], at[1], at[2], at[3]);
      sums.data()[place] -= value;
      expected_maxima.data()[place] = std::max(expected_maxima.data()[place], value - 10);
    }
    REQUIRE(std::all_of(sums.data(), sums.data() + sums.size(), [](double miss) { return std::abs(miss) < 1e-11; }));
    REQUIRE(maxima.to_vector() == expected_maxima.to_vector());
  }
}

TEST_CASE("reductions to a number") {
  const Tensor<float> a({2, 2}, {1, -2, 2, 4});
  CHECK(sum(a) == 5);
  CHECK(mean(a) == 1.25F);
  CHECK(norm(a) == 5);
  CHECK(maximum(-a) == 2);
  CHECK(sum(a, 0).shape() == Shape{1, 2});
  CHECK(sum(a.view().slice(0, 0, 0)) == 0);
  CHECK_THROWS_WITH(mean(a.view().slice(0, 0, 0)), mentions("empty"));
  Tensor<float> wrong({3});
  CHECK_THROWS_WITH(sum_into(wrong.view(), a), mentions("does not reduce"));
}

TEST_CASE("no reduction hides a NaN, wherever it lies") {
  for (Index place = 0; place < 37; ++place) {
    Tensor<float> a({37});
    a.view().assign(std::numeric_limits<float>::max());
    REQUIRE(all_finite(a));
    a(place) = std::numeric_limits<float>::infinity();
    REQUIRE_FALSE(all_finite(a));
    a(place) = std::numeric_limits<float>::quiet_NaN();
    REQUIRE(std::isnan(maximum(a)));
  }
}

}  // namespace
}  // namespace heap::test
