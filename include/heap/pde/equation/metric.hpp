#pragma once

#include <heap/core/rows.hpp>

namespace heap::detail {

/// What of σ depends on the point. The caller works that part out first, and passes it as the `local` rows.
enum class Varying {
  no,
  rows,     // a factor on each row of the constant σ: dim local rows
  entries,  // all of it, column after column
};

/// The σ of the second-order operator ½ tr(σσᵀ∇²), in the ansatz's coordinates y: own I + common 11ᵀ or else `matrix`,
/// with its rows multiplied by `scales`.
template <Real T>
struct Metric {
  T own;
  T common;
  const T* scales = nullptr;  // [dim]
  const T* matrix = nullptr;  // [columns, dim]
  int columns = 0;            // 0 for dim
  Varying varying = Varying::no;

  /// Whether `own` and `common` say everything.
  HEAP_INLINE bool is_uniform() const { return scales == nullptr && matrix == nullptr && varying == Varying::no; }
  HEAP_INLINE bool is_diagonal() const { return common == 0 && matrix == nullptr && varying != Varying::entries; }
  HEAP_INLINE int column_count(int dim) const { return columns > 0 ? columns : dim; }

  HEAP_INLINE int local_rows(int dim) const {
    return varying == Varying::no ? 0 : varying == Varying::rows ? dim : dim * column_count(dim);
  }

  /// σ_ik
  template <LaneType V>
  HEAP_INLINE V entry(int i, int k, int dim, ConstRows<V> local) const {
    if (varying == Varying::entries) return local[k * dim + i];
    T constant = matrix != nullptr ? matrix[k * dim + i] : i == k ? own + common : common;
    if (scales != nullptr) constant *= scales[i];
    return varying == Varying::rows ? local[i] * constant : V(constant);
  }

  template <LaneType V>
  HEAP_HD void column(int k, int dim, ConstRows<V> local, Rows<V> out) const {
    for (int i = 0; i < dim; ++i) out.set(i, entry(i, k, dim, local));
  }
};

}  // namespace heap::detail
