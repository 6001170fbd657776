#pragma once

#include <heap/reference/estimate.hpp>
#include <heap/reference/grid.hpp>

#include <cmath>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace heap::reference {

/// A vector in x, or in log x under a lognormal diffusion. Its length does not matter.
using Direction = std::vector<double>;

/// For a function of Σx, or of the geometric mean of prices.
inline Direction along_diagonal(int dim) {
  detail::require_between(dim, 1, 1e6, "dim");
  return Direction(dim, 1.0);
}

inline Direction along_axis(int dim, int index) {
  detail::require_between(index, 0, dim - 1, "the axis");
  Direction unit(dim);
  unit[index] = 1;
  return unit;
}

struct GridOptions {
  int nodes = 0;  // along each direction, a multiple of 64; 0 takes 1024 on a line and 128 on a plane
};

}  // namespace heap::reference

namespace heap::detail {

/// Explicit Euler steps and central differences. The step shrinks as the spacing's square, so the whole is of second
/// order. Each step moves F[u] into the bounds on the rate, and then u into the bounds on the state.
class GridSolution {
 public:
  GridSolution(const Process& process, const std::vector<reference::Direction>& directions, int nodes)
      : process_(process), grid_(process, directions, nodes), state_{grid_.nodes()} {
    if (process.is_logarithmic()) state_.x = exp(state_.x);
    state_.u = process.initial(state_.x);
    double stiffness = 0;
    for (int a = 0; a < grid_.rank(); ++a) {
      for (int b = 0; b <= a; ++b) covariance_[a + b] = process.covariance(directions[a], directions[b]);
      require(covariance_[a + a] > 0, "finite_differences needs diffusion along each of the directions");
      stiffness += covariance_[a + a] / square(grid_.axis(a).spacing);
    }
    evolve(static_cast<Index>(2 * stiffness * process.horizon()) + nodes / 8);
    if (!all_finite(state_.u)) throw RunError("finite_differences diverged; try more nodes");
  }

  double operator()(Point x) const {
    process_.require_point(x);
    std::vector<double> flat;
    for (const double coordinate : x) flat.push_back(process_.flat(coordinate));
    return grid_.interpolate(state_.u, flat);
  }

 private:
  void evolve(Index steps) {
    const std::vector<PointBound> bounds = process_.bounds();
    std::vector<Tensor<double>> levels;
    for (const PointBound& bound : bounds) {
      require(bound.curvature == 0, "a bound with curvature is backward diffusion, which has no reference");
      levels.push_back(Process::map(bound.level_at(0), state_.x, "the bound"));
    }
    const double length = process_.horizon() / static_cast<double>(steps);
    for (Index step = 0; step < steps; ++step) {
      differentiate();
      const double t = static_cast<double>(step) * length;
      Tensor<double> rate = process_.rhs(t, state_);
      for (std::size_t c = 0; c < bounds.size(); ++c) {
        const PointBound& bound = bounds[c];
        if (bound.moves) {
          levels[c] = Process::map(bound.level_at(t + (bound.on_rate ? length / 2 : length)), state_.x, "the bound");
        }
        if (bound.on_rate) rate += relu(levels[c] + (state_.u * bound.growth - rate) * bound.sign) / bound.sign;
      }
      state_.u += rate * length;
      for (std::size_t c = 0; c < bounds.size(); ++c) {
        if (!bounds[c].on_rate) state_.u += relu(levels[c] - state_.u * bounds[c].sign) / bounds[c].sign;
      }
    }
  }

  void differentiate() {
    state_.diffusion.view().assign(0);
    state_.gradient.view().assign(0);
    for (int a = 0; a < grid_.rank(); ++a) {
      grid_.differences(state_.u, a, first_, second_);
      state_.diffusion += second_ * (covariance_[a + a] / 2);
      for (int i = 0; i < process_.dim(); ++i) {
        const double share = grid_.axis(a).direction[i];
        if (share != 0) state_.gradient[i] += first_ * share;
      }
    }
    if (covariance_[1] != 0) {
      grid_.differences(first_, 0, mixed_, second_);
      state_.diffusion += mixed_ * covariance_[1];
    }
    if (!process_.is_logarithmic()) return;
    for (int i = 0; i < process_.dim(); ++i) {
      state_.diffusion += state_.gradient[i] * (-process_.variance(i) / 2);
    }
    state_.gradient = state_.gradient / state_.x;
  }

  Process process_;
  Grid grid_;
  LocalState state_;
  std::array<double, 3> covariance_{};  // between directions a and b, at a + b
  Tensor<double> first_{state_.u.shape()};
  Tensor<double> second_{state_.u.shape()};
  Tensor<double> mixed_{state_.u.shape()};
};

inline void normalise(std::vector<reference::Direction>& directions, const Process& process) {
  require(directions.size() == 1 || directions.size() == 2, "there must be one or two directions, got ",
          directions.size());
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  for (reference::Direction& direction : directions) {
    require(std::ssize(direction) == process.dim(), "a direction has ", direction.size(),
            " coordinates, but the problem has ", process.dim());
    const double length = std::sqrt(dot(direction, direction));
    require_positive(length, "the length of a direction");
    for (double& coordinate : direction) coordinate /= length;
    require(process.period() == 0 || std::count(direction.begin(), direction.end(), 0.0) == process.dim() - 1,
            "the directions of a periodic problem must be axes");
  }
  require(directions.size() == 1 || std::abs(dot(directions[0], directions[1])) < 1e-9,
          "the directions must be orthogonal");
}

/// Moves points across the directions, which must change neither g, nor F, nor a bound.
inline void require_reducible(const Process& process, const std::vector<reference::Direction>& directions) {
  const Tensor<double> nodes = Grid(process, directions, 64).nodes();
  const Shape shape = nodes.shape();
  Tensor<double> across = random_normal<double>(shape, 1);
  for (int i = 0; i < process.dim(); ++i) {
    const double width = process.flat(process.region(i).upper) - process.flat(process.region(i).lower);
    across[i] *= width / 2 + std::sqrt(process.variance(i) * process.horizon());
  }
  Tensor<double> slopes(shape);
  for (std::size_t a = 0; a < directions.size(); ++a) {
    const Tensor<double> unit = LocalState::repeated(directions[a], shape[1]);
    const Tensor<double> along = sum(across * unit, 0);
    across -= unit * along;
    const Tensor<double> steepness = random_normal<double>({shape[1]}, 2 + a);
    slopes += unit * steepness;
  }
  const auto probe = [&](double distance) {
    LocalState state{nodes + across * distance, slopes};
    if (process.is_logarithmic()) {
      state.x = exp(state.x);
      state.gradient = slopes / state.x;
    }
    state.u = process.initial(state.x);
    state.diffusion = random_normal<double>(state.u.shape(), 4);
    std::vector<Tensor<double>> found{state.u, process.rhs(process.horizon() / 3, state)};
    for (const PointBound& bound : process.bounds()) {
      found.push_back(Process::map(bound.level_at(process.horizon() / 3), state.x, "the bound"));
    }
    return found;
  };
  const auto [on, off] = std::pair{probe(0), probe(1)};
  for (std::size_t i = 0; i < on.size(); ++i) {
    require(maximum(abs(on[i] - off[i])) <= 1e-8 * maximum(abs(on[i])),
            i == 0   ? "the initial condition"
            : i == 1 ? "the equation"
                     : "a bound",
            " varies across the directions");
  }
}

inline std::function<reference::Estimate(Point)> solve_on_grid(const Process& process,
                                                               std::vector<reference::Direction> directions,
                                                               int nodes) {
  require(process.has_constant_sigma(), "finite_differences needs a diffusion that does not vary");
  normalise(directions, process);
  if (nodes == 0) nodes = directions.size() == 1 ? 1024 : 128;
  const int most = directions.size() == 1 ? 65536 : 1024;
  require(nodes > 0 && nodes % 64 == 0 && nodes <= most, "nodes must be a multiple of 64, up to ", most, ", got ",
          nodes);
  require_reducible(process, directions);
  const auto fine = std::make_shared<const GridSolution>(process, directions, nodes);
  const auto coarse = std::make_shared<const GridSolution>(process, directions, nodes / 2);
  return [=](Point x) {
    const double value = (*fine)(x);
    return reference::Estimate{value, std::abs(value - (*coarse)(x)) / 3};
  };
}

}  // namespace heap::detail

namespace heap::reference {

/// u at the horizon, for a problem that varies only along one or two orthogonal `directions`. It imposes bounds on u
/// and ∂t u exactly, so it gives the true answer under a cap or an obstacle. The error comes from a grid half as fine.
inline std::function<Estimate(Point)> finite_differences(const Problem& problem, std::vector<Direction> directions,
                                                         const GridOptions& options = {}) {
  return detail::solve_on_grid(detail::Process(problem), std::move(directions), options.nodes);
}

}  // namespace heap::reference
