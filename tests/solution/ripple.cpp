#include <heap/solution/paths/ripple.hpp>
#include <heap/solution/paths/time_grid.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace ripple_test {

using heap::detail::block_size;
using heap::detail::Outcomes;
using heap::detail::Ripple;
using Numbers = std::vector<double>;

/// The trapezoid rule on every `stride`th time, with the last value standing for the one at time 0.
double integral(const Numbers& times, const Numbers& values, std::size_t stride) {
  double sum = times[times.size() - stride] * values[times.size() - stride];
  for (std::size_t k = stride; k < times.size(); k += stride)
    sum += (times[k - stride] - times[k]) * (values[k - stride] + values[k]) / 2;
  return sum;
}

TEST_CASE("the ripple's bar is two deviations of what shared times miss, whatever the paths' own noise") {
  const heap::Problem problem{heap::Heat{1}, "1", {.horizon = 1}};
  const heap::detail::TimeMarks marks(heap::detail::setting_of(problem));
  heap::detail::Random random{5};
  constexpr int grids = 2000;
  const double own_noise = GENERATE(0.0, 2.0);
  Ripple ripple;
  double squared_misses = 0;
  for (int variant = 0; variant < grids; ++variant) {
    Outcomes outcomes{{}, {}, Numbers(block_size), {}, {}, time_grid(marks, 1, 32, variant)};
    REQUIRE(std::ranges::is_sorted(outcomes.times, std::greater{}));
    outcomes.times.pop_back();
    Numbers shared;
    for (const double t : outcomes.times) {
      shared.push_back(random.normal());
      for (int half = 0; half < 2; ++half)
        outcomes.block_residuals.push_back(block_size * (5 * t + shared.back() + own_noise * random.normal()) / 2);
    }
    ripple.add(outcomes, 0, block_size);
    squared_misses += heap::square(2 * integral(outcomes.times, shared, 1) - integral(outcomes.times, shared, 2));
  }
  CHECK(ripple.bar() == Approx(2 * std::sqrt(squared_misses) / grids).epsilon(0.1));
}

}  // namespace ripple_test
