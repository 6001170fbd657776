#include <heap/evolve/prepare.hpp>

namespace heap::detail {

template Start prepare(std::span<const Instance<Cpu>>, const SolveOptions&, InitialFit);

}  // namespace heap::detail
