#pragma once

/// The products of `products.hpp` for `Factored<T, Cuda>`.
#include <heap/qp/jacobian/image_cuda.hpp>
#include <heap/qp/jacobian/products.hpp>
#include <heap/qp/jacobian/transposed_cuda.hpp>
