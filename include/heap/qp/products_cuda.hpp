#pragma once

/// The products of `products.hpp` for `Factored<T, Cuda>`.
#include <heap/qp/image_cuda.hpp>
#include <heap/qp/products.hpp>
#include <heap/qp/transposed_cuda.hpp>
