#pragma once

#include <heap/ansatz/features/periodic_map.hpp>

#include <string>
#include <vector>

namespace heap::detail {

/// A sum of `rank` products of Fourier series, one on each periodic axis, with `modes` harmonics.
struct ProductForm {
  static constexpr int max_rank = 64;
  static constexpr int max_modes = 64;

  PeriodicMap fundamental{};
  int rank = 1;
  int modes = 1;

  int factors() const { return static_cast<int>(fundamental.axes.size()); }

  void validate(int dim) const {
    fundamental.validate(dim);
    require_between(rank, 1, max_rank, "rank");
    require_between(modes, 1, max_modes, "modes");
  }

  std::string describe(int /*dim*/) const {
    return concat("separable, rank ", rank, ", ", modes, " harmonics on ", factors(), " axes");
  }

  AnsatzTraits traits(int /*dim*/) const {
    return {.frequency = fundamental.frequency,
            .fixed_blocks = factors(),
            .standard_parameters = true,
            .spurious_tails = true,
            .single_product = rank == 1,
            .adjoint_needs_diagonal_noise = true};
  }

  /// An axis's coefficients are [2 modes + 1, rank].
  std::vector<FactorBlock> blocks(int /*dim*/) const {
    std::vector<FactorBlock> axes;
    for (int k = 0; k < factors(); ++k) append_block(axes, 2 * modes + 1, rank);
    return axes;
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    fundamental.bind(ref, tables);
    ref.kind = KernelKind::product;
    ref.work_rows = factors() * rank + ref.dim;
  }
};

}  // namespace heap::detail
