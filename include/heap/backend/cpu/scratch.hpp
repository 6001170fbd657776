#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <utility>

namespace heap::any_width {

inline constexpr std::align_val_t cache_line{64};

/// One thread's scratch memory, an array for each precision. It only grows, so a warm loop does not allocate.
class Scratch {
 public:
  /// In bytes.
  struct Sizes {
    std::array<std::size_t, 2> of{};

    bool covers(const Sizes& other) const { return of[0] >= other.of[0] && of[1] >= other.of[1]; }
    void include(const Sizes& other) { of = {std::max(of[0], other.of[0]), std::max(of[1], other.of[1])}; }
  };

  static Scratch& of_this_thread() {
    if (current() == nullptr) {
      thread_local Scratch own;
      own.adopt();
    }
    return *current();
  }

  /// Makes it the calling thread's.
  void adopt() { current() = this; }

  template <Real T>
  T* array(Index count) {
    constexpr int precision = sizeof(T) / sizeof(double);
    asked_.of[precision] = std::max(asked_.of[precision], count * sizeof(T));
    grow(precision, count * sizeof(T));
    return static_cast<T*>(memory_[precision].get());
  }

  void reserve(const Sizes& sizes) {
    for (const int precision : {0, 1}) grow(precision, sizes.of[precision]);
  }

  /// The most that was asked for since the last call.
  Sizes take_demand() { return std::exchange(asked_, {}); }

 private:
  struct Release {
    void operator()(void* memory) const noexcept { ::operator delete(memory, cache_line); }
  };

  static Scratch*& current() {
    thread_local Scratch* scratch = nullptr;
    return scratch;
  }

  void grow(int precision, std::size_t bytes) {
    if (bytes <= held_.of[precision]) return;
    memory_[precision].reset(::operator new(bytes, cache_line));
    held_.of[precision] = bytes;
  }

  std::array<std::unique_ptr<void, Release>, 2> memory_;
  Sizes held_;
  Sizes asked_;
};

/// The calling thread's scratch memory, valid until its next call or parallel loop.
template <Real T>
T* thread_scratch(Index count) {
  return Scratch::of_this_thread().array<T>(count);
}

}  // namespace heap::any_width
