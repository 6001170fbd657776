#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/backend/cpu/dots.hpp>
#include <heap/pde/equation/metric.hpp>

#include <algorithm>
#include <span>

namespace heap::detail {

/// How much of a point to compute. Each level includes those before it.
enum class Order { value, factors, gradient, diffusion, laplacian };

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
  int rate_count;  // of the sums over the coordinates, a radius among them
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
  const T* origin;       // null for none
  const T* axis_scales;  // likewise
  T softening;
  int gram_rows;    // features², or 0 if there are too many features for a Gram matrix of them to pay
  bool orthogonal;  // whether the rows of a projection are
  const int* program;
  int instructions;
};

/// One evaluation's inputs and outputs. All rows belong to the points of `V`.
template <LaneType V>
struct PointTask {
  const typename V::Scalar* theta;
  Metric<typename V::Scalar> metric;
  Order order;
  ConstRows<V> x;
  Rows<V> factors;                                  // factor_rows; written at every order
  Rows<V> gradient;                                 // dim rows of ∂u/∂x, from Order::gradient on
  Rows<V> work;                                     // work_rows
  V live;                                           // 0 at a padding point, which zeroes its row of J
  V weight;                                         // of the row of J, or 0 to let the ansatz choose
  ConstRows<V> local{};                             // the metric's, from Order::diffusion on
  const typename V::Scalar* weight_root = nullptr;  // of `theta`, if the caller has them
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
    origin_ = to_tensor<T, B>({std::ssize(ansatz.origin)}, ansatz.origin);
    axis_scales_ = to_tensor<T, B>({std::ssize(ansatz.axis_scales)}, ansatz.axis_scales);

    program_ = Buffer<int, B>(std::span<const int>(ansatz.program));

    const int axes = static_cast<int>(ansatz.axes.size());
    const int rates = ansatz.sums();
    const int features = ansatz.features();
    int widest = 0;
    for (const FactorBlock& block : blocks) widest = std::max(widest, block.deltas);
    const int pool_rows = (3 + ansatz.dim) * rates;
    const int gram_rows = features < ansatz.dim && features <= most_gram_features ? features * features : 0;
    const int network_rows =
        2 * widest + 2 * features + pool_rows + gram_rows + (ansatz.logarithmic ? 2 : 1) * ansatz.dim;
    ref_ = {.kind = ansatz.kind,
            .logarithmic = ansatz.logarithmic,
            .dim = ansatz.dim,
            .features = features,
            .axis_count = axes,
            .rate_count = rates,
            .block_count = static_cast<int>(blocks.size()),
            .widest = widest,
            .pool_rows = pool_rows,
            .factor_rows = blocks.back().delta_row + blocks.back().deltas,
            .work_rows = ansatz.kind == AnsatzKind::separable ? axes * ansatz.rank + ansatz.dim : network_rows,
            .frequency = static_cast<T>(ansatz.frequency),
            .offset = static_cast<T>(ansatz.offset),
            .scale = static_cast<T>(ansatz.scale),
            .blocks = blocks_.data(),
            .axes = axes_.data(),
            .matrix = matrix_.data(),
            .centre = centre_.data(),
            .rates = rates_.data(),
            .origin = ansatz.origin.empty() ? nullptr : origin_.data(),
            .axis_scales = ansatz.axis_scales.empty() ? nullptr : axis_scales_.data(),
            .softening = static_cast<T>(ansatz.softening),
            .gram_rows = gram_rows,
            .orthogonal = ansatz.kind == AnsatzKind::projected && has_orthogonal_rows(ansatz),
            .program = program_.data(),
            .instructions = static_cast<int>(ansatz.program.size()) / Instruction::size};
    if (ansatz.kind == AnsatzKind::traced)
      ref_.work_rows = 5 * (ansatz.parameter_count + ansatz.dim + ref_.instructions);
  }

  const AnsatzRef<T>& ref() const { return ref_; }

 private:
  static constexpr int most_gram_features = 16;

  static bool has_orthogonal_rows(const Ansatz& ansatz) {
    const auto product = [&](Index j, Index k) {
      const double* rows = ansatz.matrix.data();
      return dot_product(rows + j * ansatz.dim, rows + k * ansatz.dim, ansatz.dim);
    };
    std::vector<double> lengths;
    for (int j = 0; j < ansatz.features(); ++j) {
      lengths.push_back(std::sqrt(product(j, j)));
      for (int k = 0; k < j; ++k) {
        if (std::abs(product(j, k)) > 1e-8 * lengths[j] * lengths[k]) return false;
      }
    }
    return true;
  }

  Buffer<FactorBlock, B> blocks_;
  Buffer<int, B> axes_;
  Buffer<int, B> program_;
  Tensor<T, B> matrix_;
  Tensor<T, B> centre_;
  Tensor<T, B> rates_;
  Tensor<T, B> origin_;
  Tensor<T, B> axis_scales_;
  AnsatzRef<T> ref_{};
};

}  // namespace heap::detail
