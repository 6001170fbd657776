#pragma once

#include <heap/design/probes.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/tensor/matmul.hpp>

#include <array>
#include <span>
#include <vector>

/// A guide is a hypernetwork that emits a member's whole path of θ from the member's numbers alone:
///
///     θ(t) = θ(0) + Σ_j (t / horizon)^(j/2) W_j φ,
///
/// with j from 1, and φ the numbers' products up to the second degree. Its slope is the unroll's x⁰.
namespace heap::detail {

/// The solver's sample reaches further than paths do, to guard tails that a guide need not follow.
inline constexpr double guided_reach = 0.5;

using TimeBasis = std::array<double, Guide::terms>;

/// The powers of s = √(t / horizon), or their derivatives by s.
inline TimeBasis time_basis(double s, bool derivative = false) {
  TimeBasis basis{};
  double power = 1;
  for (int j = 0; j < Guide::terms; ++j, power *= s) basis[j] = power * (derivative ? j + 1 : s);
  return basis;
}

/// φ, from `scaled_numbers`: 1, the numbers that the guide reads, and then their squares or all their products.
inline Vector guide_features(const Guide& guide, const Vector& numbers) {
  Vector features{1};
  for (const int place : guide.reads) features.push_back(numbers[place]);
  for (std::size_t i = 1; i <= guide.reads.size(); ++i) {
    for (std::size_t j = guide.has_all_products ? 1 : i; j <= i; ++j)
      features.push_back(features[i] * features[j] - (i == j ? 1.0 / 3 : 0));
  }
  return features;
}

/// Adds Σ_j basis_j W_j φ to θ, given those products as one row.
inline void add_emitted(Vector& theta, const double* row, const TimeBasis& basis, double factor = 1) {
  for (int j = 0; j < Guide::terms; ++j)
    add_scaled(theta.data(), factor * basis[j], row + j * std::ssize(theta), std::ssize(theta));
}

}  // namespace heap::detail
