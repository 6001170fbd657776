#pragma once

#include <heap/finance/contract_events.hpp>
#include <heap/finance/market.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/pde/problem.hpp>

#include <vector>

namespace heap {

enum class Exercise { european, american, bermudan };

/// Watched at all times: the option ends, and pays the rebate, as soon as any price touches one of its levels.
struct Barrier {
  PerAxis lower = 0;  // 0 for none, like the next
  PerAxis upper = 0;
  double rebate = 0;
};

struct Option {
  Function payoff{};  // of the assets' prices; in a formula, t is calendar time
  double maturity = 0;
  Exercise exercise = Exercise::european;
  double range = 0.2;                    // today's answers are wanted for prices within this share of the spots
  std::vector<double> exercise_dates{};  // of a Bermudan option, which also pays at the maturity
  std::vector<Event> events{};           // their times, and t in their formulas, are dates
  Barrier barrier{};
};

/// The problem whose solution, at the time to maturity t, is the option's price.
///
/// On one date, events that move the prices act on the value first, then exercise, and then the other events in their
/// order. So a barrier is checked before the holder may exercise, and a dividend is paid after that.
HEAP_API Problem pricing_problem(const Market& market, const Option& option);

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/finance/option_impl.hpp>
#endif
