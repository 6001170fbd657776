#include <heap/core/math.hpp>
#include <heap/core/random.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heap::test {
namespace {

/// The largest error over seeded arguments, in units of the precision times max(|exact|, floor). `f` takes lanes of T,
/// and plain doubles for <cmath>'s answer.
template <class T, class F, class Argument>
double worst_error(const F& f, const Argument& argument, double floor = 0) {
  using V = detail::Packet<T>;
  detail::Random random{.key = 1};
  double worst = 0;
  for (int trial = 0; trial < 20'000 / V::size; ++trial) {
    const V x = V::generate([&](int /*lane*/) { return argument(random.uniform(-1, 1)); });
    const V y = f(x);
    for (int lane = 0; lane < V::size; ++lane) {
      const double exact = f(static_cast<double>(x[lane]));
      worst = heap::max(worst, std::abs(y[lane] - exact) / std::max(std::abs(exact), floor));
    }
  }
  return worst / std::numeric_limits<T>::epsilon();
}

template <class T, class F>
void check_special_values(const F& f, std::initializer_list<T> arguments) {
  for (const T x : arguments) {
    const T expected = f(x);
    const T found = f(detail::Packet<T>(x))[1];
    CAPTURE(x, expected, found);
    CHECK((found == expected || (std::isnan(found) && std::isnan(expected))));
  }
}

const auto lane_exp = [](const auto& x) { return heap::exp(x); };
const auto lane_log = [](const auto& x) { return heap::log(x); };
const auto lane_tanh = [](const auto& x) { return heap::tanh(x); };
const auto lane_sin = [](const auto& x) { return heap::sin(x); };
const auto lane_cos = [](const auto& x) { return heap::cos(x); };
const auto lane_erf = []<class V>(const V& x) {
  return detail::map_registers<V>([](auto part) { return detail::MathOf<V>::erf(part); }, x);
};
const auto lane_sqrt = [](const auto& x) { return heap::sqrt(x); };

TEMPLATE_TEST_CASE("SIMD functions are within a few units in the last place of <cmath>", "", float, double) {
  using T = TestType;
  constexpr bool single = std::same_as<T, float>;
  const auto within = [](double limit) { return [limit](double unit) { return limit * unit; }; };
  const auto any_magnitude = [](double unit) { return std::exp2(unit * (single ? 138 : 1040) - (single ? 10 : 20)); };
  const auto small = [](double unit) { return unit * std::exp2(-60 * std::abs(unit)); };

  CHECK(worst_error<T>(lane_exp, within(single ? 87 : 708)) < 4);
  CHECK(worst_error<T>(lane_log, any_magnitude) < 4);
  CHECK(worst_error<T>(
            lane_log, [&](double unit) { return 1 + 0.9 * unit; }, 1e-30) < 4);
  CHECK(worst_error<T>(lane_sqrt, any_magnitude) < 1);
  CHECK(worst_error<T>(lane_tanh, within(25)) < 4);
  CHECK(worst_error<T>(lane_tanh, small) < 4);
  CHECK(worst_error<T>(lane_sin, small) < 4);
  CHECK(worst_error<T>(lane_erf, within(7)) < 4);
  CHECK(worst_error<T>(lane_erf, small) < 4);
  check_special_values<T>(lane_erf, {0, -std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()});
  for (const double limit : {4.0, single ? 1e4 : 1e6}) {
    CHECK(worst_error<T>(lane_sin, within(limit), 1) < 4);
    CHECK(worst_error<T>(lane_cos, within(limit), 1) < 4);
  }
}

TEMPLATE_TEST_CASE("the GPU's sine and cosine of one number are as close to <cmath>", "", float, double) {
  using T = TestType;
  using Series = detail::SeriesMath<T, 1>;
  detail::Random random{.key = 1};
  double worst = 0;
  for (const double limit : {4.0, std::same_as<T, float> ? 1e4 : 1e6}) {
    for (int trial = 0; trial < 20'000; ++trial) {
      const auto x = static_cast<T>(random.uniform(-limit, limit));
      worst = heap::max(worst, std::abs(Series::sin(x) - std::sin(double{x})));
      worst = heap::max(worst, std::abs(Series::cos(x) - std::cos(double{x})));
    }
  }
  CHECK(worst < 4 * std::numeric_limits<T>::epsilon());
}

TEMPLATE_TEST_CASE("SIMD functions treat special values as <cmath> does", "", float, double) {
  using T = TestType;
  constexpr T inf = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T huge = std::numeric_limits<T>::max();
  check_special_values<T>(lane_exp, {0, 1000, -1000, huge, -huge, inf, -inf, nan});
  check_special_values<T>(lane_log, {0, 1, -1, inf, -inf, nan});
  check_special_values<T>(lane_tanh, {0, 30, -30, huge, inf, -inf, nan});
  check_special_values<T>(lane_sin, {0, inf, -inf, nan});
  check_special_values<T>(lane_cos, {inf, -inf, nan});
  check_special_values<T>(lane_sqrt, {0, 4, -1, inf, nan});
  CHECK(std::abs(heap::log(detail::Packet<T>(huge))[0] / std::log(huge) - 1) < 1e-6);
}

TEMPLATE_TEST_CASE("min, max and clamp pass a NaN on", "", double, detail::Lane<float>, detail::Packet<double>) {
  const TestType nan = std::numeric_limits<double>::quiet_NaN();
  const TestType two = 2;
  const auto first = [](const TestType& value) -> double {
    if constexpr (detail::LaneType<TestType>) {
      return value[0];
    } else {
      return value;
    }
  };
  for (const TestType& result : {min(nan, two), min(two, nan), max(nan, two), max(two, nan), clamp(nan, 0, 1)}) {
    CHECK(std::isnan(first(result)));
  }
  CHECK(first(clamp(two, -1, 1.5)) == 1.5);
  CHECK(first(clamp(-two, -1, 1.5)) == -1);
  CHECK(first(select(two > 1, abs(-two), nan)) == 2);
}

TEMPLATE_TEST_CASE("lanes compute each on its own", "", detail::Packet<float>, detail::HalfPacket<double>) {
  using V = TestType;
  const V x = V::generate([](int lane) { return lane; });
  const V y = (3 * x - 1) / 2 + (x < 1) + 10 * (x >= 1);
  for (int lane = 0; lane < V::size; ++lane) CHECK(y[lane] == (3.0 * lane - 1) / 2 + (lane < 1 ? 1 : 10));
  CHECK(2 * detail::sum_lanes(x) == V::size * (V::size - 1));
}

}  // namespace
}  // namespace heap::test
