#pragma once

#include <heap/ansatz/features/affine_map.hpp>

#include <vector>

namespace heap::detail {

/// Combinations of the pools p_k = log(mean_i exp(rates_k (y_i − origin_i))) / rates_k, which are soft minima, means
/// and soft maxima. Without an origin the map is symmetric in the coordinates. With one it is called guided: the
/// coordinates themselves may follow, and then the pools may be left out.
struct PooledMap {
  static constexpr int max_pools = 64;

  std::vector<double> rates{};
  AffineMap mixing{};
  std::vector<double> origin{};
  DiagonalMap coordinates{};

  bool is_guided() const { return !origin.empty() || coordinates.features() > 0; }
  const char* name() const { return is_guided() ? "guided" : "pooled"; }
  int features(int /*dim*/) const { return mixing.features() + coordinates.features(); }

  void validate(int dim) const {
    require(rates.size() <= max_pools, "too many pooled features");
    require_finite_coefficients(rates);
    mixing.validate(std::ssize(rates), max_pools);
    coordinates.validate(dim);
    if (is_guided()) validate_origin(origin, dim);
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::pooled;
    ref.sums = {static_cast<int>(rates.size()), tables.keep(origin), tables.keep(rates)};
    mixing.bind(ref, tables);
    coordinates.bind(ref, tables);
  }
};

}  // namespace heap::detail
