#pragma once

#include <heap/core/math.hpp>

#include <cstdint>
#include <numbers>

namespace heap::detail {

struct RandomWords {
  std::uint32_t first;
  std::uint32_t second;
};

/// Threefry-2x32 with 20 rounds (Salmon et al., SC 2011): a random function of key and counter. With no state to
/// carry, any thread of any backend can draw any number, and draws the same one.
HEAP_INLINE RandomWords threefry(std::uint64_t key, std::uint32_t first, std::uint32_t second) {
  const auto low = static_cast<std::uint32_t>(key);
  const auto high = static_cast<std::uint32_t>(key >> 32);
  const std::uint32_t schedule[3] = {low, high, low ^ high ^ 0x1BD11BDAU};
  constexpr int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  first += low;
  second += high;
  HEAP_UNROLL
  for (std::uint32_t round = 0; round < 20; ++round) {
    const int turn = rotations[round % 8];
    first += second;
    second = ((second << turn) | (second >> (32 - turn))) ^ first;
    if (round % 4 == 3) {
      const std::uint32_t injection = round / 4 + 1;
      first += schedule[injection % 3];
      second += schedule[(injection + 1) % 3] + injection;
    }
  }
  return {first, second};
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

/// The random numbers at counters (`index` + lane, `stream`). They are the same in `float` and `double`, to rounding.
template <LaneType V>
HEAP_HD Draw<V> draw(std::uint64_t key, Index index, Index stream) {
  using T = typename V::Scalar;
  T uniform[V::size];
  T radius[V::size];
  T angle[V::size];
  for (int lane = 0; lane < V::size; ++lane) {
    const RandomWords words =
        threefry(key, static_cast<std::uint32_t>(index) + lane, static_cast<std::uint32_t>(stream));
    uniform[lane] = static_cast<T>(static_cast<std::int32_t>(words.first >> 9));
    radius[lane] = static_cast<T>(static_cast<std::int32_t>(words.second >> 9));
    angle[lane] = static_cast<T>(static_cast<std::int32_t>((words.first & 511U) << 9 | (words.second & 511U)));
  }
  const V length = sqrt(-2 * log((V::load(radius) + 0.5) * 0x1p-23));
  return {(V::load(uniform) + 0.5) * 0x1p-23, length * cos((V::load(angle) + 0.5) * (0x1p-17 * std::numbers::pi))};
}

/// A sequence of random numbers for host code. Its whole state is the key and the position.
struct Random {
  std::uint64_t key = 0;
  std::uint64_t position = 0;

  std::uint64_t next_key() { return split_key(key, position++); }
  double uniform() { return (static_cast<double>(next_key() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double lower, double upper) { return lower + (upper - lower) * uniform(); }
  double normal() { return draw<Lane<double>>(next_key(), 0, 0).normal[0]; }
  Index below(Index count) { return static_cast<Index>(next_key() % static_cast<std::uint64_t>(count)); }
};

}  // namespace heap::detail
