#pragma once

#include <heap/backend/cpu/control.hpp>
#include <heap/backend/cpu/scratch.hpp>
#include <heap/backend/cpu/thread_pool.hpp>
#include <heap/core/config.hpp>

#include <atomic>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace heap::detail {

/// The most threads that a loop started here may use: one, when already inside a parallel loop, be it the user's.
inline Index available_threads() {
  [[maybe_unused]] const Index limit = WorkLimits::of_this_thread().threads;
#if defined(_OPENMP)
  return omp_in_parallel() != 0 || WorkAlone::is_on() ? 1 : limit > 0 ? limit : omp_get_max_threads();
#elif defined(_REENTRANT)
  return WorkAlone::is_on() || limit == 0 ? 1 : limit;
#else
  return 1;
#endif
}

HEAP_SHARED inline void run_ranges(Index count, [[maybe_unused]] bool in_parallel, const void* body,
                                   void (*call)(const void*, Index, Index)) {
  throw_if_stopped();
#if defined(_OPENMP) || defined(_REENTRANT)
  const Index threads = in_parallel && count > 1 ? available_threads() : 1;
  if (threads > 1) return ThreadPool::instance().run({count, body, call}, threads);
#endif
  call(body, 0, count);
}

/// Work, in arithmetic operations, below which waking other threads costs more than it saves.
inline constexpr Index parallel_work = 100'000;

/// Cuts [0, count) into ranges for body(begin, end). The cuts follow the machine's load, so no result may depend on
/// them, and no range may wait for one that has not begun.
template <class Body>
void parallel_ranges(Index count, Index work, const Body& body) {
  run_ranges(count, work >= parallel_work, &body,
             [](const void* erased, Index begin, Index end) { (*static_cast<const Body*>(erased))(begin, end); });
}

template <class Body>
void parallel_for(Index count, Index work, const Body& body) {
  parallel_ranges(count, work, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(i);
  });
}

/// Calls body(worker, task) for each task below `count`, with no two calls of one worker at once. Each worker starts
/// with the task of its own number and then takes whichever is next, so a slower core does less. One worker leaves all
/// threads to the loops inside its tasks.
template <class Body>
void share_tasks(Index workers, Index count, const Body& body) {
  std::atomic<Index> next = workers;
  parallel_for(workers, parallel_work, [&](Index worker) {
    for (Index task = worker; task < count; task = next++) {
      throw_if_stopped();
      body(worker, task);
    }
  });
}

}  // namespace heap::detail
