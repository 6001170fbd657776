#pragma once

#include <heap/core/rows.hpp>
#include <heap/tensor/tensor.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace heap::detail {

/// One block of a factored matrix. At each point it is the outer product of `inputs` rows of the factors and `deltas`
/// rows of them; entry (i, j) belongs to parameter `offset + i * deltas + j`.
struct FactorBlock {
  int input_row;
  int inputs;
  int delta_row;
  int deltas;
  int offset;
};

/// What a kernel needs of a `Factored`.
template <Real T>
struct FactoredRef {
  const T* factors;
  const FactorBlock* blocks;
  int block_count;
  Index batch;
  Index points;  // padded
  Index parameters;
  Index rows;
  Index pitch;

  HEAP_INLINE const T* row(Index member, Index index) const { return factors + (member * rows + index) * pitch; }
};

/// A batch of matrices J, points by parameters, kept as the factors of their rows and never multiplied out. The blocks
/// cover each parameter once. The deltas of a padding point are zero, and so is its row of J.
template <Real T, Backend B>
class Factored {
 public:
  Factored() = default;

  Factored(std::vector<FactorBlock> blocks, Index batch, Index points)
      : blocks_(std::move(blocks)), device_blocks_(std::span<const FactorBlock>(blocks_)), points_(padded(points)) {
    Index rows = 0;
    for (const FactorBlock& block : blocks_) {
      rows = std::max<Index>({rows, block.input_row + block.inputs, block.delta_row + block.deltas});
      parameters_ += Index{block.inputs} * block.deltas;
    }
    factors_ = Tensor<T, B>(Shape{batch, rows, pitch_for(points)});
  }

  const std::vector<FactorBlock>& blocks() const { return blocks_; }
  Index batch() const { return factors_.shape()[0]; }
  Index points() const { return points_; }
  Index parameters() const { return parameters_; }

  /// [batch, rows, points]
  View<T, B> factors() { return factors_.view().slice(2, 0, points_); }
  View<const T, B> factors() const { return factors_.view().slice(2, 0, points_); }

  FactoredRef<T> ref() const {
    return {factors_.data(),     device_blocks_.data(), static_cast<int>(blocks_.size()), batch(), points_, parameters_,
            factors_.shape()[1], factors_.shape()[2]};
  }

 private:
  std::vector<FactorBlock> blocks_;
  Buffer<FactorBlock, B> device_blocks_;
  Tensor<T, B> factors_;
  Index points_ = 0;
  Index parameters_ = 0;
};

/// A [batch, columns, length] array with contiguous rows, as a kernel sees it.
template <class T>
struct Columns {
  T* data;
  Index member_stride;
  Index column_stride;

  HEAP_INLINE T* operator()(Index member, Index column) const {
    return data + member * member_stride + column * column_stride;
  }
};

template <class T, Backend B>
Columns<T> columns_of(const View<T, B>& view) {
  require(view.shape().rank() == 3 && view.stride(2) <= 1, "expected contiguous rows in three axes, got ",
          view.shape());
  return {view.data(), view.stride(0), view.stride(1)};
}

}  // namespace heap::detail
