#pragma once

#include <heap/core/error.hpp>

#include <atomic>
#include <utility>

/// How a caller limits the threads of its work, and stops that work from another thread.
namespace heap {
namespace any_width {

struct WorkLimits {
  const std::atomic<bool>* stop = nullptr;
  Index threads = 0;  // 0 leaves it to OpenMP

  static WorkLimits& of_this_thread() {
    thread_local WorkLimits own;
    return own;
  }
};

/// Every loop asks this before it begins.
inline void throw_if_stopped() {
  const std::atomic<bool>* stop = WorkLimits::of_this_thread().stop;
  if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Interrupted("the work was interrupted");
}

}  // namespace any_width

/// While one lives, any call of heap from its thread throws `Interrupted` soon after another thread sets the flag.
/// Without a flag, the work runs to its end.
class StopWhen {
 public:
  explicit StopWhen(const std::atomic<bool>* flag)
      : before_(std::exchange(any_width::WorkLimits::of_this_thread().stop, flag)) {}
  StopWhen(const StopWhen&) = delete;
  StopWhen& operator=(const StopWhen&) = delete;
  ~StopWhen() { any_width::WorkLimits::of_this_thread().stop = before_; }

 private:
  const std::atomic<bool>* before_;
};

/// While one lives, calls of heap from its thread use up to this many threads. It needs `-pthread` or `-fopenmp`.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) : before_(any_width::WorkLimits::of_this_thread().threads) {
    detail::require_between(threads, 1, 4096, "threads");
    any_width::WorkLimits::of_this_thread().threads = threads;
  }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { any_width::WorkLimits::of_this_thread().threads = before_; }

 private:
  Index before_;
};

}  // namespace heap
