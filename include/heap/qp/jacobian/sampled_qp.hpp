#pragma once

#include <heap/qp/jacobian/factored.hpp>

#include <limits>
#include <utility>
#include <vector>

namespace heap::detail {

/// A batch of constrained least-squares problems over sample points:
///
///     minimise ‖J₀ v − target‖² / (2 count)   subject to   Σ_s stencil(c, s) J_s v ≥ bounds_c,   |v| ≤ box.
///
/// The points of the Jacobian come in slabs J₀, J₁, … of `slab_size()` each. The first holds the residual points; the
/// others hold moved copies that constraints need. Constraint c has one row at each place in a slab, so a single
/// product with J serves the objective and all rows, and each place can be processed on its own. At the padding places,
/// from `count` on, the rows of J, the target and the bounds are zero.
template <Real T, Backend B>
struct SampledQp {
  Factored<T, B> jacobian;
  Tensor<T, B> target;               // [batch, 1, slab_size]
  Tensor<T, B> bounds;               // [batch, constraints, slab_size]
  Tensor<T, B> stencil;              // [constraints, slabs]
  std::vector<double> host_stencil;  // the same numbers
  Index count;
  T box = std::numeric_limits<T>::infinity();

  SampledQp(std::vector<FactorBlock> blocks, Index batch, Index points, Index slabs, std::vector<double> coefficients)
      : jacobian(std::move(blocks), batch, slabs * padded(points)),
        target(Shape{batch, 1, padded(points)}),
        bounds(Shape{batch, std::ssize(coefficients) / slabs, padded(points)}),
        stencil(to_tensor<T, B>({std::ssize(coefficients) / slabs, slabs}, coefficients)),
        host_stencil(std::move(coefficients)),
        count(points) {}

  Index batch() const { return jacobian.batch(); }
  Index parameters() const { return jacobian.parameters(); }
  Index slab_size() const { return padded(count); }
  Index slabs() const { return stencil.shape()[1]; }
  Index constraints() const { return stencil.shape()[0]; }
};

}  // namespace heap::detail
