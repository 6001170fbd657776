#pragma once

#include <heap/backend/buffer.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// Hands out pieces of a few large buffers and takes them all back at once. After `clear`, the same requests get the
/// same addresses, so a repeated step does not allocate and a recorded CUDA graph stays valid.
template <class T, Backend B>
class Arena {
 public:
  static constexpr Index alignment = 64;

  /// Uninitialised.
  T* take(Index count) {
    count = round_up(count, alignment / Index{sizeof(T)});
    while (current_ < chunks_.size() && chunks_[current_].used + count > chunks_[current_].memory.size()) ++current_;
    if (current_ == chunks_.size()) {
      const Index doubled = chunks_.empty() ? smallest_chunk : 2 * chunks_.back().memory.size();
      chunks_.push_back({Buffer<T, B>(std::max(count, std::min(doubled, largest_chunk))), 0});
    }
    Chunk& chunk = chunks_[current_];
    chunk.used += count;
    return chunk.memory.data() + (chunk.used - count);
  }

  void clear() {
    for (Chunk& chunk : chunks_) chunk.used = 0;
    current_ = 0;
  }

  /// Calls visit(data, count) on runs that cover everything handed out.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (const Chunk& chunk : chunks_) visit(chunk.memory.data(), chunk.used);
  }

 private:
  static constexpr Index smallest_chunk = Index{1} << 14;
  static constexpr Index largest_chunk = Index{1} << 22;  // but for a single larger request

  struct Chunk {
    Buffer<T, B> memory;
    Index used;
  };

  std::vector<Chunk> chunks_;
  std::size_t current_ = 0;
};

}  // namespace heap::detail
