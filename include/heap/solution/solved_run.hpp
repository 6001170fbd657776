#pragma once

#include <heap/solution/diagnostics.hpp>
#include <heap/solution/surface.hpp>

#include <memory>
#include <mutex>
#include <optional>

namespace heap::detail {

/// Answers a `Solution`'s questions from a finished run.
class SolvedRun final : public SurfaceState {
 public:
  explicit SolvedRun(Run run)
      : run_(std::move(run)),
        coverage_(coverage_of(*run_.setting)),
        surface_(run_.ansatz, run_.trajectory, coverage_) {}

  const Surface& surface() const override { return surface_; }

  const Report& report() const override {
    const std::lock_guard lock(mutex_);
    if (!report_) report_ = make_report(run_);
    return *report_;
  }

  Violation violation(const ConstraintData& constraint) const override {
    Setting checked = *run_.setting;
    checked.constraints.clear();
    checked.add(constraint);
    const std::lock_guard lock(mutex_);
    return measure_violation(run_, checked.constraints[0]);
  }

  void inspect_run(const std::function<void(const Run&)>& inspect) const override {
    const std::lock_guard lock(mutex_);
    inspect(run_);
  }

 private:
  Run run_;
  Coverage coverage_;
  Surface surface_;
  mutable std::mutex mutex_;  // also keeps the user's functions to one thread
  mutable std::optional<Report> report_;
};

/// A template only so that it is compiled where it is used, or once.
template <class = void>
Solution make_solution(Run run) {
  run.trajectory.times.back() = run.setting->horizon;  // whatever the rounding of the steps
  return Access::make<Solution>(std::make_shared<const SolvedRun>(std::move(run)));
}

#if defined(HEAP_PRECOMPILED)
extern template Solution make_solution<>(Run);
#endif

}  // namespace heap::detail
