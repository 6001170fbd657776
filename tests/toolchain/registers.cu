// The kernels of the staged assemblies, and no others.
#include <heap/evolve/assembly/stages_cuda.hpp>

template class heap::detail::StagedAssembly<float, heap::Cuda>;
template class heap::detail::StagedAssembly<double, heap::Cuda>;
