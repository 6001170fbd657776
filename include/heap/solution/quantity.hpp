#pragma once

#include <heap/core/config.hpp>

namespace heap::detail {

/// What a solution can be asked for at a point.
enum class Quantity { value, gradient, hessian, hessian_diagonal, rate };

}  // namespace heap::detail
