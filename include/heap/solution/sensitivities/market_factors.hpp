#pragma once

#include <heap/backend/cpu/invert.hpp>
#include <heap/design/probes.hpp>

namespace heap::HEAP_SIMD::detail {

/// σ = diag(volatilities) · root, where the volatilities may have local factors.
struct MarketFactors {
  Vector volatilities;
  Vector root{};         // [columns, dim], like the rows of `Metric::matrix`
  Vector correlation{};  // [dim, dim], like the next
  Vector precision{};    // empty if the correlation is singular

  HEAP_DIRECTS explicit MarketFactors(const Setting& setting)
      : volatilities(on_each_axis(Access::data(setting.equation)->diffusion.scales, setting.dim, "volatility")) {
    const int dim = setting.dim;
    EquationData unit{.dim = dim};
    unit.diffusion.correlation = Access::data(setting.equation)->diffusion.correlation;
    const Dynamics dynamics(unit);
    const Index columns = dynamics.metric().column_count(dim);
    Matrix rows(dim);
    for (int k = 0; k < columns; ++k) {
      for (int i = 0; i < dim; ++i)
        rows[i].push_back(root.emplace_back(dynamics.metric().entry<Lane<double>>(i, k, dim, {})[0]));
    }
    Matrix whole(dim);
    for (int i = 0; i < dim; ++i) {
      for (int j = 0; j < dim; ++j) whole[i].push_back(correlation.emplace_back(inner(rows[i], rows[j])));
    }
    if (square_root(whole, "correlation").size() < correlation.size()) return;
    precision = correlation;
    cpu_invert_positive(precision.data(), dim);
  }
};

}  // namespace heap::HEAP_SIMD::detail
