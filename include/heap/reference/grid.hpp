#pragma once

#include <heap/reference/process.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace heap::detail {

/// Equally spaced nodes on the line or plane that orthonormal directions span in a problem's flat coordinates. The
/// first direction runs fastest; a line is a plane with one row.
class Grid {
 public:
  struct Axis {
    std::vector<double> direction;
    int nodes = 1;
    double first = 0;
    double spacing = 1;
  };

  Grid(const Process& process, const std::vector<std::vector<double>>& directions, int nodes)
      : periodic_(process.period() > 0), rank_(static_cast<int>(directions.size())) {
    for (int i = 0; i < process.dim(); ++i) {
      centre_.push_back((process.flat(process.region(i).lower) + process.flat(process.region(i).upper)) / 2);
    }
    Tensor<double> centre = LocalState::repeated(centre_, point_group);
    if (process.is_logarithmic()) centre = exp(centre);
    Tensor<double> drifts = process.drift(process.horizon(), centre);
    for (int i = 0; i < process.dim() && process.is_logarithmic(); ++i) {
      drifts(i, 0) = drifts(i, 0) / centre(i, 0) - process.variance(i) / 2;
    }
    for (int a = 0; a < rank_; ++a) {
      const std::vector<double>& direction = directions[a];
      double reach = 7 * std::sqrt(process.covariance(direction, direction) * process.horizon());
      for (int i = 0; i < process.dim(); ++i) {
        reach += std::abs(direction[i]) *
                 (process.flat(process.region(i).upper) - centre_[i] + std::abs(drifts(i, 0)) * process.horizon());
      }
      if (periodic_) reach = process.period() / 2;
      axes_[a] = {direction, nodes, -reach, 2 * reach / nodes};
    }
  }

  const Axis& axis(int a) const { return axes_[a]; }
  int rank() const { return rank_; }
  Index size() const { return Index{axes_[0].nodes} * axes_[1].nodes; }

  /// The flat coordinates of the nodes, [dim, size].
  Tensor<double> nodes() const {
    Tensor<double> flat = LocalState::repeated(centre_, size());
    for (Index i = 0; i < std::ssize(centre_); ++i) {
      for (Index node = 0; node < size(); ++node) {
        const std::array<Index, 2> place{node % axes_[0].nodes, node / axes_[0].nodes};
        for (int a = 0; a < rank_; ++a) {
          flat.data()[i * size() + node] +=
              axes_[a].direction[i] * (axes_[a].first + static_cast<double>(place[a]) * axes_[a].spacing);
        }
      }
    }
    return flat;
  }

  /// The distance of a flat point from the centre along axis `a`.
  double coordinate(int a, const std::vector<double>& flat) const {
    return std::inner_product(flat.begin(), flat.end(), axes_[a].direction.begin(), 0.0) -
           std::inner_product(centre_.begin(), centre_.end(), axes_[a].direction.begin(), 0.0);
  }

  /// Central differences of `values` along axis `a`. Beyond an edge they wrap around, or go on in a straight line.
  void differences(const Tensor<double>& values, int a, Tensor<double>& first, Tensor<double>& second) const {
    const Index n = axes_[a].nodes;
    const Shape plane{axes_[1].nodes, axes_[0].nodes};
    const auto part = [&](auto& tensor, Index from, Index count) {
      return tensor.view().reshaped(plane).slice(1 - a, from, count);
    };
    const double h = axes_[a].spacing;
    const auto central = [&](Index at, Index below, Index above, Index count) {
      const auto [left, right] = std::pair{part(values, below, count), part(values, above, count)};
      part(first, at, count).assign((right - left) * (0.5 / h));
      part(second, at, count).assign((right + left - 2 * part(values, at, count)) * (1 / (h * h)));
    };
    central(1, 0, 2, n - 2);
    for (const Index edge : {Index{0}, n - 1}) {
      if (periodic_) {
        central(edge, (edge + n - 1) % n, (edge + 1) % n, 1);
      } else {
        const Index below = std::min(edge, n - 2);
        part(first, edge, 1).assign((part(values, below + 1, 1) - part(values, below, 1)) * (1 / h));
        part(second, edge, 1).assign(0);
      }
    }
  }

  /// Cubic along each axis.
  double interpolate(const Tensor<double>& values, const std::vector<double>& flat) const {
    std::array<std::array<double, 4>, 2> weights{{{}, {0, 1, 0, 0}}};
    std::array<std::array<Index, 4>, 2> places{};
    for (int a = 0; a < rank_; ++a) {
      const int n = axes_[a].nodes;
      double place = (coordinate(a, flat) - axes_[a].first) / axes_[a].spacing;
      if (periodic_) place -= n * std::floor(place / n);
      require(periodic_ || (place >= 1 && place < n - 2), "x lies outside the grid; widen the problem's region");
      const double s = place - std::floor(place);
      weights[a] = {-s * (s - 1) * (s - 2) / 6, (s + 1) * (s - 1) * (s - 2) / 2, -(s + 1) * s * (s - 2) / 2,
                    (s + 1) * s * (s - 1) / 6};
      for (int k = 0; k < 4; ++k) places[a][k] = (static_cast<Index>(place) + k - 1 + n) % n;
    }
    double total = 0;
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < 4; ++i) {
        total += weights[0][i] * weights[1][j] * values.data()[places[1][j] * axes_[0].nodes + places[0][i]];
      }
    }
    return total;
  }

 private:
  bool periodic_;
  int rank_;
  std::vector<double> centre_;
  std::array<Axis, 2> axes_;
};

}  // namespace heap::detail
