#include <heap/solution/solve_impl.hpp>

template heap::detail::Start heap::detail::prepare<double, heap::Cpu>(std::span<const Problem>, const SolveOptions&);
template const heap::detail::PathBackend& heap::detail::path_backend<heap::Cpu>();
template heap::Solution heap::solve<double, heap::Cpu>(const Problem&, const SolveOptions&);
template heap::Solution heap::solve<float, heap::Cpu>(const Problem&, const SolveOptions&);
