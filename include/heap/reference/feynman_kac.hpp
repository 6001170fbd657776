#pragma once

#include <heap/reference/driver.hpp>
#include <heap/reference/estimate.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace heap::reference {

struct MonteCarloOptions {
  int paths = 100'000;
  /// The bias falls as the step where the drift or σ varies, and otherwise as its square. One step is exact if all
  /// coefficients are constant and there is no source.
  int time_steps = 50;
  std::uint64_t seed = 0;
};

}  // namespace heap::reference

namespace heap::detail {

/// With f = source + c u + β·∇u, the answer is the mean of g(X_T) e^∫c + ∫ source e^∫c along paths that also drift by
/// β.
inline reference::Estimate average_paths(const Process& process, Point x, const reference::MonteCarloOptions& options) {
  require_between(options.paths, 2, 2e9, "paths");
  require_between(options.time_steps, 1, 1e6, "time_steps");
  const Driver driver(process, x, "feynman_kac");
  require(driver.is_linear(), "feynman_kac needs an equation that is linear in u; try deep_bsde");

  constexpr Index batch = 512;
  const double length = process.horizon() / options.time_steps;
  SampleMean samples;
  Random random{options.seed};
  for (Index done = 0; done < options.paths; done += batch) {
    LocalState state{LocalState::repeated(x, batch)};
    Tensor<double> exponent(state.u.shape());
    Tensor<double> gains(state.u.shape());
    for (int step = 0;; ++step) {  // the trapezoid rule, in both integrals
      const double t = (options.time_steps - step) * length;
      const double before = step > 0 ? length / 2 : 0;
      const double after = step < options.time_steps ? length / 2 : 0;
      const Tensor<double> source = driver(t, state);
      const Tensor<double> growth = driver.by_value(t, state, source, driver.size());
      exponent += growth * before;
      gains += source * exp(exponent) * (before + after);
      exponent += growth * after;
      if (step == options.time_steps) break;
      if (driver.reads_gradient()) {
        Tensor<double> move = driver.by_gradient(t, state, driver.size());
        move *= length;
        process.is_logarithmic() ? state.x = state.x * exp(move / state.x) : state.x = state.x + move;
      }
      process.advance(t, state.x, length, random.next_key());
    }
    const Tensor<double> ends = process.initial(state.x);
    gains += ends * exp(exponent);
    for (Index path = 0; path < std::min(batch, options.paths - done); ++path) samples.add(gains.data()[path]);
  }
  if (!std::isfinite(samples.deviation())) throw RunError("feynman_kac: a path's value is not finite");
  return samples.estimate();
}

}  // namespace heap::detail

namespace heap::reference {

/// u(x) at the horizon and its standard error, for a linear equation without constraints.
inline Estimate feynman_kac(const Problem& problem, Point x, const MonteCarloOptions& options = {}) {
  return detail::average_paths(detail::Process(problem), x, options);
}

}  // namespace heap::reference
