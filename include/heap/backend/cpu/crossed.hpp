#pragma once

#include <heap/backend/cpu/dots.hpp>

#include <cstdint>
#include <cstring>
#include <utility>

namespace heap::HEAP_SIMD::detail {

/// Dot products with a few rows that serve many times. Those are crossed first, so that a register runs across the rows
/// and not along one, and no sum has to be gathered from its lanes. A lane of 64 bits holds two neighbouring `float`s,
/// so that 40 rows fill whole registers in either precision.
template <Real T>
struct Crossed {
  static constexpr int depth = register_width<T> / register_width<double>;  // numbers in a lane
  static constexpr int lanes = register_width<double>;
  static constexpr int registers = register_count == 32 ? 5 : 2;
  static constexpr int rows = registers * lanes;
  static constexpr int partners = 5;  // the rows that meet them at a time

  /// out[length / depth][rows] lanes, from the first `count` rows of `in` and zeros. `length` is of whole registers.
  [[gnu::noinline]] static void cross(T* out, Lines<const T> in, Index count, Index length) {
    for (Index first = 0; first < rows; first += lanes) {
      for (Index k = 0; k < length; k += V::size) {
        Words square[lanes];
        HEAP_UNROLL
        for (int j = 0; j < lanes; ++j) {
          square[j] = first + j < count ? (Words)V::load(in.from(first + j).data + k).part[0] : Words{};
        }
        transpose(square);
        HEAP_UNROLL
        for (int j = 0; j < lanes; ++j) {
          std::memcpy(out + (k + j * depth) * rows + first * depth, &square[j], sizeof(Words));
        }
      }
    }
  }

  /// out[i][j] += a_i · (crossed row j), for `count` rows of `a` and all `rows` of the others.
  static void add_dots(Lines<T> out, Lines<const T> a, Index count, const T* crossed, Index length) {
    Index i = 0;
    for (; i + partners <= count; i += partners) add_tile<partners>(out.from(i), a.from(i), crossed, length);
    for (; i < count; ++i) add_tile<1>(out.from(i), a.from(i), crossed, length);
  }

 private:
  using V = HalfPacket<T>;
  using Sums = Lanes<T, lanes, 1>;
  using Words = typename RegisterOf<std::uint64_t, lanes>::type;

  template <int Count>
  [[gnu::noinline]] static void add_tile(Lines<T> out, Lines<const T> a, const T* crossed, Index length) {
    V sums[Count * registers];
    HEAP_UNROLL
    for (int s = 0; s < Count * registers; ++s) sums[s] = 0;
    for (Index k = 0; k < length; k += depth) {
      V held[registers];
      HEAP_UNROLL
      for (int r = 0; r < registers; ++r) held[r] = V::load(crossed + k * rows + r * V::size);
      HEAP_UNROLL
      for (int i = 0; i < Count; ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, a.from(i).data + k, depth * sizeof(T));
        V repeated;
        repeated.part[0] = (typename V::Register)(Words{} + word);
        HEAP_UNROLL
        for (int r = 0; r < registers; ++r) sums[i * registers + r] += held[r] * repeated;
      }
    }
    HEAP_UNROLL
    for (int s = 0; s < Count * registers; ++s) {
      T* target = out.from(s / registers).data + s % registers * lanes;
      (Sums::load(target) + lane_sums(sums[s], std::make_integer_sequence<int, lanes>())).store(target);
    }
  }

  template <int... I>
  [[gnu::always_inline]] static Sums lane_sums(const V& value, std::integer_sequence<int, I...> /*each*/) {
    if constexpr (depth == 1) {
      return value;
    } else {
      const auto whole = value.part[0];
      const auto both = whole + (typename V::Register)((Words)whole >> 32);
      Sums sums;
      sums.part[0] = typename Sums::Register{both[2 * I]...};
      return sums;
    }
  }

  /// Every second lane of the two.
  template <int First, int... I>
  [[gnu::always_inline]] static Words alternate(Words a, Words b, std::integer_sequence<int, I...> /*half*/) {
    return Words{a[2 * I + First]..., b[2 * I + First]...};
  }

  [[gnu::always_inline]] static void transpose(Words (&square)[lanes]) {
    if constexpr (lanes > 1) {
      constexpr auto half = std::make_integer_sequence<int, lanes / 2>();
      HEAP_UNROLL
      for (int round = 1; round < lanes; round *= 2) {
        Words before[lanes];
        HEAP_UNROLL
        for (int j = 0; j < lanes; ++j) before[j] = square[j];
        HEAP_UNROLL
        for (int j = 0; j < lanes / 2; ++j) {
          square[j] = alternate<0>(before[2 * j], before[2 * j + 1], half);
          square[lanes / 2 + j] = alternate<1>(before[2 * j], before[2 * j + 1], half);
        }
      }
    }
  }
};

}  // namespace heap::HEAP_SIMD::detail
