#pragma once

#include <heap/finance/market.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>

#include <variant>

namespace heap {

/// What a problem file can state.
using AnyProblem = std::variant<Problem<Heat>, Problem<Burgers>, Problem<ReactionDiffusion>, Problem<BlackScholes>,
                                Problem<RiskNeutral>>;

}  // namespace heap
