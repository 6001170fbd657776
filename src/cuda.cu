#include <heap/cuda.hpp>
#include <heap/learn/solve_impl.hpp>
#include <heap/learn/train_impl.hpp>
#include <heap/solution/solve_impl.hpp>

template const heap::detail::PathBackend& heap::detail::path_backend<heap::Cuda>();
template heap::Solution heap::solve<double, heap::Cuda>(const Problem&, const SolveOptions&);
template heap::Solution heap::solve<float, heap::Cuda>(const Problem&, const SolveOptions&);
template heap::Model heap::train<heap::Cuda>(const Family&, const TrainOptions&);
template std::vector<heap::Solution> heap::solve<heap::Cuda>(const std::vector<Problem>&, const Model&,
                                                             const ModelSolveOptions&);
