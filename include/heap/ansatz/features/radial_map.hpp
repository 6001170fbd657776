#pragma once

#include <heap/ansatz/features/affine_map.hpp>

#include <vector>

namespace heap::detail {

/// Multiples of log(softening + |y − origin|²). The coordinates themselves may follow.
struct RadialMap {
  static constexpr int max_multiples = 64;

  double softening = 0;
  AffineMap mixing{};
  std::vector<double> origin{};
  DiagonalMap coordinates{};

  const char* name() const { return "radial"; }
  int features(int /*dim*/) const { return mixing.features() + coordinates.features(); }

  void validate(int dim) const {
    require_positive(softening, "ansatz softening");
    mixing.validate(1, max_multiples);
    coordinates.validate(dim);
    validate_origin(origin, dim);
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::radial;
    ref.sums = {1, tables.keep(origin), nullptr, static_cast<T>(softening)};
    mixing.bind(ref, tables);
    coordinates.bind(ref, tables);
  }
};

}  // namespace heap::detail
