#pragma once

#include <heap/backend/backend.hpp>
#include <heap/evolve/assembly/kernel.hpp>

#include <vector>

namespace heap::detail {

/// A backend's way to assemble some QPs in several lean launches, with the memory that they share. By default there is
/// none.
template <Real T, Backend B>
class StagedAssembly {
 public:
  explicit StagedAssembly(const std::vector<FactorBlock>& /*blocks*/) {}

  /// False if it has left the work to `AssemblyKernel`. `order` is that of the first slab.
  bool operator()(const AssemblyArguments<T>& /*in*/, Order /*order*/) const { return false; }
};

}  // namespace heap::detail
