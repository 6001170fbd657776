#pragma once

#include <heap/backend/cuda/cuda.hpp>
#include <heap/backend/cuda/warp_tile.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// One tile of Jᵀ R: up to 128 pairs of a column and a delta, against up to 48 inputs of the same factor block. The
/// points go by a few at a time, and each delta is weighted by R on its way into shared memory.
///
/// That has two buffers. While one is multiplied, the next points are loaded into registers, and then go to the other.
template <Real T>
struct TransposedTile {
  static constexpr int threads = 128;
  static constexpr int pairs = threads;
  static constexpr int inputs = 48;
  static constexpr int depth = 64 / sizeof(T);  // the points of a buffer
  static constexpr int pair_pitch = pairs + 4;
  static constexpr int input_pitch = inputs + 4;
  static constexpr int buffer_size = depth * (pair_pitch + input_pitch);
  static constexpr Index shared_bytes = sizeof(T) * inputs * pair_pitch + 2 * sizeof(int) * pairs;
  static_assert(depth % tensor_depth == 0 && 2 * buffer_size <= inputs * pair_pitch &&
                shared_bytes <= least_shared_bytes);
  using Quad = Pack<T, 4>;

  const T* input_rows;  // these three start at the tile's first point
  const T* delta_rows;
  const T* r;
  int pitch;
  int r_stride;
  int points;
  int deltas;
  int first_pair;
  int live_pairs;
  int live_inputs;
  bool tf32;

  HEAP_HD static int pair_tiles(const FactorBlock& block, int columns) {
    return (columns * block.deltas + pairs - 1) / pairs;
  }
  HEAP_HD static int count(const FactorBlock& block, int columns) {
    return pair_tiles(block, columns) * ((block.inputs + inputs - 1) / inputs);
  }

  /// Where `multiply` leaves its results, in place of the buffers.
  __device__ static T* result(int input, int pair) { return shared_array<T>() + input * pair_pitch + pair; }

  __device__ void multiply() const {
    const int pair = first_pair + at_most(thread_index(), live_pairs - 1);
    delta_offsets()[thread_index()] = pair % deltas * pitch;
    r_offsets()[thread_index()] = pair / deltas * r_stride;
    __syncthreads();  // the offsets are stored
    if (live_inputs <= 8) {
      multiply_width<2>();
    } else if (live_inputs <= 24) {
      multiply_width<6>();
    } else {
      multiply_width<inputs / 4>();
    }
    __syncthreads();  // the results are stored
  }

 private:
  __device__ static T* pair_tile(int point) { return shared_array<T>() + point / depth % 2 * buffer_size; }
  __device__ static T* input_tile(int point) { return pair_tile(point) + depth * pair_pitch; }
  __device__ static int* delta_offsets() { return reinterpret_cast<int*>(result(inputs, 0)); }
  __device__ static int* r_offsets() { return delta_offsets() + pairs; }

  /// A *team* has a thread for each point of a buffer, so its reads are contiguous. It takes `depth` pairs of its own
  /// warp, and a few inputs.
  static constexpr int teams = threads / depth;
  __device__ static int team() { return thread_index() / depth; }
  __device__ static int team_point() { return thread_index() % depth; }
  __device__ bool is_live() const { return thread_index() / warp_lanes * warp_lanes < live_pairs; }

  static_assert(inputs % teams == 0);

  /// One thread's share of a buffer that has `Inputs` rows of inputs. The factors stay apart, as their product would
  /// wait for them.
  template <int Inputs>
  struct Share {
    static constexpr int rows = (Inputs + teams - 1) / teams;

    T input[rows];
    T delta[depth];
    T weight[depth];
  };

  /// The slots past the last pair or input repeat it, and their results go unused.
  template <int Inputs>
  __device__ void fetch(int first_point, Share<Inputs>& share) const {
    if (first_point >= points) return;
    const int point = first_point + team_point();
    HEAP_UNROLL
    for (int n = 0; n < share.rows; ++n)
      share.input[n] = input_rows[at_most(n * teams + team(), live_inputs - 1) * pitch + point];
    if (!is_live()) return;
    HEAP_UNROLL
    for (int n = 0; n < depth; ++n) {
      share.delta[n] = delta_rows[delta_offsets()[team() * depth + n] + point];
      share.weight[n] = r[r_offsets()[team() * depth + n] + point];
    }
  }

  template <int Inputs>
  __device__ void stage(int first_point, const Share<Inputs>& share) const {
    HEAP_UNROLL
    for (int n = 0; n < share.rows; ++n)
      input_tile(first_point)[team_point() * input_pitch + n * teams + team()] = share.input[n];
    if (!is_live()) return;
    HEAP_UNROLL
    for (int first = 0; first < depth; first += 4) {
      Quad values;
      HEAP_UNROLL
      for (int i = 0; i < 4; ++i) values.at[i] = share.delta[first + i] * share.weight[first + i];
      values.store(pair_tile(first_point) + team_point() * pair_pitch + team() * depth + first);
    }
  }

  template <int Width>
  __device__ void multiply_width() const {
    using Tile = WarpTile<T, Width>;
    const int warp_pair = thread_index() / warp_lanes * Tile::rows;
    Tile tile;
    Share<Tile::columns> next{};
    fetch(0, next);
    for (int point = 0; point < points; point += depth) {
      stage(point, next);
      __syncthreads();  // this buffer is full, and the other has been read
      fetch(point + depth, next);
      if (is_live())
        tile.template accumulate<pair_pitch, input_pitch>(pair_tile(point) + warp_pair, input_tile(point), depth, tf32);
    }
    __syncthreads();  // the last buffer has been read
    HEAP_UNROLL
    for (int j = 0; j < Width; ++j) tile.sums[j].store(result(Tile::first_column() + j, warp_pair + Tile::first_row()));
  }
};

/// The grid has `most_tiles` blocks for each factor block, share of the points and member. The spare ones leave at
/// once.
template <Real T, class Finish>
struct TransposedKernel {
  using Tile = TransposedTile<T>;
  static constexpr int threads = Tile::threads;
  static constexpr int resident = 2;  // a third would leave too few registers for the points on their way

  FactoredRef<T> jacobian;
  Columns<const T> r;
  int columns;
  int most_tiles;
  int shares;
  bool tf32;
  T* partials;  // [batch, columns, shares, parameters], if there is more than one share
  Finish finish;

  __device__ void operator()() const {
    const int index = block_index() % most_tiles;
    const FactorBlock block = jacobian.blocks[block_index() / most_tiles % jacobian.block_count];
    if (index >= Tile::count(block, columns)) return;
    const int share = block_index() / most_tiles / jacobian.block_count % shares;
    const Index member = block_index() / most_tiles / jacobian.block_count / shares;
    const int first_pair = index % Tile::pair_tiles(block, columns) * Tile::pairs;
    const int first_input = index / Tile::pair_tiles(block, columns) * Tile::inputs;
    const Index groups = jacobian.points / warp_lanes;
    const Index begin = groups * share / shares * warp_lanes;
    const Index end = groups * (share + 1) / shares * warp_lanes;
    const Tile tile{jacobian.row(member, block.input_row + first_input) + begin,
                    jacobian.row(member, block.delta_row) + begin,
                    r(member, 0) + begin,
                    static_cast<int>(jacobian.pitch),
                    static_cast<int>(r.column_stride),
                    static_cast<int>(end - begin),
                    block.deltas,
                    first_pair,
                    at_most(columns * block.deltas - first_pair, Tile::pairs),
                    at_most(block.inputs - first_input, Tile::inputs),
                    tf32};
    tile.multiply();

    if (thread_index() >= tile.live_pairs) return;
    const int pair = first_pair + thread_index();
    const Index column = pair / block.deltas;
    for (int i = 0; i < tile.live_inputs; ++i) {
      const Index parameter = block.offset + (first_input + i) * block.deltas + pair % block.deltas;
      const T value = *Tile::result(i, thread_index());
      if (partials == nullptr) {
        finish(member, column, parameter, value);
      } else {
        partials[((member * columns + column) * shares + share) * jacobian.parameters + parameter] = value;
      }
    }
  }
};

/// Adds the shares of the points in a fixed order.
template <Real T, class Finish>
struct FinishShares {
  const T* partials;
  Index columns;
  Index parameters;
  int shares;
  Finish finish;

  HEAP_HD void operator()(Index entry) const {
    const Index row = entry / parameters;
    const Index parameter = entry % parameters;
    T total = 0;
    for (int share = 0; share < shares; ++share) total += partials[(row * shares + share) * parameters + parameter];
    finish(row / columns, row % columns, parameter, total);
  }
};

template <Real T, class Finish>
void launch_transposed(const Factored<T, Cuda>& factored, Columns<const T> r, Index columns, const Finish& finish) {
  using Tile = TransposedTile<T>;
  const FactoredRef<T> jacobian = factored.ref();
  const Index entries = jacobian.batch * columns * jacobian.parameters;
  if (entries == 0) return;
  CudaContext& context = CudaContext::current();
  narrow(jacobian.rows * jacobian.pitch, "one member's Jacobian");
  narrow(columns * std::max(r.column_stride, jacobian.parameters), "one member's R");
  Index tiles = 0;
  int most_tiles = 0;
  for (const FactorBlock& block : factored.blocks()) {
    const int count = Tile::count(block, static_cast<int>(columns));
    tiles += jacobian.batch * count;
    most_tiles = std::max(most_tiles, count);
  }
  // With too few tiles for the card the points are shared out as well, and a second launch adds up and finishes.
  const Index wanted = 4 * context.multiprocessors() / tiles;
  const auto shares = static_cast<int>(std::max<Index>(1, std::min(wanted, jacobian.points / warp_lanes)));
  T* partials = shares > 1 ? context.workspace<T>(entries * shares) : nullptr;
  launch({jacobian.batch * shares * jacobian.block_count * most_tiles, Tile::threads, Tile::shared_bytes},
         TransposedKernel<T, Finish>{jacobian, r, static_cast<int>(columns), most_tiles, shares, context.tf32(),
                                     partials, finish});
  if (shares > 1) launch_each(entries, FinishShares<T, Finish>{partials, columns, jacobian.parameters, shares, finish});
}

}  // namespace heap::detail
