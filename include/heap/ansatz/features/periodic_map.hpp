#pragma once

#include <heap/ansatz/form.hpp>

#include <vector>

namespace heap::detail {

/// z = (sin, cos)(frequency x_i) on each of `axes`.
struct PeriodicMap {
  std::vector<int> axes{};
  double frequency = 0;

  const char* name() const { return "periodic"; }
  int features(int /*dim*/) const { return static_cast<int>(2 * axes.size()); }

  void validate(int dim) const {
    require_positive(frequency, "ansatz frequency");
    require_between(static_cast<double>(axes.size()), 1, dim, "the number of ansatz axes");
    for (const int axis : axes) require_between(axis, 0, dim - 1, "an ansatz axis");
  }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::periodic;
    ref.periodic = {static_cast<int>(axes.size()), static_cast<T>(frequency), tables.keep(axes)};
  }
};

}  // namespace heap::detail
