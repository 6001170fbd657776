#pragma once

#include <heap/finance/option.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/finance/valuation.hpp>
#include <heap/solution/solve.hpp>

namespace heap {

/// Solves an option's pricing equation, for all prices near the spots and all times up to the maturity. The solve
/// is `on_demand`.
template <Backend B = Cpu>
Valuation price(const Market& market, const Option& option, SolveOptions options = {}) {
  options.on_demand = true;
  return {solve<B>(pricing_problem(market, option), options), market.spots, B{}};
}

}  // namespace heap
