#pragma once

#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/reduce.hpp>

namespace heap::detail {

/// The largest entry in size of each row of a Jacobian.
template <Real T>
struct RowSizeKernel {
  FactoredRef<T> jacobian;
  T* sizes;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> /*scratch*/) const {
    const ConstRows<V> factors{jacobian.row(member, 0) + point, jacobian.pitch};
    const auto largest = [&](int first, int count) {
      V size = 0;
      for (int row = first; row < first + count; ++row) size = max(abs(factors[row]), size);
      return size;
    };
    V size = 0;
    for (int b = 0; b < jacobian.block_count; ++b) {
      const FactorBlock block = jacobian.blocks[b];
      size = max(size, largest(block.input_row, block.inputs) * largest(block.delta_row, block.deltas));
    }
    size.store(sizes + member * jacobian.points + point);
  }
};

/// Bounds a step X − τ Jᵀ R of many columns from the product with their mean r̄ alone: no entry of Jᵀ (r − r̄) exceeds
/// Σ_p |r − r̄|_p times the largest entry of row p.
template <Real T, Backend B>
class StepBound {
 public:
  StepBound(const Factored<T, B>& like, Index columns)
      : row_sizes_(Shape{like.batch(), 1, like.points()}), spreads_(Shape{like.batch(), columns, 1}) {}

  /// At least the largest entry in size after the step, `mean_gradient` being Jᵀ r̄. It waits for the device.
  T operator()(const Factored<T, B>& jacobian, ConstView<T, B> x, ConstView<T, B> tau, ConstView<T, B> pulls,
               ConstView<T, B> mean_pull, ConstView<T, B> mean_gradient) {
    B::template for_each_point<T>(jacobian.batch(), jacobian.points(), 0,
                                  RowSizeKernel<T>{jacobian.ref(), row_sizes_.data()});
    sum_into(spreads_.view(), abs(pulls - mean_pull) * row_sizes_);
    return maximum(abs(x - tau * mean_gradient) + tau * spreads_);
  }

 private:
  Tensor<T, B> row_sizes_;
  Tensor<T, B> spreads_;
};

}  // namespace heap::detail
