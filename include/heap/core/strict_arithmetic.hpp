#pragma once

// heap finds failures by NaN and infinity, and its `exp` and `sin` round by adding a constant and taking it away again.
// Flags that let the compiler assume either away give wrong answers, so they are refused.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "heap needs IEEE arithmetic: add -fno-fast-math after -ffast-math, -Ofast or any flag that they imply"
#elif defined(__clang__) && !defined(__CUDACC__)

// clang has no macro for the single flags. It rejects this pragma under those that reorder, and shows the line.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(except, on, push)  // heap needs IEEE arithmetic: add -fno-fast-math
#pragma float_control(pop)
#pragma clang diagnostic pop

#if __has_attribute(error)
namespace heap::any_width {

[[gnu::error("heap needs IEEE arithmetic: add -fno-fast-math")]] void refuse_finite_arithmetic();

/// Under -fno-honor-nans or -fno-honor-infinities the optimiser knows one of these answers without knowing `x`.
[[gnu::used]] inline void probe_arithmetic(double x) {
  if (__builtin_constant_p(__builtin_isnan(x)) || __builtin_constant_p(__builtin_isinf(x))) refuse_finite_arithmetic();
}

}  // namespace heap::any_width
#endif

#endif
