#include <heap/solution/solve.hpp>

namespace heap::detail {

template Solution solve_instance(const Instance<Cpu>&, const SolveOptions&, const FloatRoutines<Cpu>&);
template FloatRoutines<Cpu> routines_in_float();

}  // namespace heap::detail
