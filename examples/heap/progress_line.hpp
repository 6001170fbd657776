#pragma once

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <deque>
#include <string>

namespace heap::program {

/// A line on standard error that a terminal overwrites in place. A log gets a new line every few seconds.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  template <class... Values>
  void show(const char* format, Values... values) {
    if (seconds() - shown_ < (terminal_ ? 0.1 : 5)) return;
    shown_ = seconds();
    erase();
    std::fprintf(stderr, format, values...);
    if (!terminal_) std::fputc('\n', stderr);
  }

  /// The same, after the share of the work that is done and the time left.
  template <class... Values>
  void advance(double share, const char* format, Values... values) {
    const std::string left = time_left(share);
    show((std::string("%3.0f%%  %.0f s%s  ") + format).c_str(), 100 * share, seconds(), left.c_str(), values...);
  }

  /// Names work that cannot tell how far it has come. It is left out of a log, which a short run should not fill.
  void announce(const char* work) {
    erase();
    if (terminal_) std::fputs(work, stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Mark {
    double seconds;
    double share;
  };

  void erase() const {
    if (terminal_) std::fputs("\r\033[K", stderr);
  }

  /// At the pace of the last quarter of the run, as the pace may change.
  std::string time_left(double share) {
    const double now = seconds();
    if (!marks_.empty() && share < marks_.back().share) marks_.clear();  // the work has begun again
    if (marks_.empty()) first_ = now;
    if (marks_.empty() || now > marks_.back().seconds + 0.05) marks_.push_back({now, share});
    while (marks_.size() > 2 && marks_[1].seconds < now - (now - first_) / 4) marks_.pop_front();
    const Mark& then = marks_.front();
    const double left = (1 - share) * (now - then.seconds) / (share - then.share);
    if (!(share > then.share && now - first_ >= 0.5 && left < 1e7)) return "";
    const bool minutes = left >= 100;
    return ", about " + std::to_string(std::lround(std::ceil(minutes ? left / 60 : left))) +
           (minutes ? " min left" : " s left");
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  double shown_ = 0;
  double first_ = 0;
  std::deque<Mark> marks_;
};

}  // namespace heap::program
