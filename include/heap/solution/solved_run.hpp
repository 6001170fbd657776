#pragma once

#include <heap/evolve/run.hpp>
#include <heap/solution/report.hpp>
#include <heap/solution/surface.hpp>

#include <algorithm>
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

  /// Holds other threads off, if the problem has a callback.
  std::unique_lock<std::recursive_mutex> guard_callbacks() const {
    const auto is_callback = [](const FunctionData& function) { return function && !function.is_recorded(); };
    const bool has_callback = run_.setting != nullptr &&
                              (is_callback(run_.setting->stated_initial) ||
                               std::ranges::any_of(run_.setting->constraints, is_callback, &ConstraintData::field));
    return has_callback ? std::unique_lock(mutex_) : std::unique_lock(mutex_, std::defer_lock);
  }

  /// Found on the first call, like the report.
  bool stays_nonnegative(bool (*find)(const Setting&)) const {
    std::call_once(sign_is_known_, [&] { stays_nonnegative_ = find(*run_.setting); });
    return stays_nonnegative_;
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
  mutable std::recursive_mutex mutex_;
  mutable std::once_flag sign_is_known_;
  mutable bool stays_nonnegative_ = false;
  mutable std::optional<Report> report_;
};

}  // namespace heap::detail
