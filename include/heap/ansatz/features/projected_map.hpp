#pragma once

#include <heap/ansatz/features/affine_map.hpp>
#include <heap/backend/cpu/dots.hpp>

#include <cmath>
#include <vector>

namespace heap::detail {

/// z = matrix y − centre
struct ProjectedMap {
  static constexpr int max_features = 4096;

  AffineMap mixing{};

  const char* name() const { return "projected"; }
  int features(int /*dim*/) const { return mixing.features(); }
  void validate(int dim) const { mixing.validate(dim, max_features); }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::projected;
    mixing.bind(ref, tables);
    ref.mixing.orthogonal = has_orthogonal_rows(ref.dim);
  }

  bool has_orthogonal_rows(int dim) const {
    const auto product = [&](Index j, Index k) {
      const double* rows = mixing.matrix.data();
      return dot_product(rows + j * dim, rows + k * dim, dim);
    };
    std::vector<double> lengths;
    for (int j = 0; j < mixing.features(); ++j) {
      lengths.push_back(std::sqrt(product(j, j)));
      for (int k = 0; k < j; ++k) {
        if (std::abs(product(j, k)) > 1e-8 * lengths[j] * lengths[k]) return false;
      }
    }
    return true;
  }
};

}  // namespace heap::detail
