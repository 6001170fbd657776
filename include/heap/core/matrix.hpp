#pragma once

#include <heap/core/config.hpp>

#include <span>
#include <vector>

namespace heap {

/// The coordinates of one point.
using Point = std::span<const double>;

/// Row after row.
using Matrix = std::vector<std::vector<double>>;

namespace detail {
inline constexpr int max_dimension = 4096;
}

}  // namespace heap
