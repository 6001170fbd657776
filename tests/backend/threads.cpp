#include <heap/backend/cpu/threads.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

namespace heap::test {
namespace {

using detail::Clock;
using detail::Room;

/// Whether a loop on up to `threads` visits each index once.
bool pool_visits_all(Index threads) {
  std::vector<std::atomic<int>> visits(1001);
  const auto visit = [](const void* body, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) ++(*static_cast<std::atomic<int>* const*>(body))[i];
  };
  std::atomic<int>* const first = visits.data();
  detail::ThreadPool::instance().run({std::ssize(visits), &first, visit}, threads);
  return std::count(visits.begin(), visits.end(), 1) == std::ssize(visits);
}

TEST_CASE("the pool serves several callers, and more threads than there are cores") {
  std::atomic<int> wrong = 0;
  std::vector<std::thread> callers;
  for (const Index threads : {2, 3, 9}) {
    callers.emplace_back([&wrong, threads] {
      for (int loop = 0; loop < 200; ++loop) wrong += pool_visits_all(threads) ? 0 : 1;
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(wrong == 0);
}

TEST_CASE("a loop does not wait for threads that never come") {
  const auto loop = [] {
    std::atomic<Index> total = 0;
    detail::parallel_for(100, detail::parallel_work, [&](Index i) { total += i; });
    return total == 4950;
  };
  REQUIRE(loop());
  const pid_t child = fork();  // which has none of the threads
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(20);
    _exit(loop() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("a loop that has run once does not allocate, whichever threads took part") {
  const auto loop = [](Index using_scratch) {
    detail::parallel_for(64, detail::parallel_work, [&](Index i) {
      if (i < using_scratch) detail::thread_scratch<float>(1 << 22)[0] = 1;
      if (using_scratch > 1) std::this_thread::sleep_for(std::chrono::microseconds(100));  // lets the others arrive
    });
  };
  loop(1);
  CHECK(allocations_in([&] { loop(64); }) == 0);
}

TEST_CASE("a loop inside a loop stays on its thread") {
  std::atomic<Index> most = 0;
  detail::parallel_for(8, detail::parallel_work, [&](Index /*i*/) { most += detail::available_threads(); });
  CHECK(most == 8);
}

TEST_CASE("a sleeping thread is woken by the state that it waits for") {
  detail::Signal<int> signal;
  std::thread other([&] {
    signal.await(2);
    signal.set(3);
  });
  for (const int state : {1, 2}) {
    std::this_thread::sleep_for(5 * detail::longest_spin);
    signal.set(state);
  }
  other.join();
  CHECK(signal.change(3, 0));
}

TEST_CASE("time off the core counts as a stall") {
  constexpr std::chrono::milliseconds away{20};
  CHECK(detail::StallWatch().stall_during([&] { std::this_thread::sleep_for(away); }) > away / 2);
}

/// Loops of a millisecond on a made-up clock. Each thread beyond the free cores stalls half of the time.
struct Crowd {
  Index cores;
  Room room{};
  Clock::time_point now{};

  /// The share of the loops that had from `least` to `most` threads.
  double share_with(Index free_cores, Index least, Index most) {
    constexpr std::chrono::microseconds loop{1000};
    constexpr int loops = 10'000;
    int within = 0;
    for (int i = 0; i < loops; ++i) {
      const Index threads = room.threads(cores, now);
      now += loop;
      if (threads > 1) room.record(std::max<Index>(threads - free_cores, 0) * loop / 2, now);
      within += threads >= least && threads <= most ? 1 : 0;
    }
    return static_cast<double>(within) / loops;
  }
};

TEST_CASE("the threads follow the cores that are free") {
  const Index cores = GENERATE(2, 8, 64);
  Crowd crowd{cores};
  CHECK(crowd.share_with(cores, cores, cores) == 1);
  CHECK(crowd.share_with(cores / 2, cores * 3 / 8, cores / 2) > 0.85);
  CHECK(crowd.share_with(0, 1, 1) > 0.85);
  CHECK(crowd.share_with(cores, cores, cores) > 0.85);
}

TEST_CASE("a flag stops the loops of every thread, and only while its guard lives") {
  const ThreadLimit limit(3);
  std::atomic<bool> flag = false;
  std::atomic<Index> done = 0;
  const auto task = [&](Index /*worker*/, Index number) {
    if (number == 10) flag = true;
    ++done;
  };
  {
    const StopWhen stop(&flag);
    CHECK_THROWS_AS(detail::share_tasks(3, 1'000'000'000, task), Interrupted);
    done = 0;
    CHECK_THROWS_AS(detail::share_tasks(3, 20, task), Interrupted);
    CHECK(done == 0);
  }
  detail::share_tasks(3, 20, task);
  CHECK(done == 20);
}

#if defined(_OPENMP)
TEST_CASE("a limit on threads takes the place of OpenMP's while it lives") {
  const Index usual = detail::available_threads();
  {
    const ThreadLimit limit(7);
    CHECK(detail::available_threads() == 7);
  }
  CHECK(detail::available_threads() == usual);
  CHECK_THROWS_AS(ThreadLimit(0), InputError);
}
#endif

}  // namespace
}  // namespace heap::test
