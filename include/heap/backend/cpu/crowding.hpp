#pragma once

#include <heap/backend/cpu/waiting.hpp>

#include <algorithm>
#include <chrono>
#include <ctime>

/// A loop ends with its last thread, so one that loses its core to other work holds up all. Then fewer are faster.
namespace heap::any_width {

/// Measures how long the thread that owns it was kept from running.
class StallWatch {
 public:
  template <class Work>
  Clock::duration stall_during(const Work& work) {
    // The thread's own clock takes a system call, so short pieces of work share one reading.
    if (Clock::now() - wall_ > shortest_stall / 2) read();
    work();
    if (Clock::now() - wall_ < shortest_stall) return {};
    const StallWatch before = *this;
    read();
    const Clock::duration stall = (wall_ - before.wall_) - (running_ - before.running_);
    return stall < shortest_stall ? Clock::duration{} : stall;
  }

 private:
  static constexpr std::chrono::microseconds shortest_stall{500};

  void read() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    running_ = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    wall_ = Clock::now();
  }

  Clock::time_point wall_;
  Clock::duration running_{};
};

/// How many threads the machine has room for. It gives up as many as the cores that were lost, and tries more again
/// after a pause, which doubles for as long as the tries fail.
class Room {
 public:
  static constexpr std::chrono::milliseconds period{30};
  static constexpr Clock::duration longest_pause = 32 * period;

  Index threads(Index wanted, Clock::time_point now) {
    if (given_up_ > 0 && now >= next_try_) {
      given_up_ = std::min(given_up_, wanted - 1) / 2;
      next_try_ = now + 2 * period;
      begin_period(now);
    }
    return std::max<Index>(1, wanted - given_up_);
  }

  /// Takes in the sum of the stalls of one loop's threads.
  void record(Clock::duration stalls, Clock::time_point now) {
    stalls_ += stalls;
    const Clock::duration elapsed = std::max<Clock::duration>(now - since_, period);
    if (4 * stalls_ > elapsed) {
      given_up_ += 1 + stalls_ / elapsed;
      next_try_ = now + pause_;
      pause_ = std::min(2 * pause_, longest_pause);
      begin_period(now);
    } else if (elapsed > period) {
      if (given_up_ == 0) pause_ = std::max<Clock::duration>(pause_ * 3 / 4, period);
      begin_period(now);
    }
  }

 private:
  void begin_period(Clock::time_point now) {
    since_ = now;
    stalls_ = {};
  }

  Index given_up_ = 0;
  Clock::time_point since_;
  Clock::duration stalls_{};
  Clock::time_point next_try_;
  Clock::duration pause_ = period;
};

}  // namespace heap::any_width
