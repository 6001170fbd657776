#pragma once

#include <heap/core/lanes.hpp>

/// Per-point data is stored one row per quantity, with the points along the row. Neighbouring SIMD lanes and
/// neighbouring GPU threads then read neighbouring addresses.
namespace heap::HEAP_SIMD::detail {

/// Point counts are padded to a multiple of this, so a kernel never meets part of a packet.
inline constexpr Index point_group = 32;

HEAP_HD constexpr Index padded(Index points) { return round_up(points, point_group); }

/// A row length for tall arrays. An odd number of groups keeps a column from landing in a single cache set.
HEAP_HD constexpr Index pitch_for(Index points) { return (ceil_div(points, point_group) | 1) * point_group; }

/// The column of such an array that belongs to the points in `V`.
template <LaneType V>
struct Rows {
  using Value = V;
  using Scalar = typename V::Scalar;

  Scalar* data;
  Index pitch;

  HEAP_INLINE V operator[](Index row) const { return V::load(data + row * pitch); }
  HEAP_INLINE void set(Index row, const V& value) const { value.store(data + row * pitch); }
  HEAP_INLINE void add(Index row, const V& value) const { set(row, (*this)[row] + value); }
  HEAP_INLINE Rows from(Index row) const { return {data + row * pitch, pitch}; }
};

/// The same, read-only.
template <LaneType V>
struct ConstRows {
  const typename V::Scalar* data;
  Index pitch;

  HEAP_INLINE V operator[](Index row) const { return V::load(data + row * pitch); }
  HEAP_INLINE ConstRows from(Index row) const { return {data + row * pitch, pitch}; }
};

/// A matrix that all points share. Swapping the strides transposes it.
template <Real T>
struct Weights {
  const T* data;
  Index input_stride;
  Index output_stride;
};

/// How many sums `dense` keeps in registers.
template <LaneType V>
inline constexpr int dense_block = V::size == 1 || register_count == 32 ? 8 : 5;

/// sums[j] = Σ_i weights(i, first + j) input[i]: the micro-kernel under layers, products and Gram matrices.
template <int Block, LaneType V, class Input>
HEAP_INLINE void dense_sums(V (&sums)[Block], const Weights<typename V::Scalar>& weights, Index first, Index inputs,
                            const Input& input) {
  const auto* weight = weights.data + first * weights.output_stride;
  // Started from zeros, the sums are copied about by g++, which then spills a register in the loop.
  constexpr Index peeled = V::size > 1 ? 1 : 0;
  const V leading = peeled > 0 ? input[0] : V(0);
  HEAP_UNROLL
  for (int j = 0; j < Block; ++j) sums[j] = peeled > 0 ? leading * weight[j * weights.output_stride] : leading;
  for (Index i = peeled; i < inputs; ++i) {
    const V value = input[i];
    HEAP_UNROLL
    for (int j = 0; j < Block; ++j) {
      // By registers, as the temporaries of `Lanes` make an unoptimised or sanitised build several times slower.
      const auto factor = weight[i * weights.input_stride + j * weights.output_stride];
      HEAP_UNROLL
      for (int r = 0; r < V::registers; ++r) sums[j].part[r] += value.part[r] * factor;
    }
  }
}

template <int Block, LaneType V, class Input, class Emit>
HEAP_INLINE Index dense_blocks(const Weights<typename V::Scalar>& weights, Index first, Index inputs, Index outputs,
                               const Input& input, const Emit& emit) {
  for (; first + Block <= outputs; first += Block) {
    V sums[Block];
    dense_sums(sums, weights, first, inputs, input);
    HEAP_UNROLL
    for (int j = 0; j < Block; ++j) emit(first + j, sums[j]);
  }
  return first;
}

/// Calls emit(j, Σ_i weights(i, j) input[i]) for each j below `outputs`, with at least one input. Keep `emit` short: it
/// is unrolled.
template <LaneType V, class Input, class Emit>
HEAP_INLINE void dense(const Weights<typename V::Scalar>& weights, Index inputs, Index outputs, const Input& input,
                       const Emit& emit) {
  Index done = dense_blocks<dense_block<V>, V>(weights, 0, inputs, outputs, input, emit);
  done = dense_blocks<4, V>(weights, done, inputs, outputs, input, emit);
  dense_blocks<1, V>(weights, done, inputs, outputs, input, emit);
}

/// output[j] = Σ_i weights(i, j) input[i]. Not forced inline, so its callers share one copy.
template <LaneType V>
HEAP_OUTLINE void dense_into(Rows<V> output, Weights<typename V::Scalar> weights, Index inputs, Index outputs,
                             ConstRows<V> input) {
  const auto store = [&](Index j, const V& sum) { output.set(j, sum); };
  if constexpr (V::size == 1) {
    // A GPU thread loads a weight for each multiplication; a known stride spares it computing an address as well.
    if (weights.output_stride == 1)
      return dense<V>({weights.data, weights.input_stride, 1}, inputs, outputs, input, store);
  }
  dense<V>(weights, inputs, outputs, input, store);
}

template <LaneType V>
HEAP_INLINE ConstRows<V> read_only(const Rows<V>& rows) {
  return {rows.data, rows.pitch};
}

}  // namespace heap::HEAP_SIMD::detail
