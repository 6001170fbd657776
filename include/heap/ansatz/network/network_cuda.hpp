#pragma once

#include <heap/ansatz/network/directions_cuda.hpp>
#include <heap/backend/cuda/warp_tile.hpp>
#include <heap/core/math.hpp>

#include <concepts>

namespace heap::detail {

/// What a `NetworkTile` leaves for each point beside the factors. The slopes take a row for each feature.
enum TileRow : int { tile_output, tile_curvature, tile_slopes };

/// A network with two hidden layers at a block's points, as products of tiles in shared memory: the weights, and two
/// quantities for each unit and point. Each thread has a few points by 10 units in its registers.
///
/// The sum of second derivatives is that of `Network::curvature`. Each direction costs one product with the second
/// layer's weights, and no barrier.
template <Real T>
class NetworkTile {
 public:
  static constexpr int width = Directions<T>::width;
  static constexpr int threads = 128;
  static constexpr int height = 16 / sizeof(T);  // a thread's points
  static constexpr int points = threads / 4 * height;
  static constexpr int pitch = points + height;  // spreads a warp's stores over the banks
  static constexpr Index shared_bytes = sizeof(T) * width * (width + 2 * pitch);
  static_assert(shared_bytes <= least_shared_bytes);

  const FactorBlock* layers;
  const T* theta;
  Directions<T> directions;
  int noises;
  T* factors;  // this and the next start at the block's first point; the features are there
  T* results;
  int factor_pitch;   // of both
  int padded_points;  // from there on
  int live_points;

  /// The deltas hold the output's derivatives times `emphasis(output)`, and so do the slopes and the curvature.
  template <std::invocable<T> Emphasis>
  __device__ void run(const Emphasis& emphasis) const {
    first_layer();
    Column seeds = second_layer();
    store_result(seeds, tile_output);
    HEAP_UNROLL
    for (int i = 0; i < height; ++i) seeds.at[i] = point() + i < live_points ? emphasis(seeds.at[i]) : 0;
    second_deltas(seeds);
    Column curvature = along_directions();
    first_deltas(curvature);
    HEAP_UNROLL
    for (T& entry : curvature.at) entry *= -2;  // the second derivative of tanh is −2 tanh times its slope
    store_result(summed(curvature), tile_curvature);
    slopes();
  }

 private:
  using Tile = WarpTile<T, width / 4, height>;
  using Column = typename Tile::Column;
  static constexpr int own_units = width / 4;

  __device__ static T* weights() { return shared_array<T>(); }
  __device__ static T* left() { return weights() + width * width; }
  __device__ static T* right() { return left() + width * pitch; }
  __device__ static int warp_point() { return thread_index() / warp_lanes * Tile::rows; }
  __device__ static int point() { return warp_point() + Tile::first_row(); }
  __device__ static int unit(int j) { return Tile::first_column() + j; }
  __device__ static T* own(T* tile, int j) { return tile + unit(j) * pitch + point(); }
  __device__ bool is_inside() const { return point() < padded_points; }
  __device__ T* factor(int row) const { return factors + (row * factor_pitch + point()); }

  /// Zeros beyond `count` rows, and beyond the last point.
  __device__ Column load(int first_row, int j, int count) const {
    return j < count && is_inside() ? Column::load(factor(first_row + j)) : Column{};
  }

  __device__ void keep(const Column& value, int first_row, int j, int count) const {
    if (j < count && is_inside()) value.store(factor(first_row + j));
  }

  /// weights[k][j] = from[k · k_stride + j · j_stride], filled up with zeros.
  __device__ static void stage(const T* from, int depth, int k_stride, int columns, int j_stride) {
    HEAP_ROLLED
    for (int entry = thread_index(); entry < depth * width; entry += threads) {
      const int j = entry % width;
      weights()[entry] = j < columns ? from[entry / width * k_stride + j * j_stride] : 0;
    }
  }

  __device__ static void multiply(Tile& tile, const T* inputs, int depth) {
    tile.template accumulate<pitch, width>(inputs + warp_point(), weights(), depth, false);
  }

  /// Over the four threads that share their points.
  __device__ static Column summed(Column part) {
    HEAP_UNROLL
    for (int n = 0; n < 2 * height; ++n)
      part.at[n % height] += __shfl_xor_sync(whole_warp, part.at[n % height], 1 + n / height);
    return part;
  }

  __device__ void store_result(const Column& value, int row) const {
    if (unit(0) == 0 && is_inside()) value.store(results + (row * factor_pitch + point()));
  }

  /// Puts a product into this thread's places. What follows can then loop over its units without unrolling, and so
  /// needs no registers beside those of the sums.
  __device__ static void put(const Tile& tile, T* into) {
    HEAP_UNROLL
    for (int j = 0; j < own_units; ++j) tile.sums[j].store(own(into, j));
  }

  /// Adds the offset of layer `l` to one unit in `right` and applies tanh, in place and as the next layer's input.
  __device__ Column activate(int l, int j) const {
    const FactorBlock layer = layers[l];
    const T offset = unit(j) < layer.deltas ? theta[layer.offset + (layer.inputs - 1) * layer.deltas + unit(j)] : 0;
    Column activation = Column::load(own(right(), j));
    HEAP_UNROLL
    for (T& entry : activation.at) entry = heap::tanh(entry + offset);
    activation.store(own(right(), j));
    keep(activation, layers[l + 1].input_row, unit(j), layer.deltas);
    return activation;
  }

  /// The input that multiplies the offsets of layer `l`.
  __device__ void keep_ones(int l) const {
    Column ones;
    HEAP_UNROLL
    for (T& entry : ones.at) entry = 1;
    keep(ones, layers[l].input_row + layers[l].inputs - 1, unit(0), 1);
  }

  __device__ T last_weight(int j) const { return unit(j) < layers[1].deltas ? theta[layers[2].offset + unit(j)] : 0; }

  /// Leaves the activations in `right`, and their slopes in `left`.
  __device__ void first_layer() const {
    const FactorBlock layer = layers[0];
    Tile tile;
    HEAP_ROLLED
    for (int top = 0; top < layer.inputs - 1; top += width) {
      const int depth = at_most(layer.inputs - 1 - top, width);
      stage(theta + top * layer.deltas, depth, layer.deltas, layer.deltas, 1);
      HEAP_ROLLED
      for (int j = 0; j < own_units; ++j) load(layer.input_row + top, unit(j), depth).store(own(left(), j));
      __syncthreads();  // the weights and the features are staged
      multiply(tile, left(), depth);
      __syncthreads();  // they have been read
    }
    put(tile, right());
    HEAP_ROLLED
    for (int j = 0; j < own_units; ++j) {
      Column slope = activate(0, j);
      HEAP_UNROLL
      for (T& entry : slope.at) entry = 1 - square(entry);
      slope.store(own(left(), j));
    }
    keep_ones(1);
  }

  /// Leaves its own activations in `right`, and returns the network's output.
  __device__ Column second_layer() const {
    const FactorBlock layer = layers[1];
    stage(theta + layer.offset, layer.inputs - 1, layer.deltas, layer.deltas, 1);
    __syncthreads();  // the weights, the activations and their slopes are staged
    Tile tile;
    multiply(tile, right(), layer.inputs - 1);
    __syncthreads();  // the activations have been read
    put(tile, right());
    Column output{};
    HEAP_ROLLED
    for (int j = 0; j < own_units; ++j) {
      const Column activation = activate(1, j);
      HEAP_UNROLL
      for (int i = 0; i < height; ++i) output.at[i] += activation.at[i] * last_weight(j);
    }
    keep_ones(2);
    output = summed(output);
    HEAP_UNROLL
    for (T& entry : output.at) entry += theta[layers[2].offset + layer.deltas];
    return output;
  }

  /// Leaves in `right` the factors on the second layer's squared tangents.
  __device__ void second_deltas(const Column& seeds) const {
    keep(seeds, layers[2].delta_row, unit(0), 1);
    HEAP_ROLLED
    for (int j = 0; j < own_units; ++j) {
      Column activation = Column::load(own(right(), j));
      Column delta;
      HEAP_UNROLL
      for (int i = 0; i < height; ++i) {
        delta.at[i] = seeds.at[i] * last_weight(j) * (1 - square(activation.at[i]));
        activation.at[i] *= delta.at[i];
      }
      activation.store(own(right(), j));
      keep(delta, layers[1].delta_row, unit(j), layers[1].deltas);
    }
  }

  /// The second layer's part of the curvature, from this thread's units.
  __device__ Column along_directions() const {
    const int units = layers[0].deltas;
    const bool are_triangular = Directions<T>::are_triangular(noises, units);
    Column total{};
    HEAP_ROLLED
    for (int k = 0; k < (are_triangular ? units : noises); ++k) {
      const int first = are_triangular ? k : 0;
      Tile tile;
      tile.template accumulate_scaled<pitch, width>(left() + first * pitch + warp_point(), weights() + first * width,
                                                    units - first, directions.row(k) + first);
      // Or nvcc would load the factors before the loop, and hold them in as many registers as the sums take.
      asm volatile("" ::: "memory");
      HEAP_UNROLL
      for (int j = 0; j < own_units; ++j) {
        const Column factor = Column::load(own(right(), j));
        HEAP_UNROLL
        for (int i = 0; i < height; ++i) total.at[i] += factor.at[i] * square(tile.sums[j].at[i]);
      }
    }
    return total;
  }

  /// Adds the first layer's part to the curvature, and leaves its deltas in `left`.
  __device__ void first_deltas(Column& curvature) const {
    const FactorBlock layer = layers[1];
    __syncthreads();  // the weights have been read
    stage(theta + layer.offset, layer.deltas, 1, layer.inputs - 1, layer.deltas);
    HEAP_ROLLED
    for (int j = 0; j < own_units; ++j) load(layer.delta_row, unit(j), layer.deltas).store(own(right(), j));
    __syncthreads();  // their transpose and the deltas are staged
    Tile tile;
    multiply(tile, right(), layer.deltas);
    put(tile, left());
    HEAP_ROLLED
    for (int j = 0; j < own_units; ++j) {
      const Column activation = load(layer.input_row, unit(j), layer.inputs - 1);
      const T tangents = directions.squares()[unit(j)];
      Column delta = Column::load(own(left(), j));
      HEAP_UNROLL
      for (int i = 0; i < height; ++i) {
        delta.at[i] *= 1 - square(activation.at[i]);
        curvature.at[i] += delta.at[i] * activation.at[i] * tangents;
      }
      delta.store(own(left(), j));
      keep(delta, layers[0].delta_row, unit(j), layer.inputs - 1);
    }
  }

  __device__ void slopes() const {
    const FactorBlock layer = layers[0];
    HEAP_ROLLED
    for (int top = 0; top < layer.inputs - 1; top += width) {
      const int count = at_most(layer.inputs - 1 - top, width);
      __syncthreads();  // the weights have been read
      stage(theta + top * layer.deltas, layer.deltas, 1, count, layer.deltas);
      __syncthreads();  // the next are staged
      Tile tile;
      multiply(tile, left(), layer.deltas);
      HEAP_UNROLL
      for (int j = 0; j < own_units; ++j) {
        if (unit(j) < count && is_inside())
          tile.sums[j].store(results + ((tile_slopes + top + unit(j)) * factor_pitch + point()));
      }
    }
  }
};

}  // namespace heap::detail
