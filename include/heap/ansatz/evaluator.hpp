#pragma once

#include <heap/ansatz/network/weight_root.hpp>
#include <heap/ansatz/point.hpp>
#include <heap/ansatz/resident_ansatz.hpp>
#include <heap/pde/sampling/point_set.hpp>
#include <heap/qp/jacobian/products.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace heap::detail {

/// The rows of an `Evaluator`'s result; the gradient takes `dim` of them. If θ's slope is given, `clock_row`
/// holds all of ∂t u, and the weights are 1.
enum JetRow : int { value_row, weight_row, diffusion_row, laplacian_row, clock_row, gradient_row };

template <Real T>
struct EvaluateKernel {
  AnsatzRef<T> ansatz;
  const T* theta;
  Metric<T> metric;
  Order order;
  const T* x;
  Index count;
  T* jets;
  T* factors;  // null to keep them in the scratch
  Index factor_pitch;
  const T* local;
  const T* weight_root;
  const T* slope;

  template <LaneType V>
  HEAP_HD void operator()(Index /*member*/, Index point, Rows<V> scratch) const {
    const Rows<V> out{jets + point, padded(count)};
    const Rows<V> own = factors != nullptr ? Rows<V>{factors + point, factor_pitch} : scratch.from(ansatz.work_rows);
    const PointJet<V> jet = evaluate_point<V>(ansatz, {theta,
                                                       metric,
                                                       order,
                                                       ConstRows<V>{x + point, padded(count)},
                                                       own,
                                                       out.from(gradient_row),
                                                       scratch,
                                                       live_lanes<V>(point, count),
                                                       V(slope != nullptr ? 1 : 0),
                                                       {local != nullptr ? local + point : nullptr, padded(count)},
                                                       weight_root});
    out.set(value_row, jet.u);
    out.set(weight_row, jet.weight);
    out.set(diffusion_row, jet.diffusion);
    out.set(laplacian_row, jet.laplacian);
    out.set(clock_row, slope != nullptr ? jet.by_clock * slope[0] + along_slope(own) : jet.by_clock);
  }

  /// J θ′
  template <LaneType V>
  HEAP_OUTLINE V along_slope(Rows<V> own) const {
    V total = 0;
    for (int b = 0; b < ansatz.block_count; ++b) {
      const FactorBlock block = ansatz.blocks[b];
      dense<V>({slope + block.offset, block.deltas, 1}, block.inputs, block.deltas, own.from(block.input_row),
               [&](Index j, const V& sum) { total += sum * own[block.delta_row + j]; });
    }
    return total;
  }
};

/// Evaluates an ansatz at given points.
template <Real T, Backend B>
class Evaluator {
 public:
  explicit Evaluator(const Ansatz& ansatz, Metric<T> metric = {})
      : resident_(ansatz), metric_(metric), parameters_(ansatz.parameters()) {}

  /// Fills `jets` with the rows of `JetRow` at `count` points `x` [dim, padded count], and `jacobian` if given.
  /// A metric that varies needs its `local` rows, laid out like `x`. A `slope` needs `Order::factors` or more.
  void operator()(ConstView<T, B> theta, ConstView<T, B> x, Index count, Order order, Tensor<T, B>& jets,
                  Factored<T, B>* jacobian = nullptr, const T* local = nullptr, const T* slope = nullptr) const {
    const AnsatzRef<T>& ansatz = resident_.ref();
    require(theta.size() == parameters_ && theta.is_contiguous(), "theta has the shape ", theta.shape(),
            ", but the ansatz has ", parameters_, " parameters");
    require(x.shape() == Shape{ansatz.dim, padded(count)} && x.is_contiguous(), "x has the shape ", x.shape());
    require(jacobian == nullptr || jacobian->points() == padded(count), "jacobian has another number of points");
    require(order < Order::diffusion || metric_.varying == Varying::no || local != nullptr,
            "the local sigma is missing");
    const Shape shape{gradient_row + (order >= Order::gradient ? ansatz.dim : 0), padded(count)};
    if (jets.shape() != shape) jets = Tensor<T, B>(shape);
    Tensor<T, B> storage;
    const T* weight_root =
        order >= Order::diffusion ? weight_roots_of(ansatz, theta.reshaped({1, parameters_}), storage) : nullptr;
    B::template for_each_point<T>(
        1, padded(count), ansatz.work_rows + (jacobian != nullptr ? 0 : ansatz.factor_rows),
        EvaluateKernel<T>{ansatz, theta.data(), metric_, order, x.data(), count, jets.data(),
                          jacobian != nullptr ? jacobian->factors().data() : nullptr,
                          jacobian != nullptr ? jacobian->ref().pitch : 0, local, weight_root, slope});
  }

  /// On the host: u at `points`, with the padding.
  std::vector<double> values(std::span<const double> theta, const PointSet& points) const {
    Tensor<double> jets;
    (*this)(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, points.count, Order::value,
            jets);
    return jets[value_row].to_vector();
  }

  /// Likewise ∂t u = J θ′, for θ′ = `slope`.
  std::vector<double> rates(std::span<const double> theta, std::span<const double> slope,
                            const PointSet& points) const {
    Tensor<double> jets;
    (*this)(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, points.count, Order::factors,
            jets, nullptr, nullptr, slope.data());
    std::vector<double> rates = jets[clock_row].to_vector();
    std::fill(rates.begin() + points.count, rates.end(), 0);
    return rates;
  }

 private:
  ResidentAnsatz<T, B> resident_;
  Metric<T> metric_;
  Index parameters_;
};

}  // namespace heap::detail
