#pragma once

#include <heap/core/lanes.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace heap::HEAP_SIMD::detail {

/// Elementary functions on one SIMD register, good to a few units in the last place: a range reduction, then a Taylor
/// polynomial. `sin` and `cos` lose accuracy beyond |x| = 1e4 (`float`) or 1e6 (`double`); `exp` flushes subnormals.
template <Real T, int Width>
struct SeriesMath {
  using R = typename RegisterOf<T, Width>::type;
  using Word = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;
  using Bits = typename RegisterOf<Word, Width>::type;
  using Limits = std::numeric_limits<T>;

  static constexpr bool single = std::same_as<T, float>;
  static constexpr int mantissa = Limits::digits - 1;
  static constexpr Word bias = Limits::max_exponent - 1;
  /// Adding this rounds to an integer, and leaves that integer in the low bits.
  static constexpr T rounder = T{1.5} * static_cast<T>(Word{1} << mantissa);
  static constexpr T largest_exponent = single ? 88.3 : 709.4;
  static constexpr T smallest_exponent = single ? -87.3 : -708.3;

  HEAP_HD static R all(T value) { return value - R{}; }
  HEAP_HD static Bits bits(R value) { return same_bits<Bits>(value); }
  HEAP_HD static R real(Bits value) { return same_bits<R>(value); }

  template <class To, class From>
  HEAP_INLINE static To same_bits(From value) {
    if constexpr (Width == 1) {
      return std::bit_cast<To>(value);
    } else {
      return (To)value;  // nvcc has no other vector cast
    }
  }

  static constexpr double inverse_factorial(int n) { return n < 2 ? 1.0 : inverse_factorial(n - 1) / n; }

  /// 1/First! + x/(First + Step)! + ... up to the term of Last.
  template <int First, int Step, int Last>
  HEAP_HD static R factorial_series(R x) {
    constexpr T coefficient = static_cast<T>(inverse_factorial(First));
    if constexpr (First >= Last) {
      return all(coefficient);
    } else {
      return coefficient + x * factorial_series<First + Step, Step, Last>(x);
    }
  }

  /// Splits e^x into scale * (1 + rest), with scale a power of two.
  static R split_exp(R x, R& scale) {
    const R shifted = x * std::numbers::log2e_v<T> + rounder;
    const R power = shifted - rounder;
    constexpr double ln2_head = 0.693145751953125;
    const R r = x - power * static_cast<T>(ln2_head) - power * static_cast<T>(1.42860682030941723212e-6);
    scale = real((bits(shifted) + bias) << mantissa);
    return r * factorial_series < 1, 1, single ? 7 : 13 > (r);
  }

  static R exp(R x) {
    R scale;
    const R rest = split_exp(x, scale);
    const R value = x > largest_exponent ? all(Limits::infinity()) : scale + scale * rest;
    return x < smallest_exponent ? R{} : value;
  }

  static R tanh(R x) {
    x = x > T{20} ? all(20) : x;
    x = x < T{-20} ? all(-20) : x;
    R scale;
    const R rest = split_exp(x + x, scale);
    const R exp_minus_one = scale * rest + (scale - 1);
    return exp_minus_one / (exp_minus_one + 2);
  }

  static R log(R x) {
    const R boost = x < Limits::min() ? all(mantissa) : R{};
    const R normal = x < Limits::min() ? x * static_cast<T>(Word{1} << mantissa) : x;
    const Bits exponent = (bits(normal * std::numbers::sqrt2_v<T>) >> mantissa) - bias;
    const R fraction = real(bits(normal) - (exponent << mantissa));
    const R s = (fraction - 1) / (fraction + 1);
    R series{};
    HEAP_UNROLL
    for (int k = single ? 9 : 21; k > 0; k -= 2) series = series * (s * s) + T{2} / static_cast<T>(k);
    const R power = real(bits(all(rounder)) + exponent) - rounder - boost;
    R value = power * std::numbers::ln2_v<T> + s * series;
    value = x < Limits::infinity() ? value : x;
    value = x == T{0} ? all(-Limits::infinity()) : value;
    return x < T{0} ? all(Limits::quiet_NaN()) : value;
  }

  /// sin(x + pi * phase), for a phase of 0 or 1/2.
  HEAP_HD static R shifted_sin(R x, T phase) {
    const R shifted = (x * std::numbers::inv_pi_v<T> + phase) + rounder;
    const R turns = (shifted - rounder) - phase;
    R r = x - turns * T{3.140625};
    r -= turns * static_cast<T>(9.67502593994140625e-4);
    r -= turns * static_cast<T>(1.5099579909783764e-7);
    const R value = r * factorial_series < 1, 2, single ? 13 : 21 > (-r * r);
    return real(bits(value) ^ (bits(shifted) << (8 * sizeof(T) - 1)));
  }

  static R sin(R x) { return shifted_sin(x, 0); }
  static R cos(R x) { return shifted_sin(x, 0.5); }

  /// Near 0 by its Taylor series. Elsewhere erfc(x) e^(x²) is a polynomial in (x − 2) / (x + 2), a Chebyshev fit.
  static R erf(R x) {
    constexpr double fit[] = {-3.293367922046562e-07,  -5.04571132574258e-07,  1.0557849981880937e-06,
                              3.778302790211546e-06,   1.4479562897572207e-06, -1.3965939699241742e-05,
                              -2.7592650029862432e-05, 2.7525148521881573e-05, 0.00017436285513930343,
                              4.3555641243885816e-05,  -0.0009819771553749572, -0.0008471432535586284,
                              0.006997461744502038,    0.0037328924044099385,  -0.0789785810158316,
                              0.2416581942424656,      -0.4271858474139578,    0.25539567631050575};
    R size = x < T{0} ? -x : x;
    size = size > T{6} ? all(6) : size;
    const R s = (size - 2) / (size + 2);
    R scaled{};
    HEAP_UNROLL
    for (const double coefficient : fit) scaled = scaled * s + static_cast<T>(coefficient);
    const R far = 1 - scaled * exp(-size * size);
    return size < T{0.5} ? x * erf_series<0>(-x * x) : x < T{0} ? -far : far;
  }

  template <int Term>
  static R erf_series(R x) {
    constexpr T coefficient = static_cast<T>(2 * std::numbers::inv_sqrtpi * inverse_factorial(Term) / (2 * Term + 1));
    if constexpr (Term == 12) {
      return all(coefficient);
    } else {
      return coefficient + x * erf_series<Term + 1>(x);
    }
  }

  static R sqrt(R x) {
    T values[Width];
    __builtin_memcpy(values, &x, sizeof(x));
    for (T& value : values) value = std::sqrt(value);
    __builtin_memcpy(&x, values, sizeof(x));
    return x;
  }
};

template <Real T, int Width>
struct RegisterMath : SeriesMath<T, Width> {};

template <Real T>
struct RegisterMath<T, 1> {
  HEAP_INLINE static T exp(T x) { return std::exp(x); }
  HEAP_INLINE static T tanh(T x) { return std::tanh(x); }
  HEAP_INLINE static T log(T x) { return std::log(x); }
  HEAP_INLINE static T erf(T x) { return std::erf(x); }
  HEAP_INLINE static T sqrt(T x) { return std::sqrt(x); }
#if defined(__CUDA_ARCH__)
  // CUDA's own keep an array for huge arguments, which would give a stack to every kernel that draws a normal number.
  HEAP_INLINE static T sin(T x) { return SeriesMath<T, 1>::shifted_sin(x, 0); }
  HEAP_INLINE static T cos(T x) { return SeriesMath<T, 1>::shifted_sin(x, 0.5); }
#else
  HEAP_INLINE static T sin(T x) { return std::sin(x); }
  HEAP_INLINE static T cos(T x) { return std::cos(x); }
#endif
};

}  // namespace heap::HEAP_SIMD::detail
