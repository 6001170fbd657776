#pragma once

#include <heap/ansatz/form.hpp>

namespace heap::detail {

/// z_i = factor y_i − centre, alike for every coordinate.
struct ScaledMap {
  double factor = 1;
  double centre = 0;

  const char* name() const { return "scaled"; }
  int features(int dim) const { return dim; }
  void validate(int /*dim*/) const { require_finite_coefficients({factor, centre}); }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& /*tables*/) const {
    ref.kind = KernelKind::scaled;
    ref.scaling = {static_cast<T>(factor), static_cast<T>(centre)};
  }
};

}  // namespace heap::detail
