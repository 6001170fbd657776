#include <heap/core/error.hpp>
#include <support/catch.hpp>

#include <limits>

namespace heap::test {
namespace {

TEST_CASE("input checks name the argument, and refuse NaN") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_NOTHROW(detail::require_between(1, 1, 2, "dim"));
  CHECK_THROWS_AS(detail::require(false, "no"), InputError);
  CHECK_THROWS_WITH(detail::require_positive(0, "horizon"), "horizon must be positive and finite, got 0");
  CHECK_THROWS_WITH(detail::require_positive(nan, "horizon"), mentions("horizon"));
  CHECK_THROWS_WITH(detail::require_finite(nan, "limit"), mentions("limit"));
  CHECK_THROWS_WITH(detail::require_between(nan, 0, 1, "share"), mentions("share"));
}

}  // namespace
}  // namespace heap::test
