#pragma once

#include <heap/backend/cpu/control.hpp>
#include <heap/backend/cpu/crowding.hpp>
#include <heap/backend/cpu/scratch.hpp>
#include <heap/backend/cpu/waiting.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#if defined(_OPENMP) && defined(__linux__)
#include <omp.h>
#include <sched.h>
#endif

namespace heap::any_width {

/// While one that `holds` lives, its thread starts no others.
class WorkAlone {
 public:
  explicit WorkAlone(bool holds) : before_(std::exchange(flag(), flag() || holds)) {}
  WorkAlone(const WorkAlone&) = delete;
  WorkAlone& operator=(const WorkAlone&) = delete;
  ~WorkAlone() { flag() = before_; }

  static bool is_on() { return flag(); }

 private:
  static bool& flag() {
    thread_local bool on = false;
    return on;
  }

  bool before_;
};

/// OMP_PROC_BIND ties the first thread to one place, and a thread that it starts would inherit that.
inline void run_on_every_place() {
#if defined(_OPENMP) && defined(__linux__)
  cpu_set_t cores{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  if (CPU_COUNT(&cores) > 0) sched_setaffinity(0, sizeof(cores), &cores);
#endif
}

/// Threads that help with a loop if they can. Unlike an OpenMP team, it never waits for a thread to arrive: the caller
/// takes back each range that has not been begun. It shrinks while other work holds the cores.
class ThreadPool {
 public:
  struct Loop {
    Index count;
    const void* body;
    void (*call)(const void* body, Index begin, Index end);
    const std::atomic<bool>* stop = WorkLimits::of_this_thread().stop;
  };

  /// Never destroyed: its threads sleep until the program ends, and a forked child has none to join.
  static ThreadPool& instance() {
    static ThreadPool& pool = *new ThreadPool;
    return pool;
  }

  /// While the pool serves one caller, any other works alone.
  void run(const Loop& loop, Index most_threads) {
    const WorkAlone alone(true);
    if (in_use_.exchange(true, std::memory_order_acquire)) return loop.call(loop.body, 0, loop.count);
    hire(most_threads - 1);
    const Index threads =
        std::min<Index>({loop.count, 1 + std::ssize(workers_), room_.threads(most_threads, Clock::now())});
    const Outcome outcome = share(loop, threads);
    if (threads > 1) room_.record(outcome.stalls, Clock::now());
    provide(outcome.demand);
    in_use_.store(false, std::memory_order_release);
    if (outcome.failure) std::rethrow_exception(outcome.failure);
  }

 private:
  enum class Stage { idle, offered, taken };

  struct Range {
    Loop loop;
    Index part;
    Index parts;
  };

  struct Outcome {
    Clock::duration stalls{};
    Scratch::Sizes demand;
    std::exception_ptr failure;  // a user's function may throw, which must not leave a thread

    void add(const Range& range) noexcept {
      thread_local StallWatch watch;
      const Loop& loop = range.loop;
      const StopWhen stop(loop.stop);
      Scratch& scratch = Scratch::of_this_thread();
      scratch.take_demand();
      try {
        stalls += watch.stall_during([&] {
          loop.call(loop.body, loop.count * range.part / range.parts, loop.count * (range.part + 1) / range.parts);
        });
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
      demand.include(scratch.take_demand());
    }
  };

  struct alignas(64) Worker {
    Signal<Stage> stage;
    Range range{};
    Outcome outcome;
    Scratch scratch;

    [[noreturn]] void serve() {
      const WorkAlone alone(true);
      scratch.adopt();
      for (;;) {
        stage.await(Stage::offered);
        if (!stage.change(Stage::offered, Stage::taken)) continue;
        outcome.add(range);
        stage.set(Stage::idle);
      }
    }
  };

  /// Under a limit on memory or threads, it does without the rest.
  void hire(Index wanted) noexcept {
    try {
      while (!refused_ && std::ssize(workers_) < wanted) {
        workers_.reserve(wanted);
        auto worker = std::make_unique<Worker>();
        worker->scratch.reserve(provided_);
        std::thread([own = worker.get()] {
          run_on_every_place();
          own->serve();
        }).detach();
        workers_.push_back(std::move(worker));
      }
    } catch (const std::exception&) {
      refused_ = true;
    }
  }

  /// Any thread may get any range next time, and a loop that has run once must not allocate.
  void provide(const Scratch::Sizes& demand) noexcept {
    try {
      Scratch::of_this_thread().reserve(demand);
      if (provided_.covers(demand)) return;
      provided_.include(demand);
      for (const auto& worker : workers_) worker->scratch.reserve(provided_);
    } catch (const std::bad_alloc&) {
      // It is asked for again when it is needed.
    }
  }

  Outcome share(const Loop& loop, Index threads) noexcept {
    for (Index part = 1; part < threads; ++part) {
      workers_[part - 1]->range = {loop, part, threads};
      workers_[part - 1]->stage.set(Stage::offered);
    }
    Outcome total;
    total.add({loop, 0, threads});
    for (Index part = threads - 1; part > 0; --part) {
      if (workers_[part - 1]->stage.change(Stage::offered, Stage::idle)) total.add({loop, part, threads});
    }
    for (Index part = 1; part < threads; ++part) {
      workers_[part - 1]->stage.await(Stage::idle);
      const Outcome outcome = std::exchange(workers_[part - 1]->outcome, {});
      total.stalls += outcome.stalls;
      total.demand.include(outcome.demand);
      if (!total.failure) total.failure = outcome.failure;
    }
    return total;
  }

  std::atomic<bool> in_use_{false};
  std::vector<std::unique_ptr<Worker>> workers_;
  bool refused_ = false;
  Scratch::Sizes provided_;
  Room room_;
};

}  // namespace heap::any_width
