#pragma once

#include <heap/pde/sampling/sobol.hpp>
#include <heap/solution/finding.hpp>

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// The normals of some blocks of paths. They are random, but for the few slowest waves of each Brownian motion, which
/// come from Sobol points: a block is one point, in each replicate's scrambling. Most of a Greek's variance is there.
class StratifiedNormals {
 public:
  using V = Packet<double>;

  /// The blocks are numbered from `first` on, and have a key each. It refers to the keys.
  HEAP_DIRECTS StratifiedNormals(const Vector& grid, int columns, Index first, std::span<const std::uint64_t> keys,
                                 std::uint64_t scrambling)
      : keys_(keys), columns_(columns), waves_(waves_on(grid, std::min(most_axes / columns, most_waves))) {
    const auto axes = static_cast<int>(waves_.size()) * columns;
    const std::vector<std::uint32_t> directions = sobol_directions(axes);
    Random random{scrambling};
    std::vector<std::uint32_t> seeds(axes * replicates);
    for (std::uint32_t& seed : seeds) seed = static_cast<std::uint32_t>(random.next_key());
    changes_.resize(keys.size() * axes * replicates);
    parallel_for(std::ssize(keys), 100 * std::ssize(changes_) * std::ssize(grid), [&](Index block) {
      for (Index lane = 0; lane < replicates && axes > 0; lane += V::size) {
        for (int column = 0; column < columns; ++column) {
          const Rows<V> own{&changes_[place_of(block, lane, column)], replicates};
          for (Index m = 0; m < std::ssize(waves_); ++m) {
            const Index axis = m * columns + column;
            own.set(m, normal_from_uniform(sobol_uniform<V>(&directions[axis * sobol_bits],
                                                            static_cast<std::uint32_t>(first + block),
                                                            &seeds[axis * replicates + lane])));
          }
          for (Index step = 0; step + 1 < std::ssize(grid); ++step) {
            const V normal = plain(block, lane, step, column);
            for (Index m = 0; m < std::ssize(waves_); ++m) own.add(m, normal * -waves_[m][step]);
          }
        }
      }
    });
  }

  V operator()(Index block, Index lane, Index step, int column) const {
    V normal = plain(block, lane, step, column);
    for (Index m = 0; m < std::ssize(waves_); ++m)
      normal += V::load(&changes_[place_of(block, lane, column) + m * replicates]) * waves_[m][step];
    return normal;
  }

 private:
  static constexpr int most_axes = 64;
  static constexpr int most_waves = 8;

  /// Orthonormal, with an entry for each step.
  static Matrix waves_on(const Vector& grid, Index count) {
    Matrix waves;
    for (Index m = 0; m < std::min(count, std::ssize(grid) / 2); ++m) {
      Vector wave;
      for (std::size_t k = 1; k < grid.size(); ++k) {
        const double share = 1 - (grid[k - 1] + grid[k]) / 2 / grid[0];
        wave.push_back(std::sqrt(grid[k - 1] - grid[k]) *
                       std::cos((static_cast<double>(m) + 0.5) * std::numbers::pi * share));
      }
      for (const Vector& known : waves) add_scaled(wave.data(), -inner(wave, known), known.data(), std::ssize(wave));
      const double length = std::sqrt(inner(wave, wave));
      for (double& entry : wave) entry /= length;
      waves.push_back(std::move(wave));
    }
    return waves;
  }

  Index place_of(Index block, Index lane, int column) const {
    return (block * columns_ + column) * std::ssize(waves_) * replicates + lane;
  }

  V plain(Index block, Index lane, Index step, int column) const {
    return draw<V>(keys_[block], lane, step * columns_ + column).normal;
  }

  std::span<const std::uint64_t> keys_;
  int columns_;
  Matrix waves_;
  Vector changes_;  // of each wave's coefficient, from the random one to Sobol's: [blocks, columns, waves, replicates]
};

}  // namespace heap::HEAP_SIMD::detail
