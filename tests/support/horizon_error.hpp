#pragma once

#include <heap/solution/solution.hpp>

#include <cmath>
#include <functional>
#include <vector>

namespace heap::test {

/// The field's relative L2 error at the horizon.
inline double horizon_error(const Solution& solution, const std::vector<double>& points,
                            const std::function<double(Point)>& exact) {
  const std::vector<double> values = solution.values(points);
  const std::size_t dim = solution.dim();
  double miss = 0;
  double size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double wanted = exact(Point(points).subspan(dim * i, dim));
    miss += square(values[i] - wanted);
    size += square(wanted);
  }
  return std::sqrt(miss / size);
}

}  // namespace heap::test
