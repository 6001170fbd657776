#pragma once

#include <heap/core/random.hpp>
#include <heap/tensor/tensor.hpp>

#include <cstdint>

namespace heap {
namespace detail {

template <bool Normal>
struct RandomNode {
  std::uint64_t key;
  Coord extents;

  template <LaneType V>
  HEAP_INLINE V load(const Coord& at) const {
    const Draw<V> numbers = draw<V>(key, at[3], (at[0] * extents[1] + at[1]) * extents[2] + at[2]);
    return Normal ? numbers.normal : numbers.uniform;
  }
  bool clashes(const Footprint& /*target*/, const Shape& /*shape*/) const { return false; }
};

template <bool Normal, Real T, Backend B>
Tensor<T, B> random_tensor(const Shape& shape, std::uint64_t seed) {
  return Expression<T, B, RandomNode<Normal>>{{}, {seed, shape.extents()}, shape};
}

}  // namespace detail

/// Standard normal numbers. A seed gives the same ones, to rounding, in every precision and on every backend.
template <Real T, Backend B = Cpu>
Tensor<T, B> random_normal(const Shape& shape, std::uint64_t seed) {
  return detail::random_tensor<true, T, B>(shape, seed);
}

/// Uniform numbers in (0, 1).
template <Real T, Backend B = Cpu>
Tensor<T, B> random_uniform(const Shape& shape, std::uint64_t seed) {
  return detail::random_tensor<false, T, B>(shape, seed);
}

}  // namespace heap
