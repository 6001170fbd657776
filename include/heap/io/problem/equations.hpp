#pragma once

#include <heap/io/problem/part.hpp>
#include <heap/pde/equation/recorded_equation.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>

#include <vector>

namespace heap::detail {

inline const auto& equation_kinds() {
  using Given = const Part&;
  static const std::vector<PartKind<RecordedEquation(int, Given)>> kinds{
      {Heat::name,
       {"dim"},
       {"diffusivity"},
       [](int dim, Given given) -> RecordedEquation {
         return Heat{dim, given.get("diffusivity", Heat{}.diffusivity)};
       }},
      {Burgers::name,
       {"dim"},
       {"sigma", "speed"},
       [](int dim, Given given) -> RecordedEquation {
         return Burgers{dim, given.get("sigma", dim), given.get("speed", dim)};
       }},
      {ReactionDiffusion::name,
       {"dim", "kappa"},
       {},
       [](int dim, Given given) -> RecordedEquation {
         return ReactionDiffusion{dim, given.numbers.at("kappa")};
       }},
      {BlackScholes::name,
       {"dim"},
       {"drift", "rate", "volatility", "correlation", "default_risk"},
       [](int dim, Given given) -> RecordedEquation {
         const BlackScholes usual;
         return BlackScholes{dim,
                             given.numbers.contains("drift") ? std::optional(given.numbers.at("drift")) : usual.mu,
                             given.get("rate", usual.rate),
                             given.get("volatility", usual.volatility),
                             given.get("correlation", usual.correlation),
                             given.get("default_risk", 0) != 0};
       }}};
  return kinds;
}

}  // namespace heap::detail
