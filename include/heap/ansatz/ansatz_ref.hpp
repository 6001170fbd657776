#pragma once

#include <heap/ansatz/ansatz.hpp>

#include <algorithm>
#include <span>

namespace heap::detail {

/// The second-order operator ½ tr(σσᵀ∇²) in the ansatz's coordinates y, for σ = own I + common 11ᵀ.
template <Real T>
struct Metric {
  T own;
  T common;
};

/// How much of a point to compute. Each level includes those before it.
enum class Order { value, factors, diffusion, laplacian };

template <LaneType V>
struct PointJet {
  V u;
  V weight;     // the factors hold weight · ∂u/∂θ
  V diffusion;  // the equation's second-order term
  V laplacian;  // Σ ∂²u/∂x_i²
};

/// An `Ansatz` as a kernel sees it.
template <Real T>
struct AnsatzRef {
  AnsatzKind kind;
  bool logarithmic;
  int dim;
  int features;
  int axis_count;
  int rate_count;
  int block_count;
  int widest;
  int pool_rows;
  int factor_rows;
  int work_rows;
  T frequency;
  T offset;
  T scale;
  const FactorBlock* blocks;
  const int* axes;
  const T* matrix;
  const T* centre;
  const T* rates;
};

/// One evaluation's inputs and outputs. All rows belong to the points of `V`.
template <LaneType V>
struct PointTask {
  const typename V::Scalar* theta;
  Metric<typename V::Scalar> metric;
  Order order;
  ConstRows<V> x;
  Rows<V> factors;   // factor_rows; written at every order
  Rows<V> gradient;  // dim rows of ∂u/∂x, from Order::diffusion on
  Rows<V> work;      // work_rows
  V live;            // 0 at a padding point, which zeroes its row of J
  V weight;          // of the row of J, or 0 to let the ansatz choose
};

/// Keeps an ansatz's tables in a backend's memory.
template <Real T, Backend B>
class ResidentAnsatz {
 public:
  explicit ResidentAnsatz(const Ansatz& ansatz) {
    ansatz.validate();
    const std::vector<FactorBlock> blocks = ansatz.blocks();
    blocks_ = Buffer<FactorBlock, B>(std::span<const FactorBlock>(blocks));
    axes_ = Buffer<int, B>(std::span<const int>(ansatz.axes));
    matrix_ = to_tensor<T, B>({std::ssize(ansatz.matrix)}, ansatz.matrix);
    centre_ = to_tensor<T, B>({std::ssize(ansatz.centre)}, ansatz.centre);
    rates_ = to_tensor<T, B>({std::ssize(ansatz.rates)}, ansatz.rates);

    const int axes = static_cast<int>(ansatz.axes.size());
    const int rates = static_cast<int>(ansatz.rates.size());
    int widest = 0;
    for (const FactorBlock& block : blocks) widest = std::max(widest, block.deltas);
    const int pool_rows = ansatz.kind == AnsatzKind::pooled ? 3 * rates + ansatz.features() * ansatz.features() : 0;
    const int network_rows = 2 * widest + 2 * ansatz.features() + pool_rows + (ansatz.logarithmic ? ansatz.dim : 0);
    ref_ = {.kind = ansatz.kind,
            .logarithmic = ansatz.logarithmic,
            .dim = ansatz.dim,
            .features = ansatz.features(),
            .axis_count = axes,
            .rate_count = rates,
            .block_count = static_cast<int>(blocks.size()),
            .widest = widest,
            .pool_rows = pool_rows,
            .factor_rows = blocks.back().delta_row + blocks.back().deltas,
            .work_rows = ansatz.kind == AnsatzKind::separable ? axes * ansatz.rank : network_rows,
            .frequency = static_cast<T>(ansatz.frequency),
            .offset = static_cast<T>(ansatz.offset),
            .scale = static_cast<T>(ansatz.scale),
            .blocks = blocks_.data(),
            .axes = axes_.data(),
            .matrix = matrix_.data(),
            .centre = centre_.data(),
            .rates = rates_.data()};
  }

  const AnsatzRef<T>& ref() const { return ref_; }

 private:
  Buffer<FactorBlock, B> blocks_;
  Buffer<int, B> axes_;
  Tensor<T, B> matrix_;
  Tensor<T, B> centre_;
  Tensor<T, B> rates_;
  AnsatzRef<T> ref_{};
};

}  // namespace heap::detail
