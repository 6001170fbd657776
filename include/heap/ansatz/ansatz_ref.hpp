#pragma once

#include <heap/ansatz/formula/sweeps.hpp>
#include <heap/expr/interpreter.hpp>
#include <heap/pde/equation/metric.hpp>
#include <heap/qp/jacobian/factored.hpp>

namespace heap::detail {

/// How much of a point to compute. Each level includes those before it.
enum class Order { value, factors, gradient, diffusion, laplacian };

template <LaneType V>
struct PointJet {
  V u;
  V weight;        // the factors hold weight · ∂u/∂θ
  V diffusion;     // the equation's second-order term
  V laplacian;     // Σ ∂²u/∂x_i²
  V by_clock = 0;  // ∂u/∂θ₀ where that parameter is the time, which the factors then leave out
};

/// Which kernel evaluates an ansatz. The first five are the network behind each feature map.
enum class KernelKind { scaled, projected, periodic, pooled, radial, product, own, formula };

/// An `Ansatz` as a kernel sees it. The parts that a kind does not use are zero.
template <Real T>
struct AnsatzRef {
  struct Scaling {
    T factor;
    T centre;
  };
  /// The features that mix coordinates. They come first, and each of the others depends on a single coordinate.
  struct Mixing {
    int count = 0;
    const T* matrix = nullptr;
    const T* centre = nullptr;
    bool orthogonal = false;  // whether the rows of a projection are
  };
  /// Sums over the coordinates: pools, or one radius.
  struct Sums {
    int count = 0;
    const T* origin = nullptr;  // null for none
    const T* rates = nullptr;
    T softening = 0;
  };
  struct Coordinates {
    const T* scales;  // null if the coordinates do not follow the sums
    const T* centre;
  };
  struct Periodic {
    int axis_count;
    T frequency;
    const int* axes;
  };
  struct Own {
    BytecodeRef<T> value;
    BytecodeRef<T> derivatives;
  };

  KernelKind kind;
  bool logarithmic;
  int dim;
  T offset;
  T scale;
  const FactorBlock* blocks;
  int block_count;
  int widest;
  int factor_rows;
  int work_rows;

  int features;  // of a network, like the next two
  int pool_rows;
  int gram_rows;  // features², or 0 if there are too many features for a Gram matrix of them to pay
  Scaling scaling;
  Mixing mixing;
  Sums sums;
  Coordinates coordinates;
  Periodic periodic;  // of periodic features and of a product
  Own own;
  SweepsRef<T> formula;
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

}  // namespace heap::detail
