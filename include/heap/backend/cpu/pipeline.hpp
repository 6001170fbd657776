#pragma once

#include <heap/backend/cpu/threads.hpp>

#include <atomic>
#include <thread>

namespace heap::detail {

/// Tasks that each need those before them, but only late in their own work. Threads take them in order and they end in
/// order, so the numbers are the same on any count of threads.
class Pipeline {
 public:
  /// Calls body(task, pipeline) for each task below `count`. The body must not throw.
  template <class Body>
  static void run(Index count, Index work, const Body& body) {
    Pipeline line;
    parallel_ranges(count, work, [&](Index /*begin*/, Index /*end*/) {
      const StopWhen never(nullptr);  // later tasks would wait for ever
      for (Index task = line.next_++; task < count; task = line.next_++) {
        body(task, line);
        line.await(task);
        line.ended_.store(task + 1, std::memory_order_release);
      }
    });
  }

  /// Returns once the first `tasks` have ended.
  void await(Index tasks) const {
    while (!soon([&] { return ended_.load(std::memory_order_acquire) >= tasks; })) {
      std::this_thread::sleep_for(longest_spin / 10);
    }
  }

 private:
  alignas(64) std::atomic<Index> next_{0};
  alignas(64) std::atomic<Index> ended_{0};
};

}  // namespace heap::detail
