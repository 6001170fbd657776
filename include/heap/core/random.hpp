#pragma once

#include <heap/core/math.hpp>

#include <cstdint>
#include <numbers>

namespace heap::HEAP_SIMD::detail {

struct RandomWords {
  std::uint32_t first;
  std::uint32_t second;
};

/// Threefry-2x32 with 20 rounds (Salmon et al., SC 2011): a random function of key and counter. With no state to
/// carry, any thread of any backend can draw any number, and draws the same one. This turns counters into their random
/// words in place, a `Word` being one of 32 bits or a register of them. Each round waits for the last, so a core needs
/// several counters at once to be busy.
template <class Word, int Count>
HEAP_INLINE void threefry(std::uint64_t key, Word (&first)[Count], Word (&second)[Count]) {
  const auto low = static_cast<std::uint32_t>(key);
  const auto high = static_cast<std::uint32_t>(key >> 32);
  const std::uint32_t schedule[3] = {low, high, low ^ high ^ 0x1BD11BDAU};
  constexpr int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  HEAP_UNROLL
  for (std::uint32_t round = 0; round <= 20; ++round) {
    const int turn = rotations[round % 8];
    HEAP_UNROLL
    for (int c = 0; c < Count; ++c) {
      if (round % 4 == 0) {
        first[c] += schedule[round / 4 % 3];
        second[c] += schedule[(round / 4 + 1) % 3] + round / 4;
      }
      if (round == 20) continue;
      first[c] += second[c];
      second[c] = ((second[c] << turn) | (second[c] >> (32 - turn))) ^ first[c];
    }
  }
}

HEAP_INLINE RandomWords threefry(std::uint64_t key, std::uint32_t first, std::uint32_t second) {
  std::uint32_t firsts[] = {first};
  std::uint32_t seconds[] = {second};
  threefry(key, firsts, seconds);
  return {firsts[0], seconds[0]};
}

/// The key of an independent stream: number `index` under `key`.
HEAP_INLINE std::uint64_t split_key(std::uint64_t key, std::uint64_t index) {
  const RandomWords words = threefry(key, static_cast<std::uint32_t>(index), ~static_cast<std::uint32_t>(index >> 32));
  return (std::uint64_t{words.first} << 32) | words.second;
}

template <LaneType V>
struct Draw {
  V uniform;  // in (0, 1)
  V normal;   // independent of `uniform`
};

/// The words at counters (`index` + lane, `stream` + s), for `Size` lanes and `Streams` values of s.
template <int Size, int Streams>
struct RandomBlock {
  std::uint32_t first[Streams][Size];
  std::uint32_t second[Streams][Size];

  HEAP_HD RandomBlock(std::uint64_t key, Index index, Index stream) {
    constexpr int width = Size < register_width<float> ? Size : register_width<float>;
    using Word = typename RegisterOf<std::uint32_t, width>::type;
    std::uint32_t lanes[width];
    for (int lane = 0; lane < width; ++lane) lanes[lane] = static_cast<std::uint32_t>(index) + lane;
    Word leading;
    __builtin_memcpy(&leading, lanes, sizeof(leading));
    constexpr int count = Streams * Size / width;
    Word firsts[count];
    Word seconds[count];
    HEAP_UNROLL
    for (int c = 0; c < count; ++c) {
      firsts[c] = leading + static_cast<std::uint32_t>(c * width % Size);
      seconds[c] = Word{} + static_cast<std::uint32_t>(stream + c * width / Size);
    }
    threefry(key, firsts, seconds);
    HEAP_UNROLL
    for (int c = 0; c < count; ++c) {
      __builtin_memcpy(&first[c * width / Size][c * width % Size], &firsts[c], sizeof(Word));
      __builtin_memcpy(&second[c * width / Size][c * width % Size], &seconds[c], sizeof(Word));
    }
  }

  template <LaneType V>
  HEAP_INLINE V uniform(int s) const {
    return (whole<V>([&](int lane) { return first[s][lane] >> 9; }) + 0.5) * 0x1p-23;
  }

  /// By Box and Muller's transform.
  template <LaneType V>
  HEAP_INLINE V normal(int s) const {
    const V radius = whole<V>([&](int lane) { return second[s][lane] >> 9; });
    const V angle = whole<V>([&](int lane) { return (first[s][lane] & 511U) << 9 | (second[s][lane] & 511U); });
    return sqrt(-2 * log((radius + 0.5) * 0x1p-23)) * cos((angle + 0.5) * (0x1p-17 * std::numbers::pi));
  }

 private:
  template <LaneType V, class Bits>
  HEAP_INLINE static V whole(const Bits& bits) {
    return V::generate([&](int lane) { return static_cast<std::int32_t>(bits(lane)); });
  }
};

/// The random numbers at counters (`index` + lane, `stream`). They are the same in `float` and `double`, to rounding.
template <LaneType V>
HEAP_HD Draw<V> draw(std::uint64_t key, Index index, Index stream) {
  const RandomBlock<V::size, 1> block(key, index, stream);
  return {block.template uniform<V>(0), block.template normal<V>(0)};
}

template <LaneType V>
HEAP_HD V draw_uniform(std::uint64_t key, Index index, Index stream) {
  return RandomBlock<V::size, 1>(key, index, stream).template uniform<V>(0);
}

/// A sequence of random numbers for host code. Its whole state is the key and the position.
struct Random {
  std::uint64_t key = 0;
  std::uint64_t position = 0;

  std::uint64_t next_key() { return split_key(key, position++); }
  double uniform() { return (static_cast<double>(next_key() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double lower, double upper) { return lower + (upper - lower) * uniform(); }
  double normal() { return draw<Lane<double>>(next_key(), 0, 0).normal[0]; }
  /// As many calls of `normal` as there are lanes.
  template <LaneType V>
  V normals() {
    RandomBlock<V::size, 1> block(key, static_cast<Index>(position), ~static_cast<std::uint32_t>(position >> 32));
    position += V::size;
    for (int lane = 0; lane < V::size; ++lane) {
      const RandomWords words = threefry(std::uint64_t{block.first[0][lane]} << 32 | block.second[0][lane], 0, 0);
      block.first[0][lane] = words.first;
      block.second[0][lane] = words.second;
    }
    return block.template normal<V>(0);
  }
  Index below(Index count) { return static_cast<Index>(next_key() % static_cast<std::uint64_t>(count)); }
};

}  // namespace heap::HEAP_SIMD::detail
