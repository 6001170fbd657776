#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/core/linkage.hpp>
#include <heap/pde/setting.hpp>

#include <cstdint>
#include <vector>

/// From a problem to a formula ansatz. docs/method.md describes the rule.
namespace heap::detail {

/// What the probes found of a problem's symmetry.
struct Symmetry {
  std::vector<std::vector<double>> directions{};  // in y, if the solution depends on fewer than there are axes
  std::vector<int> axes{};                        // that it depends on; none for all
  bool exchangeable = false;
};

/// What a formula ansatz has beside the formula's own numbers.
struct Capacity {
  bool dense_forms = false;   // each linear form may come to read every coordinate
  bool quadratic = false;     // a free quadratic form
  int knots = 0;              // of the expansion along each linear form
  std::vector<int> widths{};  // of the network; none for no network
};

/// What an ansatz is built from, beside the problem.
struct Brief {
  Symmetry symmetry{};
  Capacity capacity{};
  double offset = 0;  // this and the next three are in the units of u
  double scale = 1;
  double change = 1;   // over the horizon
  double typical = 0;  // above 0, u stays positive and is solved for in logarithms; this is its size where it matters
  std::uint64_t seed = 0;
};

struct FormulaAnsatz {
  Ansatz ansatz;
  std::vector<double> theta;
  int free_axes;  // the directions along which it has numbers of their own
  bool has_kinks = false;
  bool is_smooth = true;  // once they are soft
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
