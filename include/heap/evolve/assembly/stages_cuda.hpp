#pragma once

#include <heap/evolve/assembly/formula_cuda.hpp>
#include <heap/evolve/assembly/stages.hpp>
#include <heap/evolve/assembly/tiles_cuda.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

template <Real T>
class StagedAssembly<T, Cuda> {
 public:
  explicit StagedAssembly(const std::vector<FactorBlock>& blocks)
      : fits_a_tile_(blocks.size() == 3 && std::max(blocks[0].deltas, blocks[1].deltas) <= Directions<T>::width) {}

  bool operator()(const AssemblyArguments<T>& in, Order order) {
    if (order != Order::diffusion || in.slab_count > 1 || in.trace != nullptr) return false;
    if (in.ansatz.kind == KernelKind::formula) {
      assemble_formula_in_stages(in, memory(in.batch * handed_rows(in) * in.factor_pitch));
      return true;
    }
    if (in.ansatz.kind != KernelKind::scaled || !fits_a_tile_ || in.local_rows > 0) return false;
    const Index results = in.batch * (tile_slopes + 2 * in.ansatz.dim) * in.factor_pitch;
    T* first = memory(results + in.batch * Directions<T>::size(in.ansatz.dim));
    assemble_network_in_tiles<T>({in, first + results, first});
    return true;
  }

 private:
  /// It grows only with `Assembler::member_rows`, and so never under a recorded step.
  T* memory(Index size) {
    if (memory_.size() < size) memory_ = Buffer<T, Cuda>(size);
    return memory_.data();
  }

  bool fits_a_tile_;
  Buffer<T, Cuda> memory_;
};

}  // namespace heap::detail
