#pragma once

#include <heap/cuda.hpp>
#include <heap/finance/market.hpp>
#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/solution/solve.hpp>

/// What engine_cuda.cu compiles for the card. The device tests and benchmarks link it rather than compile it again.
#if !defined(HEAP_CUDA_LINKAGE)
#define HEAP_CUDA_LINKAGE extern
#endif

namespace heap::detail {

#define HEAP_ASSEMBLY(E)                                                                                              \
  HEAP_CUDA_LINKAGE template void launch_assembly<float, Cuda, E>(const AssemblyArguments<float>&, const std::byte*); \
  HEAP_CUDA_LINKAGE template void launch_assembly<double, Cuda, E>(const AssemblyArguments<double>&, const std::byte*);
HEAP_ASSEMBLY(BlackScholes)
HEAP_ASSEMBLY(Burgers)
HEAP_ASSEMBLY(Heat)
HEAP_ASSEMBLY(ReactionDiffusion)
HEAP_ASSEMBLY(RiskNeutral)
#undef HEAP_ASSEMBLY

HEAP_CUDA_LINKAGE template Start prepare(std::span<const Instance<Cuda>>, const SolveOptions&, InitialFit);
HEAP_CUDA_LINKAGE template Solution solve_instance(const Instance<Cuda>&, const SolveOptions&,
                                                   const FloatRoutines<Cuda>&);
HEAP_CUDA_LINKAGE template FloatRoutines<Cuda> routines_in_float();
HEAP_CUDA_LINKAGE template Model train_family(const InstanceFamily<Cuda>&, const TrainOptions&);
HEAP_CUDA_LINKAGE template std::vector<Solution> solve_with_model(std::span<const Instance<Cuda>>, const Model&,
                                                                  const ModelSolveOptions&);

}  // namespace heap::detail
