#pragma once

#include <heap/core/random.hpp>

#include <bit>
#include <cstdint>
#include <vector>

/// Scrambled Sobol points. Every binary fraction here is stored with its bits reversed: the first digit is bit 0.
namespace heap::HEAP_SIMD::detail {

inline constexpr int sobol_bits = 30;  // an index has no more

/// Whether the powers of x, modulo a polynomial over GF(2), run through all residues but zero.
inline bool is_primitive(std::uint32_t polynomial) {
  const std::uint32_t top = std::bit_floor(polynomial);
  std::uint32_t order = 0;
  for (std::uint32_t power = 1; order == 0 || (power != 1 && order < top); ++order) {
    power <<= 1;
    if ((power & top) != 0) power ^= polynomial;
  }
  return order == top - 1;
}

/// The direction numbers, [dim, sobol_bits]. The axes take the primitive polynomials in order, and the first numbers of
/// each, which any odd values may fill, are drawn once and for all.
inline std::vector<std::uint32_t> sobol_directions(int dim) {
  std::vector<std::uint32_t> all(std::size_t{sobol_bits} * dim);
  Random random{0x50B0};
  std::uint32_t polynomial = 1;
  for (int axis = 0; axis < dim; ++axis) {
    while (axis > 0 && !is_primitive(polynomial += 2)) continue;
    const int degree = axis > 0 ? std::countr_zero(std::bit_floor(polynomial)) : sobol_bits;
    std::uint32_t* own = &all[std::size_t{sobol_bits} * axis];
    for (int k = 0; k < degree; ++k) own[k] = 1U << k | (axis > 0 ? random.below(Index{1} << k) : 0);
    for (int k = degree; k < sobol_bits; ++k) {
      own[k] = own[k - degree] << degree;
      for (int j = 1; j <= degree; ++j) own[k] ^= (polynomial >> (degree - j) & 1U) * own[k - j];
    }
  }
  return all;
}

/// One coordinate of point `index`, in (0, 1), under each lane's own scrambling. A product carries only towards later
/// digits, so this hash of Laine and Karras (2011) permutes each digit by those before it, as Owen's scrambling does.
template <LaneType V>
HEAP_INLINE V sobol_uniform(const std::uint32_t* directions, std::uint32_t index, const std::uint32_t* seeds) {
  using Word = typename RegisterOf<std::uint32_t, V::size>::type;
  std::uint32_t plain = 0;
  for (; index != 0; index >>= 1, ++directions) plain ^= (index & 1U) * *directions;
  Word word;
  __builtin_memcpy(&word, seeds, sizeof(word));
  word += plain;
  word ^= word * 0x6C50B47CU;
  word ^= word * 0xB82F1E52U;
  word ^= word * 0xC7AFE638U;
  word ^= word * 0x8D22F6E6U;
  word = (word & 0x55555555U) << 1 | (word >> 1 & 0x55555555U);
  word = (word & 0x33333333U) << 2 | (word >> 2 & 0x33333333U);
  word = (word & 0x0F0F0F0FU) << 4 | (word >> 4 & 0x0F0F0F0FU);
  word = (word & 0x00FF00FFU) << 8 | (word >> 8 & 0x00FF00FFU);
  word = word << 16 | word >> 16;
  std::int32_t digits[V::size];  // signed, which converts faster; that only swaps the halves of the interval
  __builtin_memcpy(digits, &word, sizeof(word));
  return (V::generate([&](int lane) { return digits[lane]; }) + 0.5) * 0x1p-32 + 0.5;
}

template <LaneType V, int Count>
HEAP_INLINE V polynomial_of(const V& x, const double (&coefficients)[Count]) {
  V total = coefficients[0];
  HEAP_UNROLL
  for (int k = 1; k < Count; ++k) total = total * x + coefficients[k];
  return total;
}

/// The standard normal's quantile, to a relative 1.2e-9. In the bulk it is a Chebyshev fit in log(4 p (1 − p)), the
/// variable of Giles (2010), and in the tails Acklam's rational approximation.
template <LaneType V>
HEAP_INLINE V normal_from_uniform(const V& share) {
  constexpr double fit[] = {-4.201602744273e-11, 6.382681094483e-11, 3.044114889324e-09,  -1.693987820605e-08,
                            -6.643203763937e-08, 1.280129329149e-06, -4.945647084624e-06, -3.598602155218e-05,
                            0.0005517185166948,  -0.002365058841596, -0.01622989787929,   0.6834339828194,
                            4.59207024925};
  constexpr double tail_above[] = {-0.007784894002430293, -0.3223964580411365, -2.400758277161838,
                                   -2.549732539343734,    4.374664141464968,   2.938163982698783};
  constexpr double tail_below[] = {0.007784695709041462, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1};
  const V centred = share - 0.5;
  const V tail = min(share, 1 - share);
  const V central = centred * polynomial_of(-3 - log(4 * tail * (1 - tail)), fit);
  const V is_far = tail < 6.21e-4;
  if (sum_lanes(is_far) == 0) return central;
  const V depth = sqrt(-2 * log(tail));
  const V far = polynomial_of(depth, tail_above) / polynomial_of(depth, tail_below);
  return select(is_far, select(centred < 0, far, -far), central);
}

}  // namespace heap::HEAP_SIMD::detail
