#pragma once

#include <heap/ansatz/formula/formula_form.hpp>
#include <heap/ansatz/network/network_form.hpp>
#include <heap/ansatz/own/own_form.hpp>
#include <heap/ansatz/product/product_form.hpp>
#include <heap/core/matrix.hpp>
#include <heap/core/random.hpp>

#include <cmath>
#include <string>
#include <variant>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// u_θ = offset + scale · f_θ(y), as plain data. The coordinates y are x, or log x if `logarithmic`.
struct Ansatz {
  int dim = 1;
  bool logarithmic = false;
  std::variant<NetworkForm, ProductForm, OwnForm, FormulaForm> form{};
  double offset = 0;
  double scale = 1;

  AnsatzTraits traits() const {
    return visit_inline(form, [&](const Form auto& chosen) { return chosen.traits(dim); });
  }
  bool is_network() const { return traits().features > 0; }

  std::string describe() const {
    return visit_inline(form, [&](const Form auto& chosen) { return chosen.describe(dim); });
  }

  std::vector<FactorBlock> blocks() const {
    return visit_inline(form, [&](const Form auto& chosen) { return chosen.blocks(dim); });
  }

  Index parameters() const {
    const FactorBlock last = blocks().back();
    return last.offset + last.inputs * last.deltas;
  }

  /// Kernels trust these sizes, so a description from a file must pass here first.
  void validate() const {
    require_between(dim, 1, max_dimension, "dim");
    require_finite(offset, "ansatz offset");
    require_positive(scale, "ansatz scale");
    visit_inline(form, [&](const Form auto& chosen) { chosen.validate(dim); });
    require(!logarithmic || traits().frequency == 0, "a periodic ansatz cannot take logarithmic coordinates");
  }
};

/// Weights of variance 1/fan-in. The first layer's biases spread its units over features of unit spread.
inline std::vector<double> random_parameters(const Ansatz& ansatz, std::uint64_t seed) {
  using V = Packet<double>;
  Random random{seed};
  std::vector<double> theta(round_up(ansatz.parameters(), V::size));
  for (Index i = 0; i < std::ssize(theta); i += V::size) random.normals<V>().store(theta.data() + i);
  theta.resize(ansatz.parameters());
  const bool network = ansatz.is_network();
  for (const FactorBlock& block : ansatz.blocks()) {
    for (int i = 0; i < block.inputs; ++i) {
      const bool bias = network && i == block.inputs - 1;
      const double spread = bias ? (block.offset == 0 ? 1.0 : 0.2) : 1 / std::sqrt(block.inputs - (network ? 1 : 0));
      for (int j = 0; j < block.deltas; ++j) theta[block.offset + i * block.deltas + j] *= spread;
    }
  }
  return theta;
}

}  // namespace heap::HEAP_SIMD::detail
