#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace heap::program {

/// A line on standard error that a terminal overwrites in place. A log gets a new line every few seconds.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_) std::fputs(erase, stderr);
  }

  template <class... Values>
  void show(const char* format, Values... values) {
    const Clock::time_point now = Clock::now();
    if (now - shown_ < std::chrono::milliseconds(terminal_ ? 100 : 5000)) return;
    shown_ = now;
    if (terminal_) std::fputs(erase, stderr);
    std::fprintf(stderr, format, values...);
    if (!terminal_) std::fputc('\n', stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* erase = "\r\033[K";

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point shown_ = Clock::now();
};

}  // namespace heap::program
