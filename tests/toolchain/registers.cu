// The kernels of the tiled assembly, and no others.
#include <heap/evolve/assembly/tiles_cuda.hpp>

template class heap::detail::TiledAssembly<float, heap::Cuda>;
template class heap::detail::TiledAssembly<double, heap::Cuda>;
