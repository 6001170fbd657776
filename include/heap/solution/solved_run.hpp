#pragma once

#include <heap/evolve/run.hpp>
#include <heap/solution/report.hpp>
#include <heap/solution/surface.hpp>

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

namespace heap::detail {

/// What a solver was asked for. Answers at points go by it too.
struct Request {
  std::shared_ptr<const Setting> setting;  // null if a file lacks it
  Accuracy accuracy;
  double tolerance;
  double seconds;
  std::uint64_t seed;
};

/// What a `Solution` refers to: a run from a solver or from a file, or the means to make it once it is needed.
class SolvedRun {
 public:
  using Progress = std::function<void(double)>;

  explicit SolvedRun(Run finished) : request_(request_of(finished)), coverage_(coverage_of(*finished.setting)) {
    keep(to_horizon(std::move(finished)));
  }

  /// With a report, the run may lack its setting.
  SolvedRun(Coverage coverage, std::optional<Report> report, Run&& finished)
      : request_(request_of(finished)), coverage_(std::move(coverage)), report_(std::move(report)) {
    keep(std::move(finished));
  }

  SolvedRun(Request request, std::function<Run(const Progress&)> solve,
            std::shared_ptr<const SolvedRun> sketch = nullptr)
      : request_(std::move(request)),
        coverage_(coverage_of(*request_.setting)),
        solve_(std::move(solve)),
        sketch_(std::move(sketch)) {}

  const Request& request() const { return request_; }
  const Coverage& coverage() const { return coverage_; }
  bool has_field() const { return has_field_; }
  double horizon() const { return has_field() ? surface_->horizon() : request_.setting->horizon; }

  /// The same problem at the accuracy `draft`, which may do for a price while there is no field. It can be null.
  const std::shared_ptr<const SolvedRun>& sketch() const { return sketch_; }

  /// If the solver throws, the next call tries again.
  void solve_field(const Progress& progress = {}) const {
    if (has_field()) return;
    const std::lock_guard lock(mutex_);
    if (!has_field()) keep(to_horizon(solve_(progress)));
  }

  const Run& run() const { return solve_field(), *run_; }
  const Surface& surface() const { return solve_field(), *surface_; }

  /// For what may call the user's callbacks, which it keeps to one thread.
  template <std::invocable<const Run&> Inspect>
  auto inspect(const Inspect& inspect) const {
    const std::lock_guard lock(mutex_);
    return inspect(run());
  }

  /// Holds other threads off, if the problem has a callback.
  std::unique_lock<std::recursive_mutex> guard_callbacks() const {
    const auto is_callback = [](const FunctionData& function) { return function && !function.is_recorded(); };
    const Setting* setting = request_.setting.get();
    const bool has_callback =
        setting != nullptr && (is_callback(setting->stated_initial) ||
                               std::ranges::any_of(setting->constraints, is_callback, &ConstraintData::field));
    return has_callback ? std::unique_lock(mutex_) : std::unique_lock(mutex_, std::defer_lock);
  }

  /// Found on the first call, like the report.
  bool stays_nonnegative(bool (*find)(const Setting&)) const {
    std::call_once(sign_is_known_, [&] { stays_nonnegative_ = find(*request_.setting); });
    return stays_nonnegative_;
  }

  const Report& report(Report (*measure)(const Run&)) const {
    const std::lock_guard lock(mutex_);
    if (!report_) report_ = measure(run());
    return *report_;
  }

 private:
  static Request request_of(const Run& run) {
    return {run.setting, run.accuracy, run.tolerance, run.allowed_seconds, run.seed};
  }

  /// Whatever the rounding of the steps.
  static Run to_horizon(Run run) {
    run.trajectory.times.back() = run.setting->horizon;
    return run;
  }

  void keep(Run finished) const {
    run_.emplace(std::move(finished));
    surface_.emplace(run_->ansatz, run_->trajectory, coverage_);
    has_field_ = true;
  }

  Request request_;
  Coverage coverage_;
  std::function<Run(const Progress&)> solve_;
  std::shared_ptr<const SolvedRun> sketch_;
  mutable std::optional<Run> run_;
  mutable std::optional<Surface> surface_;
  mutable std::atomic<bool> has_field_ = false;
  mutable std::recursive_mutex mutex_;
  mutable std::once_flag sign_is_known_;
  mutable bool stays_nonnegative_ = false;
  mutable std::optional<Report> report_;
};

/// Whether a problem is an option with no events and a recorded payoff.
inline bool is_plain_option(const Setting& setting) {
  return setting.equation.has_volatilities() && setting.timetable.empty() && setting.stated_initial.is_recorded();
}

inline bool is_european(const Setting& setting) { return is_plain_option(setting) && setting.constraints.empty(); }

inline bool is_american(const Setting& setting) {
  return is_plain_option(setting) && setting.constraints.size() == 1 && setting.constraints[0].follows_initial;
}

}  // namespace heap::detail
