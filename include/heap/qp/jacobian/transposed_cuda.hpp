#pragma once

#include <heap/backend/cuda/cuda.hpp>
#include <heap/backend/cuda/warp_tile.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// One tile of Jᵀ R: up to 128 pairs of a column and a delta, against up to 48 inputs of the same factor block. The
/// points go by 32 at a time, and each delta is weighted by R on its way into shared memory.
template <Real T>
struct TransposedTile {
  static constexpr int threads = 128;
  static constexpr int pairs = threads;
  static constexpr int inputs = 48;
  static constexpr int pair_pitch = pairs + 4;
  static constexpr int input_pitch = inputs + 4;
  static constexpr Index shared_bytes = sizeof(T) * inputs * pair_pitch + 2 * sizeof(int) * pairs;
  static_assert(warp_lanes * (pair_pitch + input_pitch) <= inputs * pair_pitch && shared_bytes <= least_shared_bytes);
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

  /// Where `multiply` leaves its results, in place of the staged tiles.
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
  __device__ static T* pair_tile() { return shared_array<T>(); }
  __device__ static T* input_tile() { return pair_tile() + warp_lanes * pair_pitch; }
  __device__ static int* delta_offsets() { return reinterpret_cast<int*>(result(inputs, 0)); }
  __device__ static int* r_offsets() { return delta_offsets() + pairs; }

  /// A lane takes one point, so reads are contiguous, and four rows, so it stores them at once. The slots past the
  /// last pair or input repeat it, and their results go unused.
  __device__ void stage(int first_point, int staged_inputs, bool live) const {
    const int lane = thread_index() % warp_lanes;
    const int warp = thread_index() / warp_lanes;
    const int point = first_point + lane;
    for (int first = 4 * warp; first < staged_inputs; first += 4 * threads / warp_lanes) {
      Quad values;
      HEAP_UNROLL
      for (int i = 0; i < 4; ++i) values.at[i] = input_rows[at_most(first + i, live_inputs - 1) * pitch + point];
      values.store(input_tile() + lane * input_pitch + first);
    }
    for (int first = warp * warp_lanes; live && first < (warp + 1) * warp_lanes; first += 4) {
      Quad values;
      HEAP_UNROLL
      for (int i = 0; i < 4; ++i) {
        values.at[i] = delta_rows[delta_offsets()[first + i] + point] * r[r_offsets()[first + i] + point];
      }
      values.store(pair_tile() + lane * pair_pitch + first);
    }
  }

  template <int Width>
  __device__ void multiply_width() const {
    using Tile = WarpTile<T, Width>;
    const int warp_pair = thread_index() / warp_lanes * Tile::rows;
    const bool live = warp_pair < live_pairs;
    Tile tile;
    for (int point = 0; point < points; point += warp_lanes) {
      stage(point, Tile::columns, live);
      __syncthreads();  // the points are staged
      if (live) {
        tile.template accumulate<pair_pitch, input_pitch>(pair_tile() + warp_pair, input_tile(), warp_lanes, tf32);
      }
      __syncthreads();  // the points have been read
    }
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
  static constexpr int resident = sizeof(T) == 4 ? 3 : 2;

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
