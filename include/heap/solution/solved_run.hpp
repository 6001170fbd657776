#pragma once

#include <heap/evolve/run.hpp>
#include <heap/solution/report.hpp>
#include <heap/solution/surface.hpp>

#include <mutex>
#include <optional>

namespace heap::detail {

/// What a `Solution` refers to: a finished run, from a solver or from a file.
class SolvedRun {
 public:
  explicit SolvedRun(Run finished) : SolvedRun(coverage_of(*finished.setting), std::nullopt, std::move(finished)) {
    run_.trajectory.times.back() = run_.setting->horizon;  // whatever the rounding of the steps
  }

  /// With a report, the run may lack its setting.
  SolvedRun(Coverage coverage, std::optional<Report> report, Run&& finished)
      : run_(std::move(finished)),
        coverage_(std::move(coverage)),
        surface_(run_.ansatz, run_.trajectory, coverage_),
        report_(std::move(report)) {}

  const Run& run() const { return run_; }
  const Surface& surface() const { return surface_; }

  /// For what may call the user's callbacks, which it keeps to one thread.
  template <std::invocable<const Run&> Inspect>
  auto inspect(const Inspect& inspect) const {
    const std::lock_guard lock(mutex_);
    return inspect(run_);
  }

  const Report& report(Report (*measure)(const Run&)) const {
    const std::lock_guard lock(mutex_);
    if (!report_) report_ = measure(run_);
    return *report_;
  }

 private:
  Run run_;
  Coverage coverage_;
  Surface surface_;
  mutable std::mutex mutex_;
  mutable std::optional<Report> report_;
};

}  // namespace heap::detail
