#pragma once

#include <heap/core/config.hpp>

#include <type_traits>

namespace heap {
/// A base that lets an unqualified `sin(x)` or `a + b` on the library's inner types find the functions of `heap`.
struct Operand {};
}  // namespace heap

namespace heap::HEAP_SIMD::detail {

// Device code never holds a SIMD register, and nvcc's device pass rejects the type.
#if defined(__CUDA_ARCH__)
inline constexpr int register_bytes = 0;
#else
inline constexpr int register_bytes = HEAP_SIMD_BYTES;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

template <class T, int Width>
struct RegisterOf {
  // NOLINTBEGIN(modernize-use-using): GCC drops these attributes from a dependent alias
  typedef T type __attribute__((vector_size(Width * sizeof(T))));
  typedef T unaligned __attribute__((vector_size(Width * sizeof(T)), aligned(sizeof(T))));
  // NOLINTEND(modernize-use-using)
};

template <class T>
struct RegisterOf<T, 1> {
  using type = T;
  using unaligned = T;
};

/// `Count` registers of `Width` numbers that behave as one number. A kernel is written once over this type: a CPU core
/// runs it on a `Packet` of neighbouring points, a GPU thread on a single `Lane`. Constants convert to `T`, so a
/// `double` literal never drags a `float` kernel into double precision. Comparisons give 1 or 0 in each lane.
template <Real T, int Width, int Count>
struct Lanes : Operand {
  using Scalar = T;
  using Register = typename RegisterOf<T, Width>::type;
  static constexpr int width = Width;
  static constexpr int registers = Count;
  static constexpr int size = Width * Count;

  Register part[Count];

  Lanes() = default;

  template <class S, std::enable_if_t<std::is_arithmetic_v<S>, int> = 0>
  HEAP_INLINE Lanes(S value) {  // NOLINT(google-explicit-constructor): constants mix freely with lanes
    HEAP_UNROLL
    for (int r = 0; r < Count; ++r) part[r] = static_cast<T>(value) - Register{};
  }

  HEAP_INLINE static Lanes load(const T* from) {
    Lanes out;
    HEAP_UNROLL
    for (int r = 0; r < Count; ++r) {
      out.part[r] = reinterpret_cast<const typename RegisterOf<T, Width>::unaligned*>(from)[r];
    }
    return out;
  }

  HEAP_INLINE void store(T* to) const {
    HEAP_UNROLL
    for (int r = 0; r < Count; ++r) reinterpret_cast<typename RegisterOf<T, Width>::unaligned*>(to)[r] = part[r];
  }

  /// Lane `i` holds `value_of(i)`.
  template <class F>
  HEAP_INLINE static Lanes generate(const F& value_of) {
    T values[size];
    for (int i = 0; i < size; ++i) values[i] = static_cast<T>(value_of(i));
    return load(values);
  }

  HEAP_INLINE T operator[](int lane) const {
    T values[size];
    store(values);
    return values[lane];
  }

#define HEAP_LANEWISE(signature, expression) \
  HEAP_INLINE friend Lanes signature {       \
    Lanes out;                               \
    HEAP_UNROLL                              \
    for (int r = 0; r < Count; ++r) {        \
      const Register x = a.part[r];          \
      const Register y = b.part[r];          \
      out.part[r] = (expression);            \
    }                                        \
    return out;                              \
  }
  HEAP_LANEWISE(operator+(const Lanes& a, const Lanes& b), x + y)
  HEAP_LANEWISE(operator-(const Lanes& a, const Lanes& b), x - y)
  HEAP_LANEWISE(operator*(const Lanes& a, const Lanes& b), (x) * (y))
  HEAP_LANEWISE(operator/(const Lanes& a, const Lanes& b), x / y)
  HEAP_LANEWISE(operator<(const Lanes& a, const Lanes& b), x < y ? Register{} + 1 : Register{})
  HEAP_LANEWISE(operator<=(const Lanes& a, const Lanes& b), x <= y ? Register{} + 1 : Register{})
#undef HEAP_LANEWISE

  HEAP_INLINE friend Lanes operator>(const Lanes& a, const Lanes& b) { return b < a; }
  HEAP_INLINE friend Lanes operator>=(const Lanes& a, const Lanes& b) { return b <= a; }
  HEAP_INLINE friend Lanes operator-(const Lanes& a) { return Lanes(-0.0) - a; }
  HEAP_INLINE Lanes& operator+=(const Lanes& other) { return *this = *this + other; }
  HEAP_INLINE Lanes& operator-=(const Lanes& other) { return *this = *this - other; }
  HEAP_INLINE Lanes& operator*=(const Lanes& other) { return *this = *this * other; }
  HEAP_INLINE Lanes& operator/=(const Lanes& other) { return *this = *this / other; }
};

template <Real T>
inline constexpr int register_width = register_bytes == 0 ? 1 : register_bytes / static_cast<int>(sizeof(T));

template <Real T>
using Lane = Lanes<T, 1, 1>;
template <Real T>
using HalfPacket = Lanes<T, register_width<T>, 1>;
template <Real T>
using Packet = Lanes<T, register_width<T>, 2>;

template <class V>
inline constexpr bool is_lanes = false;
template <class T, int Width, int Count>
inline constexpr bool is_lanes<Lanes<T, Width, Count>> = true;

template <class V>
concept LaneType = is_lanes<V>;

template <class T, int Width>
HEAP_INLINE T sum_register(typename RegisterOf<T, Width>::type value) {
  if constexpr (Width == 1) {
    return value;
  } else {
    typename RegisterOf<T, Width / 2>::type halves[2];
    __builtin_memcpy(halves, &value, sizeof(value));
    return sum_register<T, Width / 2>(halves[0] + halves[1]);
  }
}

template <LaneType V>
HEAP_INLINE typename V::Scalar sum_lanes(const V& value) {
  auto total = value.part[0];
  for (int r = 1; r < V::registers; ++r) total += value.part[r];
  return sum_register<typename V::Scalar, V::width>(total);
}

}  // namespace heap::HEAP_SIMD::detail
