#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/core/linkage.hpp>
#include <heap/design/formula/brief.hpp>
#include <heap/design/layer_places.hpp>
#include <heap/pde/setting.hpp>

#include <vector>

/// From a problem to a formula ansatz. docs/method.md describes the rule.
namespace heap::detail {

struct FormulaAnsatz {
  Ansatz ansatz;
  std::vector<double> theta;
  int free_axes;  // the directions along which it has numbers of their own
  bool has_kinks = false;
  bool is_smooth = true;  // once they are soft
  LayerPlaces layers{};
  std::vector<int> remainder{};  // where θ holds what is added to the formula
};

/// For a recorded initial condition, which `theta` gives exactly.
HEAP_API FormulaAnsatz formula_ansatz(const Setting& setting, const Brief& brief);

/// For a callback, to which it has yet to be fitted. It has learning pools that start as those of `pools`, if any. With
/// `as_logarithm` it gives log u from the same parameters.
HEAP_API FormulaAnsatz callback_ansatz(const Setting& setting, const Brief& brief, const PooledMap& pools,
                                       bool as_logarithm);

}  // namespace heap::detail

#if !defined(HEAP_COMPILED)
#include <heap/design/formula/formula_design_impl.hpp>
#endif
