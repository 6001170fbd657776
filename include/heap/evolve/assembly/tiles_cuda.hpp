#pragma once

#include <heap/ansatz/network/network_cuda.hpp>
#include <heap/backend/cuda/cuda.hpp>
#include <heap/evolve/assembly/kernel.hpp>

/// The assembly of a plain network under a constant σ, in four launches. Nearly all of its arithmetic is in the third.
namespace heap::detail {

template <Real T>
struct TileArguments {
  AssemblyArguments<T> in;
  T* directions;  // [batch, Directions::size]
  T* results;     // [batch, rows(), factor pitch]: those of `TileRow`, and then x

  HEAP_HD int rows() const { return tile_slopes + 2 * in.ansatz.dim; }
  HEAP_HD T* results_at(Index member, Index point) const { return results + member * rows() * in.factor_pitch + point; }
  HEAP_HD Directions<T> directions_of(Index member) const {
    return {directions + member * Directions<T>::size(in.ansatz.dim)};
  }
};

/// A block for each member.
template <Real T>
struct DirectionsKernel {
  static constexpr int threads = 256;
  static constexpr int resident = 2;

  TileArguments<T> all;

  __device__ void operator()() const {
    const AnsatzRef<T>& ansatz = all.in.ansatz;
    const Metric<T> metric = all.in.clocks[block_index()].sampler.metric;
    all.directions_of(block_index())
        .find(all.in.theta_of(block_index()), ansatz.dim, ansatz.blocks[0].deltas, ansatz.scaling.factor, metric);
  }
};

/// Draws the points, and sets the network's features.
template <Real T>
struct FeaturesKernel {
  TileArguments<T> all;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> /*scratch*/) const {
    const AssemblyArguments<T>& in = all.in;
    const int dim = in.ansatz.dim;
    const Rows<V> slopes = Rows<V>{all.results_at(member, point), in.factor_pitch}.from(tile_slopes);
    const Rows<V> x = slopes.from(dim);
    in.clocks[member].sampler(in.clocks[member].key, point, x, slopes);
    const Rows<V> features = in.template factors_at<V>(member, point).from(in.ansatz.blocks[0].input_row);
    for (int i = 0; i < dim; ++i)
      features.set(i, (in.ansatz.logarithmic ? log(x[i]) : x[i]) * in.ansatz.scaling.factor - in.ansatz.scaling.centre);
    features.set(dim, 1);
  }
};

template <Real T>
struct NetworkKernel {
  static constexpr int threads = NetworkTile<T>::threads;
  static constexpr int resident = 512 / threads;  // which leaves a thread 128 registers

  TileArguments<T> all;
  int tiles;  // of one member

  __device__ void operator()() const {
    const AssemblyArguments<T>& in = all.in;
    const int member = block_index() / tiles;
    const int first = block_index() % tiles * NetworkTile<T>::points;
    const NetworkTile<T> tile{in.ansatz.blocks,
                              in.theta_of(member),
                              all.directions_of(member),
                              in.clocks[member].sampler.metric.column_count(in.ansatz.dim),
                              in.template factors_at<Lane<T>>(member, first).data,
                              all.results_at(member, first),
                              static_cast<int>(in.factor_pitch),
                              static_cast<int>(padded(in.count)) - first,
                              static_cast<int>(in.count) - first};
    tile.run([](T output) { return emphasis_of(Lane<T>(output))[0]; });
  }
};

/// From the network's derivatives to those of u, as in `evaluate_network`, and on to the QP's rows.
template <Real T>
struct RowsKernel {
  static constexpr int resident = 2;  // which leaves a thread 128 registers

  TileArguments<T> all;

  template <LaneType V>
  HEAP_HD void operator()(Index member, Index point, Rows<V> scratch) const {
    const AssemblyArguments<T>& in = all.in;
    const AnsatzRef<T>& ansatz = in.ansatz;
    const Rows<V> results{all.results_at(member, point), in.factor_pitch};
    const Rows<V> gradient = results.from(tile_slopes);
    const ConstRows<V> x = read_only(gradient.from(ansatz.dim));
    const V live = live_lanes<V>(point, in.count);
    const V unit = ansatz.scale / emphasis_of(results[tile_output]);
    V curvature = results[tile_curvature];
    for (int i = 0; i < ansatz.dim; ++i) {
      const V slope = gradient[i] * ansatz.scaling.factor;
      if (ansatz.logarithmic) curvature -= slope * all.directions_of(member).variances()[i];
      gradient.set(i, (ansatz.logarithmic ? slope / x[i] : slope) * unit);
    }
    const PointJet<V> jet{ansatz.offset + ansatz.scale * results[tile_output], live / unit, curvature * unit / 2, 0};
    in.set_rows(member, point, jet, x, read_only(gradient), scratch);
  }
};

/// For one slab of the order `diffusion`, without a trace.
template <Real T>
void assemble_network_in_tiles(const TileArguments<T>& all) {
  using Tile = NetworkTile<T>;
  const AssemblyArguments<T>& in = all.in;
  narrow(in.factor_pitch * (in.ansatz.factor_rows + 2 * in.ansatz.dim), "one member's Jacobian");
  const Index points = padded(in.count);
  const auto tiles = static_cast<int>(ceil_div(points, Tile::points));
  launch({in.batch, DirectionsKernel<T>::threads, Directions<T>::shared_bytes}, DirectionsKernel<T>{all});
  Cuda::for_each_point<T>(in.batch, points, 0, FeaturesKernel<T>{all});
  launch({in.batch * tiles, Tile::threads, Tile::shared_bytes}, NetworkKernel<T>{all, tiles});
  Cuda::for_each_point<T>(in.batch, points, in.code_rows, RowsKernel<T>{all});
}

}  // namespace heap::detail
