#pragma once

#include <heap/qp/jacobian/sampled_qp.hpp>
#include <heap/tensor/random.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace heap::test {

/// A batch of random QPs on 45 points with 61 parameters. Two of the blocks share their inputs, and one is narrow.
template <Real T, Backend B = Cpu>
detail::SampledQp<T, B> random_factored_qp(Index batch, Index slabs, std::vector<double> stencil, std::uint64_t seed) {
  detail::SampledQp<T, B> qp({{0, 4, 4, 11, 0}, {15, 9, 24, 1, 44}, {0, 4, 25, 2, 53}}, batch, 45, slabs,
                             std::move(stencil));
  const auto fill = [&](const View<T, B>& view) {
    const auto kept = view.slice(-1, 0, qp.count);
    kept.assign(random_normal<T, B>(kept.shape(), detail::split_key(seed++, 0)));
  };
  fill(qp.jacobian.factors().split(2, slabs, qp.slab_size()));
  fill(qp.target.view());
  fill(qp.bounds.view());
  return qp;
}

/// [batch, points, parameters], entry by entry from the definition.
template <Real T>
Tensor<T> multiplied_out(const detail::Factored<T, Cpu>& jacobian) {
  Tensor<T> dense(Shape{jacobian.batch(), jacobian.points(), jacobian.parameters()});
  const auto rows = jacobian.factors();
  for (const detail::FactorBlock& block : jacobian.blocks()) {
    for (int i = 0; i < block.inputs; ++i) {
      for (int j = 0; j < block.deltas; ++j) {
        dense.view()
            .pick(2, block.offset + i * block.deltas + j)
            .assign(rows.pick(1, block.input_row + i) * rows.pick(1, block.delta_row + j));
      }
    }
  }
  return dense;
}

}  // namespace heap::test
