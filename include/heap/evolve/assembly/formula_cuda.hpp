#pragma once

#include <heap/backend/cuda/cuda.hpp>
#include <heap/evolve/assembly/kernel.hpp>

/// The assembly of a formula ansatz, with a launch for each stage, so that none needs many registers or a stack.
namespace heap::detail {

enum class FormulaStage { places, sweeps, curvatures, noises, rows };

/// What the stages hand on. The gradient is followed by x, the metric's local rows and the ansatz's work rows.
enum HandedRow : int { handed_u, handed_weight, handed_diffusion, handed_by_clock, handed_gradient };

template <Real T>
HEAP_HD int handed_rows(const AssemblyArguments<T>& in) {
  return handed_gradient + 2 * in.ansatz.dim + in.local_rows + in.ansatz.work_rows;
}

template <Real T, FormulaStage stage>
struct FormulaStageKernel {
  static constexpr int resident = 2;  // which leaves a thread 128 registers

  AssemblyArguments<T> in;
  T* handed;  // [batch, handed rows, factor pitch]

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const int dim = in.ansatz.dim;
    const Rows<V> own{handed + member * handed_rows(in) * in.factor_pitch + point, in.factor_pitch};
    const Rows<V> gradient = own.from(handed_gradient);
    const Rows<V> x = gradient.from(dim);
    const Rows<V> local = x.from(dim);
    const MemberClock<T>& clock = in.clocks[member];
    const PointTask<V> task{in.theta_of(member),
                            clock.sampler.metric,
                            Order::gradient,
                            read_only(x),
                            in.template factors_at<V>(member, point),
                            gradient,
                            local.from(in.local_rows),
                            live_lanes<V>(point, in.count),
                            V(0),
                            read_only(local)};
    const FormulaKernel<V> formula(in.ansatz, task);
    if constexpr (stage == FormulaStage::places) {
      clock.sampler(clock.key, point, x, gradient);
      if (const BytecodeRef<T>& sigma = in.equations[member].local_sigma; sigma.words != nullptr)
        run_local<V>({sigma, scratch}, {dim, in.time_of(member), task.x}, clock.sampler.metric.local_rows(dim), local);
    } else if constexpr (stage == FormulaStage::sweeps) {
      const PointJet<V> jet = formula.evaluate();
      own.set(handed_u, jet.u);
      own.set(handed_weight, jet.weight);
      own.set(handed_by_clock, jet.by_clock);
    } else if constexpr (stage == FormulaStage::curvatures) {
      formula.gather_curvatures();
    } else if constexpr (stage == FormulaStage::noises) {
      own.set(handed_diffusion, formula.along_noises() / 2);
    } else {
      const PointJet<V> jet{own[handed_u], own[handed_weight], own[handed_diffusion], 0, own[handed_by_clock]};
      in.set_rows(member, point, jet, task.x, read_only(gradient), scratch);
    }
  }
};

/// For one slab of the order `diffusion`, without a trace.
template <Real T>
void assemble_formula_in_stages(const AssemblyArguments<T>& in, T* handed) {
  using enum FormulaStage;
  const Index points = padded(in.count);
  Cuda::for_each_point<T>(in.batch, points, in.code_rows, FormulaStageKernel<T, places>{in, handed});
  Cuda::for_each_point<T>(in.batch, points, 0, FormulaStageKernel<T, sweeps>{in, handed});
  Cuda::for_each_point<T>(in.batch, points, 0, FormulaStageKernel<T, curvatures>{in, handed});
  Cuda::for_each_point<T>(in.batch, points, 0, FormulaStageKernel<T, noises>{in, handed});
  Cuda::for_each_point<T>(in.batch, points, in.code_rows, FormulaStageKernel<T, rows>{in, handed});
}

}  // namespace heap::detail
