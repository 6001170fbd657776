#pragma once

/// The GPU backend. Include it beside <heap/heap.hpp> in a file that nvcc compiles, and pass `heap::Cuda` wherever a
/// backend is a template argument.
#include <heap/backend/cuda/cuda.hpp>
#include <heap/evolve/assembly/stages_cuda.hpp>
#include <heap/qp/jacobian/products_cuda.hpp>
