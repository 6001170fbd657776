#pragma once

#include <heap/backend/cpu/pipeline.hpp>
#include <heap/core/lanes.hpp>

#include <algorithm>

namespace heap::HEAP_SIMD::detail {

/// Solves UᵀU x = b in place. Each task finishes a run of x, and takes in the other runs as they are finished.
template <Real T>
class CpuSubstitution {
 public:
  CpuSubstitution(const T* factor, Index n, Index pitch, T* x) : factor_(factor), n_(n), pitch_(pitch), x_(x) {}

  void run() const {
    const Index runs = ceil_div(n_, length);
    const Index work = n_ * n_ * Index{sizeof(T)} / 16;
    Pipeline::run(runs, work, [&](Index run, const Pipeline& earlier) {
      const Index first = run * length;
      const Index last = std::min(first + length, n_);
      for (Index top = 0; top < last; top += tile) {
        top < first ? earlier.await(top / length + 1) : solve_lower(top);
        subtract_rows(top, std::max(first, top + tile), last);
      }
    });
    Pipeline::run(runs, work, [&](Index task, const Pipeline& earlier) {
      const Index first = (runs - 1 - task) * length;
      const Index last = std::min(first + length, n_);
      const Index far = std::min(last + length, n_);  // the run before this one may still be at work
      earlier.await(task - 1);
      for (Index top = first; far < n_ && top < last; top += tile) subtract_dots(top, far, n_);
      earlier.await(task);
      for (Index top = last - tile; top >= first; top -= tile) {
        subtract_dots(top, top + tile, far);
        solve_upper(top);
      }
    });
  }

 private:
  static constexpr int tile = 8;
  static constexpr Index length = 64;
  static constexpr int width = register_width<T> < tile ? register_width<T> : tile;
  using V = Lanes<T, width, 1>;

  const T* row(Index index) const { return factor_ + index * pitch_; }

  void solve_lower(Index top) const {
    T values[tile];
    std::copy_n(x_ + top, tile, values);
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j) {
      const T* entries = row(top + j) + top;
      x_[top + j] = values[j] *= 1 / entries[j];
      HEAP_UNROLL
      for (int k = j + 1; k < tile; ++k) values[k] -= values[j] * entries[k];
    }
  }

  void solve_upper(Index top) const {
    HEAP_UNROLL
    for (int j = tile - 1; j >= 0; --j) {
      const T* entries = row(top + j) + top;
      T value = x_[top + j];
      HEAP_UNROLL
      for (int k = tile - 1; k > j; --k) value -= entries[k] * x_[top + k];
      x_[top + j] = value * (1 / entries[j]);
    }
  }

  /// From x in [first, last), the tile's rows weighted by their own entries of x.
  void subtract_rows(Index top, Index first, Index last) const {
    V weights[tile];
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j) weights[j] = x_[top + j];
    for (Index k = first; k < last; k += width) {
      V value = V::load(x_ + k);
      HEAP_UNROLL
      for (int j = 0; j < tile; ++j) value -= weights[j] * V::load(row(top + j) + k);
      value.store(x_ + k);
    }
  }

  /// From the tile's entries of x, its rows times x in [first, last).
  [[gnu::noinline]] void subtract_dots(Index top, Index first, Index last) const {
    V sums[tile];
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j) sums[j] = 0;
    for (Index k = first; k < last; k += width) {
      const V value = V::load(x_ + k);
      HEAP_UNROLL
      for (int j = 0; j < tile; ++j) sums[j] += value * V::load(row(top + j) + k);
    }
    HEAP_UNROLL
    for (int j = 0; j < tile; ++j) x_[top + j] -= sum_lanes(sums[j]);
  }

  const T* factor_;
  Index n_;
  Index pitch_;
  T* x_;
};

}  // namespace heap::HEAP_SIMD::detail
