#pragma once

#include <heap/backend/cuda/launch.hpp>

#include <concepts>

namespace heap::any_width {

/// d += a b for a warp's 16 x 8 and 8 x 8 matrices. Lane 4g + t holds rows g and g + 8 of `a` at depth t and then at
/// t + 4, column g of `b` at those depths, and columns 2t and 2t + 1 of rows g and g + 8 of `d`.
__device__ void multiply_tf32(float (&d)[4], const float (&a)[4], const float (&b)[2]);

#if defined(__CUDACC__)
__device__ inline unsigned round_to_tf32(float value) {
  // To nearest: the instruction itself would drop the low 13 bits. A NaN must not carry into the sign.
  return __float_as_uint(value) + (isfinite(value) ? 0x1000U : 0U);
}

__device__ inline void multiply_tf32(float (&d)[4], const float (&a)[4], const float (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(round_to_tf32(a[0])), "r"(round_to_tf32(a[1])), "r"(round_to_tf32(a[2])), "r"(round_to_tf32(a[3])),
        "r"(round_to_tf32(b[0])), "r"(round_to_tf32(b[1])));
#endif
}
#endif

}  // namespace heap::any_width

/// The inner loop of the factored products: one warp multiplies two tiles that lie in shared memory.
namespace heap::detail {

/// Numbers that move in one instruction. Their address must be a multiple of their size, or of 16.
template <Real T, int Count>
struct alignas(at_most(Count * sizeof(T), 16)) Pack {
  T at[Count];

  __device__ static Pack load(const T* from) { return *reinterpret_cast<const Pack*>(from); }
  __device__ void store(T* to) const { *reinterpret_cast<Pack*>(to) = *this; }
};

/// The depth of one tensor-core instruction. Tiles are filled with zeros up to a multiple of it.
inline constexpr int tensor_depth = 8;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr bool has_tf32 = false;
#else
inline constexpr bool has_tf32 = true;
#endif

/// A product held in a warp's registers, with `Height` rows and `Width` columns for each thread.
template <Real T, int Width, int Height = 4>
struct WarpTile {
  static constexpr int rows = 8 * Height;
  static constexpr int columns = 4 * Width;
  using Column = Pack<T, Height>;

  Column sums[Width] = {};

  __device__ static int first_row() { return thread_index() % warp_lanes / 4 * Height; }
  __device__ static int first_column() { return thread_index() % 4 * Width; }

  /// Adds Σ_k left[k][row] right[k][column]. The whole warp must call it.
  template <int LeftPitch, int RightPitch>
  __device__ void accumulate(const T* left, const T* right, int depth, [[maybe_unused]] bool tf32) {
    if constexpr (std::same_as<T, float> && Height == 4 && has_tf32) {
      if (tf32) return accumulate_tf32<LeftPitch, RightPitch>(left + first_row(), right, depth);
    }
    left += first_row();
    right += first_column();
    for (int k = 0; k < depth; ++k) add_outer_product(Column::load(left + k * LeftPitch), right + k * RightPitch);
  }

  /// The same with a factor on each term, and never on tensor cores. Unrolled, it would need over 128 registers.
  template <int LeftPitch, int RightPitch>
  __device__ void accumulate_scaled(const T* left, const T* right, int depth, const T* factors) {
    left += first_row();
    right += first_column();
    HEAP_ROLLED
    for (int k = 0; k < depth; ++k) {
      Column a = Column::load(left + k * LeftPitch);
      HEAP_UNROLL
      for (T& entry : a.at) entry *= factors[k];
      add_outer_product(a, right + k * RightPitch);
    }
  }

 private:
  __device__ void add_outer_product(const Column& a, const T* row) {
    constexpr int run = Width % 4 == 0 ? 4 : 2;
    HEAP_UNROLL
    for (int first = 0; first < Width; first += run) {
      const auto b = Pack<T, run>::load(row + first);
      HEAP_UNROLL
      for (int n = 0; n < Height * run; ++n)
        sums[first + n / Height].at[n % Height] += a.at[n % Height] * b.at[n / Height];
    }
  }

  /// The instruction's rows and columns are numbered so that each thread ends up with the same entries as above.
  template <int LeftPitch, int RightPitch>
  __device__ void accumulate_tf32(const float* left, const float* right, int depth) {
    const int group = thread_index() % warp_lanes / 4;
    right += group / 2 * Width + group % 2;
    HEAP_ROLLED
    for (int top = 0; top < depth; top += tensor_depth) {
      const int k = top + thread_index() % 4;
      const Column near = Column::load(left + k * LeftPitch);
      const Column far = Column::load(left + (k + 4) * LeftPitch);
      HEAP_UNROLL
      for (int j = 0; j < Width; j += 2) {
        const float b[2] = {right[k * RightPitch + j], right[(k + 4) * RightPitch + j]};
        HEAP_UNROLL
        for (int i = 0; i < 4; i += 2) {
          float d[4] = {sums[j].at[i], sums[j + 1].at[i], sums[j].at[i + 1], sums[j + 1].at[i + 1]};
          multiply_tf32(d, {near.at[i], near.at[i + 1], far.at[i], far.at[i + 1]}, b);
          HEAP_UNROLL
          for (int n = 0; n < 4; ++n) sums[j + n % 2].at[i + n / 2] = d[n];
        }
      }
    }
  }
};

}  // namespace heap::detail
