#include <heap/evolve/solve.hpp>

namespace heap::detail {

template Solution solve_instance(const Instance<Cpu>&, const SolveOptions&);

}  // namespace heap::detail
