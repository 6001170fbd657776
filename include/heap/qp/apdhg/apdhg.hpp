#pragma once

#include <heap/qp/apdhg/kkt.hpp>
#include <heap/qp/apdhg/probe.hpp>
#include <heap/qp/apdhg/schedule.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>

namespace heap {

/// Accelerated primal-dual hybrid gradient for the program of operator_qp.hpp. One step is
///
///     x_md = (1−β) x̄ + β x
///     x⁺   = clamp(x − τ C² (Q x_md + c − Aᵀy), lower, upper)
///     y⁺   = y + σ R² (b − A (x⁺ + γ (x⁺ − x))),  kept ≥ 0 on inequality rows
///     x̄⁺   = (1−β) x̄ + β x⁺,  and ȳ alike.
///
/// Every `check_interval` steps it measures the KKT error of the iterate and of the average, and stops if the better
/// is within the tolerance. Otherwise it may restart from that one; the distance covered since the last restart then
/// moves the primal weight, and is tried as a certificate of infeasibility or unboundedness.
///
/// The object is the workspace for programs of one size: `solve` does not allocate.
template <Real T, Backend B = Cpu>
class Apdhg {
 public:
  Apdhg(Index variables, Index rows) : work_(variables, rows) {}

  /// Starts from `x` and the multipliers `y`, and overwrites them with the answer. They are left alone when the input
  /// is refused or the run diverges.
  template <QpOperator<T, B> Operator>
  HEAP_DIRECTS QpReport solve(Operator&& products, const QpVectors<T, B>& vectors, const View<T, B>& x,
                              const View<T, B>& y, const ApdhgOptions& options = {},
                              const QpCallback<T, B>& callback = {}) {
    adopt(options);
    work_.load(vectors);
    work_.require_finite_vector(x, work_.n, "the starting x");
    work_.require_finite_vector(y, work_.m, "the starting y");
    report_ = {};
    work_.q_norm = options.q_norm ? *options.q_norm : estimate_q_norm(work_, products, options.power_iterations);
    work_.a_norm = options.a_norm ? *options.a_norm : estimate_a_norm(work_, products, options.power_iterations);
    if (!std::isfinite(work_.q_norm + work_.a_norm)) {
      detail::require(!options.verify_operator, "Q and A must be finite");
      return {.status = QpStatus::diverged, .residuals = {.error = work_.infinity}};
    }
    is_sampled_ = detail::Sampled<Operator>;
    if constexpr (!detail::Sampled<Operator>) {
      if (options.verify_operator) verify_operator(work_, products, options.power_iterations);
    }

    start_from(x, y);
    report_.status = iterate(products, callback, Goal::optimum);
    if (report_.status == QpStatus::unbounded) {
      // A ray proves nothing without a feasible point to follow it from.
      work_.c.view().assign(0);
      start_from(x, y);
      const QpStatus search = iterate(products, callback, Goal::feasibility);
      if (search != QpStatus::solved) report_.status = search;
      work_.c = vectors.c;
      report_.residuals = measure(products, average_);
    }
    if (report_.status != QpStatus::diverged) {
      x.assign(average_.x);
      y.assign(average_.y);
    }
    return report_;
  }

  /// After `infeasible`, the multipliers that prove it; after `unbounded`, the ray; otherwise empty. Of 1-norm 1.
  View<const T, B> certificate() const {
    if (report_.status == QpStatus::infeasible) return certificate_.y;
    if (report_.status == QpStatus::unbounded) return certificate_.x;
    return {};
  }

 private:
  enum class Goal { optimum, feasibility };

  struct Pair {
    Tensor<T, B> x;
    Tensor<T, B> y;
  };

  Pair zeros() const { return {Tensor<T, B>(Shape{work_.n}), Tensor<T, B>(Shape{work_.m})}; }

  void adopt(const ApdhgOptions& options) {
    options_ = options;
    tolerance_ = options.tolerance.value_or(std::same_as<T, double> ? 1e-9 : 1e-4);
    detail::require_positive(tolerance_, "tolerance");
    detail::require_positive(options.primal_weight.value_or(1), "primal_weight");
    const auto require_count = [](Index count, const char* name) {
      detail::require(count >= 1, name, " must be at least 1, got ", count);
    };
    require_count(options.max_iterations, "max_iterations");
    require_count(options.iterations.value_or(1), "iterations");
    require_count(options.check_interval, "check_interval");
    require_count(options.power_iterations, "power_iterations");
    detail::require_between(options.q_norm.value_or(0), 0, std::numeric_limits<T>::max(), "q_norm");
    detail::require_between(options.a_norm.value_or(0), 0, std::numeric_limits<T>::max(), "a_norm");
  }

  HEAP_DIRECTS void start_from(ConstView<T, B> x, ConstView<T, B> y) {
    now_.x = clamp(x, work_.lower, work_.upper);
    now_.y = max(y, work_.y_floor);
    if (work_.q_norm == 0 && work_.a_norm == 0) {
      // The answer is read off the box. If it is not there, the steps find the certificate.
      work_.bound = select(work_.c > 0, work_.lower, work_.upper);
      now_.x = select(abs(work_.c * work_.bound) > 0, select(abs(work_.bound) < work_.infinity, work_.bound, now_.x),
                      now_.x);
      now_.y.view().assign(0);
    }
    anchor_ = average_ = now_;
  }

  double first_primal_weight() {
    if (options_.primal_weight) return *options_.primal_weight;
    work_.x_trial = work_.column_scale * work_.c;
    work_.y_trial = work_.row_scale * work_.b;
    const double ratio = work_.length(work_.x_trial) / work_.length(work_.y_trial);
    return std::isnormal(ratio) ? ratio : 1;
  }

  /// Runs until something ends it, and leaves the answer in `average_`.
  template <class Operator>
  HEAP_DIRECTS QpStatus iterate(Operator& products, const QpCallback<T, B>& callback, Goal goal) {
    const bool fixed = options_.iterations.has_value();
    const Index first = report_.iterations;
    const Index limit = options_.iterations.value_or(options_.max_iterations);
    const double a_norm = work_.q_norm == 0 && work_.a_norm == 0 ? 1 : work_.a_norm;
    KktResiduals& kkt = report_.residuals;
    const auto reached = [&] {
      return std::isfinite(kkt.error) && (goal == Goal::optimum ? kkt.error : kkt.relative_violation) <= tolerance_;
    };

    report_.primal_weight = first_primal_weight();
    kkt = measure(products, now_);
    detail::ApdhgSchedule schedule{work_.q_norm, a_norm, report_.primal_weight};
    detail::RestartRule restart_rule{kkt.error};
    if (!fixed && reached()) return QpStatus::solved;

    while (report_.iterations < limit) {
      step(products, schedule.next());
      const Index done = ++report_.iterations;
      const bool stopped = callback && !callback({done, now_.x, now_.y, average_.x, average_.y, kkt});
      const bool last = stopped || done == limit;
      if (!last && schedule.taken % options_.check_interval != 0) continue;

      kkt = measure(products, average_);
      if (!std::isfinite(kkt.error)) return QpStatus::diverged;
      const KktResiduals kkt_now = fixed && last ? kkt : measure(products, now_);
      const Pair& best = kkt_now.error < kkt.error ? now_ : average_;
      if (&best == &now_) kkt = kkt_now;
      if (last || (!fixed && reached())) {
        average_ = best;
        if (reached()) return QpStatus::solved;
        return stopped ? QpStatus::stopped : QpStatus::iteration_limit;
      }

      if (!restart_rule.due(kkt.error, schedule.taken, done - first)) continue;
      for (const Pair* to : {&now_, &average_}) {
        if (!fixed && finds_infeasible(products, *to)) return measured(products, QpStatus::infeasible);
        if (!fixed && goal == Goal::optimum && finds_ray(products, *to)) return QpStatus::unbounded;
      }
      if (!options_.restarts) continue;
      move_primal_weight(best);
      anchor_ = best;
      now_ = average_ = anchor_;
      schedule = {work_.q_norm, a_norm, report_.primal_weight};
      ++report_.restarts;
    }
    return QpStatus::iteration_limit;
  }

  template <class Operator>
  HEAP_DIRECTS void step(Operator& products, const detail::ApdhgStep& s) {
    auto& w = work_;
    auto& x = now_.x;
    auto& y = now_.y;
    w.x_trial = average_.x + s.beta * (x - average_.x);
    if constexpr (requires { products.gradient(w.x_trial.view(), y.view(), w.gradient.view()); }) {
      products.gradient(w.x_trial.view(), y.view(), w.gradient.view());
    } else {
      products.multiply_q(w.x_trial.view(), w.gradient.view());
      w.multiply_a_transposed(products, y);
      w.gradient -= w.aty;
    }
    w.x_trial = clamp(x - s.tau * square(w.column_scale) * (w.gradient + w.c), w.lower, w.upper);
    std::swap(x, w.x_trial);
    average_.x = clamp(average_.x + s.beta * (x - average_.x), w.lower, w.upper);  // against rounding
    if (w.m == 0) return;
    w.x_trial = x + s.gamma * (x - w.x_trial);
    w.multiply_a(products, w.x_trial);
    y = max(y + s.sigma * square(w.row_scale) * (w.b - w.ax), w.y_floor);
    average_.y = average_.y + s.beta * (y - average_.y);
  }

  void move_primal_weight(const Pair& to) {
    work_.x_trial = (to.x - anchor_.x) / work_.column_scale;
    work_.y_trial = (to.y - anchor_.y) / work_.row_scale;
    const double primal = work_.length(work_.x_trial);
    const double dual = work_.length(work_.y_trial);
    // A distance at the level of rounding says nothing about the scales.
    const double noise = 100 * work_.epsilon;
    if (primal > noise * work_.highest(abs(to.x / work_.column_scale)) &&
        dual > noise * work_.highest(abs(to.y / work_.row_scale))) {
      report_.primal_weight = std::pow(report_.primal_weight, 0.8) * std::pow(dual / primal, 0.2);
    } else if (dual == 0 && primal > 0 && work_.a_norm > 0 && !is_sampled_) {
      // One large cost can set a weight at which the small columns hardly move, and idle multipliers never correct it.
      report_.primal_weight /= 10;
    }
    // Below this it is ‖Q‖ that limits τ, and a smaller weight only starves σ.
    if (work_.a_norm > 0) {
      const double lowest = work_.q_norm / (work_.a_norm * static_cast<double>(report_.iterations));
      report_.primal_weight = std::max(report_.primal_weight, lowest);
    }
  }

  /// Without a solution the iterates run off along a certificate.
  template <class Operator>
  bool finds_infeasible(Operator& products, const Pair& to) {
    certificate_.y = to.y - anchor_.y;
    const auto conflict = proves_infeasible(work_, products, certificate_.y, average_.x, tolerance_);
    report_.conflict = conflict.value_or(0);
    return conflict.has_value();
  }

  template <class Operator>
  bool finds_ray([[maybe_unused]] Operator& products, [[maybe_unused]] const Pair& to) {
    if constexpr (detail::Sampled<Operator>) {
      return false;
    } else {
      certificate_.x = to.x - anchor_.x;
      return proves_descent_ray(work_, products, certificate_.x, average_.x, average_.y, tolerance_);
    }
  }

  template <class Operator>
  KktResiduals measure(Operator& products, const Pair& at) {
    return measure_kkt(work_, products, at.x, at.y, report_.iterations);
  }

  template <class Operator>
  QpStatus measured(Operator& products, QpStatus status) {
    report_.residuals = measure(products, average_);
    return status;
  }

  detail::QpWorkspace<T, B> work_;
  Pair now_ = zeros();
  Pair average_ = zeros();
  Pair anchor_ = zeros();  // where the last restart began
  Pair certificate_ = zeros();
  ApdhgOptions options_;
  double tolerance_ = 0;
  bool is_sampled_ = false;
  QpReport report_;
};

}  // namespace heap
