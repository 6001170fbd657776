#pragma once

#include <heap/ansatz/evaluator.hpp>
#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/tensor/random.hpp>
#include <support/formula_sample.hpp>

#include <numbers>
#include <utility>
#include <vector>

namespace heap::test {

inline constexpr int sample_dim = 5;

inline detail::Ansatz sample_network(detail::FeatureMap map, bool logarithmic, std::vector<int> widths = {13, 6}) {
  return {sample_dim, logarithmic, detail::NetworkForm{std::move(widths), std::move(map)}, 0.4, 2.5};
}

/// Fewer features than coordinates.
inline detail::PooledMap sample_pools() { return {{-3, 0, 1}, {{2, 0, 0, -1, 1, 0, 0.3, -2, 1.5}, {0.1, 0.2, -0.3}}}; }

/// One small ansatz of each kind in five dimensions, with widths that fill no register evenly.
inline std::vector<detail::Ansatz> sample_ansatze() {
  const detail::PeriodicMap periodic{{0, 2, 3}, std::numbers::pi};
  return {sample_network(detail::ScaledMap{0.8, 0.3}, false),
          sample_network(detail::ScaledMap{0.8, 0.3}, true, {7, 9, 5}),
          sample_network(detail::ProjectedMap{{{1, 1, 1, 1, 1, 2, -1, -1, 0, 0}, {0.1, -0.2}}}, true),
          sample_network(periodic, false),
          sample_network(sample_pools(), true),
          sample_network(detail::PooledMap{{2, -1}, {{1, 0, 0, 1, 1, 1, 1, -1, 2, 1}, {1, 1, 2, 0, 3}}}, false),
          {sample_dim, false, detail::ProductForm{.fundamental = periodic, .modes = 2}, 0.4, 2.5},
          {sample_dim, false, detail::ProductForm{.fundamental = periodic, .rank = 3}, 0.4, 2.5}};
}

/// Those, a guided and a radial network, an own ansatz and a formula ansatz.
inline std::vector<detail::Ansatz> ansatze_of_every_kind() {
  std::vector<detail::Ansatz> all = sample_ansatze();
  detail::PooledMap guided = sample_pools();
  guided.origin = {0.3, 0, -0.1, 0.2, 0.4};
  guided.coordinates = {{2, 1, 0.5, 1, 0.8}, std::vector(sample_dim, 0.1)};
  all.push_back(sample_network(guided, true));
  all.push_back(sample_network(detail::RadialMap{0.5, {{0.8}, {0.3}}, guided.origin}, false));
  const auto forward = [](const auto& theta, const auto& x) {
    return theta[1] * sin(theta[0] * x[0] + x[1] * x[4]) + 0.8;
  };
  all.push_back(recorded_ansatz(OwnAnsatz(forward, {1, 1}), sample_dim));
  all.push_back(sample_formula(sample_dim, true));
  return all;
}

/// In [0.5, 1.5], so that logarithms exist.
inline detail::PointSet sample_points(Index count, std::uint64_t seed) {
  detail::PointSet points(sample_dim, count);
  points.coordinates = random_uniform<double>(points.coordinates.shape(), seed);
  points.coordinates += 0.5;
  return points;
}

}  // namespace heap::test
