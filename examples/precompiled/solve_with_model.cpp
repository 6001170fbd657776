#include <heap/learn/solve.hpp>

namespace heap::detail {

template std::vector<Solution> solve_with_model(std::span<const Instance<Cpu>>, const Model&, const ModelSolveOptions&);

}  // namespace heap::detail
