#pragma once

#include <heap/ad/operations.hpp>
#include <heap/tensor/random.hpp>

#include <cmath>
#include <cstdint>

namespace heap::detail {

struct HypernetworkSizes {
  Index inputs = 0;
  Index outputs = 0;
  Index width = 1000;
  Index blocks = 5;
};

/// The share of each block's activations that training drops, and the key that says which.
struct Dropout {
  double rate = 0;
  std::uint64_t key = 0;
  Index first_row = 0;  // of this batch in a larger one, whose mask it then shares
};

/// The rows of a uniform random matrix, from `first_row` on.
struct UniformRowsNode {
  std::uint64_t key;
  Index first_row;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    return draw_uniform<V>(key, at[3], first_row + at[2]);
  }
  bool clashes(const Footprint& /*target*/, const Shape& /*shape*/) const { return false; }
};

/// A ResNet: h = relu(linear(x)), then `blocks` times h += relu(linear(h)), then linear(h). The last layer starts at
/// zero, and so do the outputs. The weights are one flat tensor, each layer an [inputs + 1, outputs] matrix in it whose
/// last row is the bias.
template <Real T, Backend B = Cpu>
class Hypernetwork {
 public:
  Hypernetwork(const HypernetworkSizes& sizes, std::uint64_t seed)
      : sizes_(sizes), weights_(Shape{weight_count(sizes)}) {
    for (Index index = 0; index <= sizes_.blocks; ++index) {
      const View<T, B> matrix = layer(weights_.view(), index).slice(0, 0, fan_in(index));
      // With a variance of 1 / (width blocks) in the blocks, h stays of the input's size however deep the network is.
      const double variance = 1.0 / static_cast<double>(fan_in(index) * (index == 0 ? 1 : sizes_.blocks));
      matrix.assign((2 * uniform(matrix.shape(), split_key(seed, index)) - 1) * std::sqrt(3 * variance));
    }
  }

  Hypernetwork(const HypernetworkSizes& sizes, Tensor<T, B> weights) : sizes_(sizes), weights_(std::move(weights)) {
    require(weights_.shape() == Shape{weight_count(sizes)}, "hypernetwork: the weights have the shape ",
            weights_.shape(), ", expected ", Shape{weight_count(sizes)});
  }

  static Index weight_count(const HypernetworkSizes& sizes) {
    require_between(static_cast<double>(sizes.inputs), 1, 1e8, "hypernetwork: inputs");
    require_between(static_cast<double>(sizes.outputs), 1, 1e8, "hypernetwork: outputs");
    require_between(static_cast<double>(sizes.width), 1, 1e6, "hypernetwork: width");
    require_between(static_cast<double>(sizes.blocks), 0, 1e3, "hypernetwork: blocks");
    return (sizes.inputs + 1) * sizes.width + (sizes.width + 1) * (sizes.blocks * sizes.width + sizes.outputs);
  }

  const HypernetworkSizes& sizes() const { return sizes_; }
  View<T, B> weights() { return weights_.view(); }
  View<const T, B> weights() const { return weights_.view(); }

  /// Layer `index`, from 0 to blocks + 1, of a view or Var laid out like the weights.
  template <class Flat>
  Flat layer(const Flat& flat, Index index) const {
    const Index first =
        index == 0 ? 0 : (sizes_.inputs + 1) * sizes_.width + (index - 1) * (sizes_.width + 1) * sizes_.width;
    const Index rows = fan_in(index) + 1;
    const Index columns = index > sizes_.blocks ? sizes_.outputs : sizes_.width;
    return flat.slice(0, first, rows * columns).split(0, rows, columns);
  }

  /// output [batch, outputs] from input [batch, inputs]. `workspace` grows when it has to, and nothing else allocates.
  void forward(ConstView<T, B> input, const View<T, B>& output, Tensor<T, B>& workspace,
               const Dropout& dropout = {}) const {
    const Index batch = batch_of(input.shape());
    require(output.shape() == Shape{batch, sizes_.outputs}, "hypernetwork: the output has the shape ", output.shape(),
            ", expected ", Shape{batch, sizes_.outputs});
    const Shape needed{2, batch, sizes_.width};
    if (workspace.size() < needed.size()) workspace = Tensor<T, B>::uninitialized(needed);
    const View<T, B> both(workspace.data(), needed);
    const View<T, B> hidden = both[0];
    const View<T, B> branch = both[1];

    affine_into(hidden, input, layer(weights(), 0));
    hidden.assign(relu(hidden));
    for (Index index = 1; index <= sizes_.blocks; ++index) {
      affine_into(branch, hidden, layer(weights(), index));
      if (dropout.rate > 0) branch *= mask_of(dropout, index, batch);
      hidden += relu(branch);
    }
    affine_into(output, hidden, layer(weights(), sizes_.blocks + 1));
  }

  /// The same on the input's tape, whose `backward` adds to `gradient`, laid out like the weights.
  Var<T, B> forward(const Var<T, B>& input, const View<T, B>& gradient, const Dropout& dropout = {}) const {
    const Shape shape{batch_of(input.shape()), sizes_.width};
    require(dropout.rate >= 0 && dropout.rate < 1, "dropout must be at least 0 and below 1, got ", dropout.rate);
    Tape<T, B>& tape = input.tape();
    const Var<T, B> flat = tape.parameter(weights(), gradient);

    Var<T, B> hidden = relu(affine(input, layer(flat, 0)));
    for (Index index = 1; index <= sizes_.blocks; ++index) {
      Var<T, B> branch = relu(affine(hidden, layer(flat, index)));
      if (dropout.rate > 0) {
        const View<T, B> mask = tape.scratch(shape);
        mask.assign(mask_of(dropout, index, shape[0]));
        branch = branch * tape.constant(mask);
      }
      hidden = hidden + branch;
    }
    return affine(hidden, layer(flat, sizes_.blocks + 1));
  }

 private:
  Index fan_in(Index index) const { return index == 0 ? sizes_.inputs : sizes_.width; }

  Index batch_of(const Shape& input) const {
    require(input.rank() == 2 && input[1] == sizes_.inputs, "hypernetwork: the input has the shape ", input,
            ", expected [batch, ", sizes_.inputs, "]");
    return input[0];
  }

  static Expression<T, B, UniformRowsNode> uniform(const Shape& shape, std::uint64_t key, Index first_row = 0) {
    return {{}, {key, first_row}, shape};
  }

  auto mask_of(const Dropout& dropout, Index block, Index batch) const {
    return (uniform({batch, sizes_.width}, split_key(dropout.key, block), dropout.first_row) >= dropout.rate) /
           (1 - dropout.rate);
  }

  static void affine_into(const View<T, B>& out, ConstView<T, B> input, ConstView<T, B> matrix) {
    const Index inputs = input.shape()[1];
    out.assign(matrix[inputs]);
    matmul_into(out, input, matrix.slice(0, 0, inputs), 1, 1);
  }

  static Var<T, B> affine(const Var<T, B>& input, const Var<T, B>& matrix) {
    const Index inputs = input.shape()[1];
    return input.tape().node(
        {input.shape()[0], matrix.shape()[1]}, {input, matrix},
        [&](const View<T, B>& out) { affine_into(out, input.value(), matrix.value()); },
        [input, factor = matrix.slice(0, 0, inputs), bias = matrix[inputs]](const auto& /*out*/, const auto& seed) {
          if (!input.is_constant()) add_product(input.gradient(), seed, factor.value().transposed());
          add_product(factor.gradient(), input.value().transposed(), seed);
          bias.accumulate(seed);
        });
  }

  HypernetworkSizes sizes_;
  Tensor<T, B> weights_;
};

}  // namespace heap::detail
