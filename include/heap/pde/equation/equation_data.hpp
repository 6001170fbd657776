#pragma once

#include <heap/pde/equation/equation.hpp>
#include <heap/pde/equation/metric.hpp>
#include <heap/pde/function_data.hpp>

#include <functional>
#include <string>
#include <vector>

namespace heap::detail {

/// The first entry of each input of a right-hand side. The gradient follows x.
enum RhsEntry : int { rhs_t, rhs_u, rhs_diffusion, rhs_x };

inline std::vector<Input> rhs_inputs(int dim) { return {{"t"}, {"u"}, {"diffusion"}, {"x", dim}, {"gradient", dim}}; }

/// An equation as plain data, whatever it was stated by.
struct EquationData {
  static constexpr int most_sigma_entries = 1 << 18;

  std::string name{};
  int dim = 0;
  std::vector<Coefficient> coefficients{};
  double period = 0;  // 0 on all of space
  DiffusionData diffusion{1, {}};
  PerAxis drift{};  // unless it is local
  Varying varying = Varying::no;
  int noises = 0;  // the columns of a σ whose entries vary

  Program local_sigma{};  // with `place_inputs`; it has no outputs if σ is constant, like the next
  Program local_drift{};
  Program rhs{};  // with `rhs_inputs`

  int local_sigma_rows() const { return varying == Varying::no ? 0 : varying == Varying::rows ? dim : dim * noises; }

  /// Of what must be right before anything is recorded.
  void check_sizes() const {
    require_between(dim, 1, max_dimension, "dim");
    for (const auto& [key, value] : coefficients) require_finite(value, key);
    const int most_noises = most_sigma_entries / dim;
    if (varying == Varying::entries)
      require_between(noises, 1, most_noises, "noises, the columns of diffusion(at, i, k),");
  }
};

HEAP_SHARED inline Program record_local(int dim,
                                        const std::function<std::vector<Symbol>(const SymbolicPlace&)>& outputs) {
  Recording recording(place_inputs(dim));
  return recording.finish(outputs({dim, recording.input(0)[0], recording.input(1)}));
}

/// The equation's drift must have been set. The program then has b·∇u written out, where `rhs` reads it.
HEAP_SHARED inline Program record_rhs(const EquationData& equation,
                                      const std::function<Symbol(const SymbolicState&)>& rhs) {
  Recording recording(rhs_inputs(equation.dim));
  const std::span<const Symbol> entries = recording.entries();
  SymbolicState at{{equation.dim, entries[rhs_t], recording.input(3)},
                   entries[rhs_u],
                   entries[rhs_diffusion],
                   0,
                   recording.input(4)};
  const std::vector<double> constant = on_each_axis(equation.drift, at.dim, "drift");
  std::vector<Symbol> drifts(constant.begin(), constant.end());
  if (!equation.local_drift.outputs.empty()) {
    std::vector<Symbol> place{at.t};
    place.insert(place.end(), at.coordinates.begin(), at.coordinates.end());
    drifts = call(equation.local_drift, place);
  }
  LinearSum transport;
  for (int i = 0; i < at.dim; ++i) {
    if (is_exactly(drifts[i], 0)) continue;
    transport.add_product(Operation::multiply, drifts[i],
                          equation.diffusion.logarithmic ? at.x(i) * at.gradient(i) : at.gradient(i));
  }
  at.drift = std::move(transport).total();
  return recording.finish({rhs(at)});
}

}  // namespace heap::detail
