#pragma once

#include <heap/design/probes.hpp>
#include <heap/design/tuning.hpp>
#include <heap/pde/problem.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

/// A right-hand side may carry information by more than its declared drift and diffusion, as `0.01 * diffusion`,
/// `dot(x, du)` and Burgers' equation do.
namespace heap::HEAP_SIMD::detail {

/// ∂F/∂∇u as a drift, where u is flat and equal to g, or for a callback to `level`.
HEAP_DIRECTS inline Program linearised_drift(const Setting& setting, double level) {
  const Program& rhs = Access::data(setting.equation)->rhs;
  Recording linearised(rhs.inputs, any_operands);
  const Program slopes =
      linearised.finish(gradient(call(rhs, linearised.entries())[0], linearised.entries().last(setting.dim)));
  Recording recording(place_inputs(setting.dim), any_operands);
  const Symbols x = recording.input(1);
  std::vector<Symbol> state{recording.input(0)[0], setting.initial.is_recorded() ? setting.initial(x, 0) : level, 0};
  state.insert(state.end(), x.begin(), x.end());
  state.resize(slopes.entries);
  std::vector<Symbol> drift = call(slopes, state);
  for (int i = 0; i < setting.dim && setting.logarithmic; ++i) drift[i] /= x[i];
  return recording.finish(drift);
}

/// The problem with a sample that follows its linearised equation, if that goes elsewhere than the declared one.
HEAP_DIRECTS inline Problem with_own_flow(const Problem& problem) {
  using V = Packet<double>;
  const Setting& setting = setting_of(problem);
  if (setting.own_sampler || setting.period > 0) return problem;
  const PointSet points = sample(setting.sampler(0), 0xF10A, 256);
  const Vector g = setting.initial(points);
  const Vector zeros(V::size);
  Vector diffusivities(points.count);
  Vector declared(setting.dim * V::size);
  Vector strays(setting.dim);  // the mean square of what the declared drift lacks, in lengths over the horizon
  for (Index first = 0; first < points.count; first += V::size) {
    const Place<V> at{setting.dim, draw_uniform<V>(0xF10B, first, 0) * setting.horizon, points.packet(first)};
    setting.dynamics->drift(at, {declared.data(), V::size});
    const Interpreter<V> rhs = host_interpreter<V>(setting.rhs_code->linearised());
    run_rhs<V>(rhs, {at.dim, at.t, V::load(&g[first]), 0, at.x, {zeros.data(), 0}});
    rhs.output(rhs_by_diffusion).store(&diffusivities[first]);
    for (int i = 0; i < setting.dim; ++i) {
      const V own = rhs.output(rhs_by_gradient + i) / (setting.logarithmic ? at.x[i] : V(1));
      const V stray = (own - V::load(&declared[i * V::size])) * (setting.horizon / length_in_y(setting, i));
      strays[i] += sum_lanes(square(stray)) / static_cast<double>(points.count);
    }
  }
  EquationData flow = *Access::data(setting.equation);
  const double diffusivity = average(diffusivities);
  const bool drifts = largest(strays) > square(tuning::notable_drift);
  const bool spreads = diffusivity >= 0 && flow.varying != Varying::entries &&
                       std::abs(std::log(diffusivity)) > std::log(tuning::notable_diffusivity);
  if (!drifts && !spreads) return problem;
  if (drifts) flow.local_drift = linearised_drift(setting, average(g));
  Vector scales = Access::data(flow.diffusion.scales);
  for (double& scale : scales) scale *= spreads ? std::sqrt(diffusivity) : 1;
  flow.diffusion.scales = scales;
  Setting carried = setting;
  carried.flow = std::make_shared<const Dynamics>(flow);
  measure(carried);
  PointSet trial(setting.dim, 4096);
  sample_unchecked(trial, carried.sampler(0), 0xF10C);
  if (!std::isfinite(total({trial.row(0), trial.row(setting.dim)}) + total(setting.initial(trial)))) return problem;
  return Access::make<Problem>(std::make_shared<const Setting>(std::move(carried)));
}

}  // namespace heap::HEAP_SIMD::detail
