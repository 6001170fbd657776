#pragma once

#include <heap/backend/backend.hpp>
#include <heap/evolve/assembly/kernel.hpp>

#include <vector>

namespace heap::detail {

/// A backend's faster way to assemble some QPs, with the memory that it needs. By default there is none.
template <Real T, Backend B>
class TiledAssembly {
 public:
  TiledAssembly(const AnsatzRef<T>& /*ansatz*/, const std::vector<FactorBlock>& /*blocks*/, Index /*batch*/,
                Index /*pitch*/) {}

  /// False if it has left the work to `AssemblyKernel`. `order` is that of the first slab.
  bool operator()(const AssemblyArguments<T>& /*in*/, Order /*order*/) const { return false; }
};

}  // namespace heap::detail
