#pragma once

/// With HEAP_COMPILED, which the target heap::compiled defines, the headers only declare the solvers and what states a
/// problem to them. Their definitions are in the headers named `…_impl.hpp`, which that library has compiled.
#if defined(HEAP_COMPILED)
#define HEAP_API
#else
#define HEAP_API inline
#endif
