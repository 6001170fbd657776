#include <heap/ad/dual.hpp>

#include <support/catch.hpp>

#include <cmath>

using namespace heap;

namespace {

using OneLane = detail::Lane<double>;
using OneDual = detail::Dual<OneLane>;

/// Holds a function that is generic over its number to its plain value and to central differences.
void check_dual(const auto& function) {
  for (const double x : {0.3, 0.9, 1.7}) {
    CAPTURE(x);
    const OneDual found = function(OneDual(x, 2));
    const double expected = (function(OneLane(x + 1e-6)) - function(OneLane(x - 1e-6)))[0] / 1e-6;
    CHECK(std::abs(found.value[0] - function(OneLane(x))[0]) < 1e-14);
    CHECK(std::abs(found.tangent[0] - expected) < 1e-7 * (1 + std::abs(expected)));
  }
}

}  // namespace

TEST_CASE("dual numbers differentiate all that an equation may call") {
  check_dual([](auto x) { return (2 - x) * x / (x + 0.5) - 3 / -x; });
  check_dual([](auto x) { return exp(x) * log(x) + tanh(x) * sqrt(x); });
  check_dual([](auto x) { return sin(square(x)) - cos(x) * abs(x - 1); });
  check_dual([](auto x) { return min(x, 1) * max(0.5, x * x) + clamp(2 * x, 1, x + 1.5); });
  check_dual([](auto x) { return select(x < 1, x * x, 2) + (x >= 0.5) * x; });
  check_dual([](auto x) { return ((x *= x) += 1) /= x - 7; });
}

TEST_CASE("what does not move has no derivative, even at a singular point") {
  CHECK(sqrt(max(OneDual(-1, 1), 0)).tangent[0] == 0);
  CHECK(select(OneDual(-1, 1) > 0, log(OneDual(-1, 1)), 0).tangent[0] == 0);
}
