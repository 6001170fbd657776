#pragma once

#include <heap/backend/cuda/cuda.hpp>
#include <heap/backend/cuda/warp_tile.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// J X for a block's 128 points. A *pair* is a column of X with one of a factor block's deltas. The points' inputs
/// times X give a number for each point and pair, an ordinary product that is taken 64 pairs at a time. Weighted by the
/// deltas, the pairs of a column then add up to its image.
template <Real T>
struct ImageTile {
  static constexpr int threads = 256;
  static constexpr int points = 128;
  static constexpr int pairs = 64;
  static constexpr int depth = sizeof(T) == 4 ? 48 : 40;
  static constexpr int input_pitch = points + 8;
  static constexpr int x_pitch = pairs + 4;
  static constexpr Index shared_bytes = sizeof(T) * std::max(depth * (input_pitch + x_pitch), pairs* points);
  static_assert(depth % tensor_depth == 0 && shared_bytes <= least_shared_bytes);
  using Tile = WarpTile<T, 8>;
  using Quad = Pack<T, 4>;

  const T* factors;  // these three start at the block's member, first point and first column
  const T* x;
  T* image;
  int pitch;
  Index x_stride;
  Index image_stride;
  int live_points;  // a multiple of 32
  int columns;
  bool tf32;

  __device__ void multiply(const FactorBlock* blocks, int block_count) const {
    for (int b = 0; b < block_count; ++b) {
      const FactorBlock block = blocks[b];
      for (int first = 0; first < columns * block.deltas; first += pairs) {
        const int live_pairs = at_most(columns * block.deltas - first, pairs);
        weigh_pairs(block, first, live_pairs);
        __syncthreads();  // the terms are stored
        add_to_image(block.deltas, first, live_pairs, b == 0);
        __syncthreads();  // the terms have been read, and the image is stored
      }
    }
  }

 private:
  __device__ static T* input_tile() { return shared_array<T>(); }
  __device__ static T* x_tile() { return input_tile() + depth * input_pitch; }
  /// The terms take the place of both tiles. Points are swapped around so that a warp's stores reach different banks.
  __device__ static T* term(int pair, int point) { return shared_array<T>() + pair * points + (point ^ (pair & 24)); }

  __device__ void stage(const FactorBlock& block, int top, int inputs, int first_pair, int live_pairs) const {
    const int filled = tf32 ? static_cast<int>(round_up(inputs, tensor_depth)) : inputs;
    const int point = thread_index() % warp_lanes * 4;
    const T* input = factors + Index{block.input_row + top} * pitch;
    for (int i = thread_index() / warp_lanes; i < filled && point < live_points; i += threads / warp_lanes) {
      (i < inputs ? Quad::load(input + i * pitch + point) : Quad{}).store(input_tile() + i * input_pitch + point);
    }
    const int slot = thread_index() % pairs;
    const int pair = first_pair + at_most(slot, live_pairs - 1);
    const T* weights = x + pair / block.deltas * x_stride + (block.offset + top * block.deltas + pair % block.deltas);
    for (int i = thread_index() / pairs; i < filled; i += threads / pairs) {
      x_tile()[i * x_pitch + slot] = i < inputs ? weights[i * block.deltas] : 0;
    }
  }

  __device__ void weigh_pairs(const FactorBlock& block, int first_pair, int live_pairs) const {
    const int warp = thread_index() / warp_lanes;
    const int warp_point = warp % (points / Tile::rows) * Tile::rows;
    const int warp_pair = warp / (points / Tile::rows) * Tile::columns;
    const bool live = warp_point < live_points && warp_pair < live_pairs;
    Tile tile;
    for (int top = 0; top < block.inputs; top += depth) {
      const int inputs = at_most(block.inputs - top, depth);
      stage(block, top, inputs, first_pair, live_pairs);
      __syncthreads();  // the inputs and X are staged
      if (live) {
        tile.template accumulate<input_pitch, x_pitch>(input_tile() + warp_point, x_tile() + warp_pair, inputs, tf32);
      }
      __syncthreads();  // the inputs and X have been read
    }
    if (!live) return;
    const int point = warp_point + Tile::first_row();
    const int slot = warp_pair + Tile::first_column();
    const T* deltas = factors + Index{block.delta_row} * pitch + point;
    int delta = (first_pair + slot) % block.deltas;
    HEAP_UNROLL
    for (int j = 0; j < Tile::columns / 4; ++j) {
      Quad weighted = Quad::load(deltas + delta * pitch);
      HEAP_UNROLL
      for (int i = 0; i < 4; ++i) weighted.at[i] *= tile.sums[j].at[i];
      weighted.store(term(slot + j, point));
      delta = delta + 1 == block.deltas ? 0 : delta + 1;
    }
  }

  __device__ void add_to_image(int deltas, int first_pair, int live_pairs, bool first_block) const {
    const int point = thread_index() % points;
    if (point >= live_points) return;
    for (int column = first_pair / deltas + thread_index() / points; column * deltas < first_pair + live_pairs;
         column += threads / points) {
      const int begin = column * deltas - first_pair;
      T* out = image + column * image_stride + point;
      const T before = first_block && begin >= 0 ? 0 : *out;
      T total = 0;
      for (int pair = begin < 0 ? 0 : begin; pair < at_most(begin + deltas, live_pairs); ++pair) {
        total += *term(pair, point);
      }
      *out = before + total;
    }
  }
};

/// A block takes one tile of places of one member, in every slab, for one share of the columns.
template <Real T, class Finish>
struct ImageKernel {
  using Tile = ImageTile<T>;
  static constexpr int threads = Tile::threads;
  static constexpr int resident = sizeof(T) == 4 ? 2 : 1;

  FactoredRef<T> jacobian;
  Columns<const T> x;
  Columns<T> image;
  int columns;
  int shares;
  int slabs;
  int slab_size;
  bool tf32;
  bool finishes;
  BlockScratch<T> scratch;
  Finish finish;

  HEAP_HD int tiles() const { return (slab_size + Tile::points - 1) / Tile::points; }

  __device__ void operator()() const {
    const int place = block_index() % tiles() * Tile::points;
    const int share = block_index() / tiles() % shares;
    const int member = block_index() / tiles() / shares;
    const int live_points = at_most(slab_size - place, Tile::points);
    const int first = columns * share / shares;
    const int last = columns * (share + 1) / shares;
    for (int point = place; point < slabs * slab_size; point += slab_size) {
      const Tile tile{jacobian.row(member, 0) + point,
                      x(member, first),
                      image(member, first) + point,
                      static_cast<int>(jacobian.pitch),
                      x.column_stride,
                      image.column_stride,
                      live_points,
                      last - first,
                      tf32};
      tile.multiply(jacobian.blocks, jacobian.block_count);
    }
    if (finishes && thread_index() < live_points) {
      finish(Index{member}, Index{place + thread_index()}, scratch.column(Tile::points));
    }
  }
};

struct NoFinish;

template <Real T, class Finish>
void launch_image(const Factored<T, Cuda>& factored, Columns<const T> x, Index columns, Columns<T> image, Index slabs,
                  Index scratch_rows, const Finish& finish) {
  using Tile = ImageTile<T>;
  const FactoredRef<T> jacobian = factored.ref();
  const CudaContext& context = CudaContext::current();
  narrow(jacobian.rows * jacobian.pitch, "one member's Jacobian");
  narrow(columns * std::max(jacobian.parameters, columns + 1), "one member's X");
  const auto all_columns = static_cast<int>(columns);
  const auto slab_size = static_cast<int>(jacobian.points / slabs);
  ImageKernel<T, Finish> kernel{jacobian,       x,    image, all_columns, 1, static_cast<int>(slabs), slab_size,
                                context.tf32(), true, {},    finish};
  const Index blocks = jacobian.batch * kernel.tiles();
  if (blocks == 0) return;

  if (blocks < context.multiprocessors() && columns * slabs > 1) {
    // Too few blocks for the card. Columns and slabs get their own, and `finish` follows in a second launch.
    ImageKernel<T, Finish> spread = kernel;
    spread.slabs = 1;
    spread.slab_size = static_cast<int>(jacobian.points);
    spread.finishes = false;
    const Index tiles = jacobian.batch * spread.tiles();
    spread.shares = static_cast<int>(std::max<Index>(1, std::min(columns, 2 * context.multiprocessors() / tiles)));
    launch({tiles * spread.shares, Tile::threads, Tile::shared_bytes}, spread);
    if constexpr (std::same_as<Finish, NoFinish>) return;
    kernel.slabs = 0;
  }
  kernel.scratch = BlockScratch<T>::plan(blocks, Tile::points, scratch_rows);
  const Index shared_bytes = std::max(Index{Tile::shared_bytes}, kernel.scratch.shared_bytes(Tile::points));
  launch({blocks, Tile::threads, shared_bytes}, kernel);
}

}  // namespace heap::detail
