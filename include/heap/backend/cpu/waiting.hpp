#pragma once

#include <heap/core/config.hpp>

#include <atomic>
#include <chrono>
#include <thread>

namespace heap::any_width {

using Clock = std::chrono::steady_clock;

/// Longer than most serial stretches between two loops, after which waking a thread would cost a system call.
inline constexpr std::chrono::microseconds longest_spin{1000};

/// Whether `ready()` comes true within `longest_spin`. After the first moments, any other work may have the core.
template <class Ready>
bool soon(const Ready& ready) {
  if (ready()) return true;
  const Clock::time_point start = Clock::now();
  while (!ready()) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > longest_spin) return false;
    if (waited > longest_spin / 20) std::this_thread::yield();
  }
  return true;
}

/// A state that threads hand to each other. One that has to wait for long sleeps.
template <class State>
class Signal {
 public:
  void set(State state) {
    state_ = state;
    if (sleepers_ > 0) state_.notify_all();
  }

  /// Wakes nobody.
  bool change(State from, State to) { return state_ == from && state_.compare_exchange_strong(from, to); }

  void await(State wanted) {
    while (!soon([&] { return state_ == wanted; })) {
      ++sleepers_;
      if (const State seen = state_; seen != wanted) state_.wait(seen);
      --sleepers_;
    }
  }

 private:
  std::atomic<State> state_{};
  std::atomic<int> sleepers_{0};
};

}  // namespace heap::any_width
