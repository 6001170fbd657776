#pragma once

#include <heap/backend/cuda/async_copy.hpp>
#include <heap/backend/cuda/cuda.hpp>
#include <heap/backend/cuda/warp_tile.hpp>
#include <heap/qp/jacobian/factored.hpp>

#include <algorithm>

namespace heap::detail {

/// J X for a block's 128 points. A *pair* is a column of X with one of a factor block's deltas. The points' inputs
/// times X give a number for each point and pair, an ordinary product that is taken a *group* of pairs at a time.
/// Weighted by the deltas, the pairs of a column then add up to its image.
///
/// The inputs and X pass through two buffers: while one is multiplied, the other is filled.
template <Real T>
struct ImageTile {
  static constexpr int threads = 256;
  static constexpr int points = 128;
  static constexpr int own_pairs = 32 / sizeof(T);
  using Tile = WarpTile<T, own_pairs>;
  static constexpr int pairs = 2 * Tile::columns;
  static constexpr int depth = 16;
  static constexpr int input_pitch = points + 8;
  static constexpr int x_pitch = pairs + 4;
  static constexpr int buffer_size = depth * (input_pitch + x_pitch);
  static constexpr Index shared_bytes = sizeof(T) * (buffer_size + pairs * points);
  static_assert(depth % tensor_depth == 0 && buffer_size <= pairs * points && shared_bytes <= least_shared_bytes);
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
    if (block_count > 0 && columns > 0) fetch(blocks[0], 0, 0);
    for (int b = 0; b < block_count; ++b) {
      const FactorBlock block = blocks[b];
      for (int first = 0; first < columns * block.deltas; first += pairs) {
        const Tile tile = product(block, first);
        __syncthreads();  // both buffers have been read
        if (first + pairs < columns * block.deltas) {
          fetch(block, first + pairs, 0);
        } else if (b + 1 < block_count) {
          fetch(blocks[b + 1], 0, 0);
        }
        if (is_live(block, first)) weigh(tile, block, first);
        __syncthreads();  // the terms are stored
        add_to_image(block.deltas, first, live_pairs(block, first), b == 0);
      }
    }
  }

 private:
  __device__ static T* input_tile(int top) { return shared_array<T>() + top / depth % 2 * buffer_size; }
  __device__ static T* x_tile(int top) { return input_tile(top) + depth * input_pitch; }
  /// The terms take the place of the second buffer, so the next group can arrive in the first. Points are swapped
  /// around so that a warp's stores reach different banks.
  __device__ static T* term(int pair, int point) {
    return shared_array<T>() + buffer_size + pair * points + (point ^ (pair * (8 / own_pairs) & 24));
  }

  __device__ static int warp_point() { return thread_index() % points / warp_lanes * Tile::rows; }
  __device__ static int warp_pair() { return thread_index() / points * Tile::columns; }
  __device__ int live_pairs(const FactorBlock& block, int first_pair) const {
    return at_most(columns * block.deltas - first_pair, pairs);
  }
  __device__ bool is_live(const FactorBlock& block, int first_pair) const {
    return warp_point() < live_points && warp_pair() < live_pairs(block, first_pair);
  }

  /// Begins to fill a buffer with the inputs from `top` on, and with their part of X.
  __device__ void fetch(const FactorBlock& block, int first_pair, int top) const {
    const int inputs = at_most(block.inputs - top, depth);
    const int filled = tf32 ? static_cast<int>(round_up(inputs, tensor_depth)) : inputs;
    const int point = thread_index() % warp_lanes * 4;
    const T* input = factors + ((block.input_row + top) * pitch + point);
    HEAP_ROLLED
    for (int i = thread_index() / warp_lanes; i < filled && point < live_points; i += threads / warp_lanes) {
      T* to = input_tile(top) + i * input_pitch + point;
      i < inputs ? begin_copy<4>(to, input + i * pitch) : Quad{}.store(to);
    }
    const int slot = thread_index() % pairs;
    const int pair = first_pair + at_most(slot, live_pairs(block, first_pair) - 1);
    const T* weights = x + pair / block.deltas * x_stride + (block.offset + top * block.deltas + pair % block.deltas);
    HEAP_ROLLED
    for (int i = thread_index() / pairs; i < filled; i += threads / pairs) {
      T* to = x_tile(top) + i * x_pitch + slot;
      i < inputs ? begin_copy<1>(to, weights + i * block.deltas) : Pack<T, 1>{}.store(to);
    }
  }

  /// Of a group whose first buffer is on its way.
  __device__ Tile product(const FactorBlock& block, int first_pair) const {
    Tile tile;
    for (int top = 0; top < block.inputs; top += depth) {
      end_copies();
      __syncthreads();  // this buffer is full, and the other, or the last group's terms, have been read
      if (top + depth < block.inputs) fetch(block, first_pair, top + depth);
      if (!is_live(block, first_pair)) continue;
      tile.template accumulate<input_pitch, x_pitch>(input_tile(top) + warp_point(), x_tile(top) + warp_pair(),
                                                     at_most(block.inputs - top, depth), tf32);
    }
    return tile;
  }

  __device__ void weigh(const Tile& tile, const FactorBlock& block, int first_pair) const {
    const int point = warp_point() + Tile::first_row();
    const int slot = warp_pair() + Tile::first_column();
    const T* deltas = factors + Index{block.delta_row} * pitch + point;
    int delta = (first_pair + slot) % block.deltas;
    HEAP_UNROLL
    for (int j = 0; j < own_pairs; ++j) {
      Quad weighted = Quad::load(deltas + delta * pitch);
      HEAP_UNROLL
      for (int i = 0; i < 4; ++i) weighted.at[i] *= tile.sums[j].at[i];
      weighted.store(term(slot + j, point));
      delta = delta + 1 == block.deltas ? 0 : delta + 1;
    }
  }

  __device__ void add_to_image(int deltas, int first_pair, int count, bool first_block) const {
    const int point = thread_index() % points;
    if (point >= live_points) return;
    for (int column = first_pair / deltas + thread_index() / points; column * deltas < first_pair + count;
         column += threads / points) {
      const int begin = column * deltas - first_pair;
      T* out = image + column * image_stride + point;
      const T before = first_block && begin >= 0 ? 0 : *out;
      T total = 0;
      for (int pair = begin < 0 ? 0 : begin; pair < at_most(begin + deltas, count); ++pair) {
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
    if (!finishes) return;
    __syncthreads();  // the image is stored, and the terms have been read
    if (thread_index() < live_points)
      finish(Index{member}, Index{place + thread_index()}, scratch.column(Tile::points));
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
