#pragma once

#include <heap/evolve/diagnostics.hpp>
#include <heap/evolve/solution.hpp>

#include <memory>
#include <mutex>
#include <optional>

namespace heap::detail {

/// Answers a `Solution`'s questions from a finished run.
class SolvedRun final : public SolutionState {
 public:
  explicit SolvedRun(Run run)
      : run_(std::move(run)), setting_(*run_.setting), evaluate_(run_.ansatz, setting_.metric) {}

  int dim() const override { return setting_.dim; }
  double horizon() const override { return setting_.horizon; }

  std::vector<double> evaluate(std::span<const double> points, double t, bool gradients) const override {
    require_between(t, 0, horizon(), "t");
    require(std::ssize(points) % dim() == 0, "points holds ", points.size(), " numbers, which is not a multiple of ",
            dim(), " coordinates");
    for (const double coordinate : points) {
      require_finite(coordinate, "each coordinate of a point");
      require(!setting_.logarithmic || coordinate > 0, "each coordinate of a point must be a positive price, got ",
              coordinate);
    }
    const std::vector<double> theta = run_.trajectory.at(t);
    const Index total = std::ssize(points) / dim();
    std::vector<double> answers;
    Tensor<double> jets;
    for (Index first = 0; first < total; first += batch) {
      PointSet set(dim(), std::min(batch, total - first));
      for (Index p = 0; p < set.count; ++p) set.set(p, points.subspan((first + p) * dim(), dim()));
      evaluate_(View<const double>(theta.data(), {std::ssize(theta)}), set.coordinates, set.count,
                gradients ? Order::diffusion : Order::value, jets);
      const View<double> rows = jets.view().slice(0, gradients ? gradient_row : value_row, gradients ? dim() : 1);
      const View<double> wanted = rows.slice(1, 0, set.count).transposed();
      if (!all_finite(wanted)) throw RunError("the solution is not finite at one of the points");
      const std::vector<double> part = wanted.to_vector();
      answers.insert(answers.end(), part.begin(), part.end());
    }
    return answers;
  }

  const Report& report() const override {
    const std::lock_guard lock(mutex_);
    if (!report_) report_ = make_report(run_);
    return *report_;
  }

  Violation violation(const ConstraintData& constraint) const override {
    Setting checked = setting_;
    checked.constraints.clear();
    checked.add(constraint);
    const std::lock_guard lock(mutex_);
    return measure_violation(run_, checked.constraints[0]);
  }

  /// The sample at the horizon reaches only a little beyond the region.
  std::optional<std::string> warning_at(Point x) const override {
    if (setting_.period > 0) return std::nullopt;
    const auto warp = [&](double coordinate) { return setting_.logarithmic ? std::log(coordinate) : coordinate; };
    const double lower = warp(setting_.region.lower);
    const double upper = warp(setting_.region.upper);
    std::vector<double> beyond;
    for (const double coordinate : x) beyond.push_back(warp(coordinate) - std::clamp(warp(coordinate), lower, upper));
    const double shared = average(beyond);
    const auto is_near = [&](double distance, double sigma) {
      return std::abs(distance) <= 0.1 * (upper - lower) + 0.5 * sigma * std::sqrt(horizon()) + 1e-9;
    };
    // Correlated prices spread further together than apart.
    const auto is_covered = [&](double own) { return is_near(own - shared, setting_.metric.own); };
    if (!is_near(shared, setting_.metric_spread()) || !std::all_of(beyond.begin(), beyond.end(), is_covered)) {
      const auto farther = [](double a, double b) { return std::abs(a) < std::abs(b); };
      const auto i = std::max_element(beyond.begin(), beyond.end(), farther) - beyond.begin();
      return concat("x[", i, "] = ", x[i], " lies far outside the region [", setting_.region.lower, ", ",
                    setting_.region.upper, "], so the answer there is an extrapolation; widen the region");
    }
    return std::nullopt;
  }

 private:
  static constexpr Index batch = 4096;

  Run run_;
  const Setting& setting_;
  Evaluator<double, Cpu> evaluate_;
  mutable std::mutex mutex_;  // also keeps the user's functions to one thread
  mutable std::optional<Report> report_;
};

/// A template only so that it is compiled where it is used, or once.
template <class = void>
Solution make_solution(Run run) {
  return Access::make<Solution>(std::make_shared<const SolvedRun>(std::move(run)));
}

#if defined(HEAP_PRECOMPILED)
extern template Solution make_solution<>(Run);
#endif

}  // namespace heap::detail
