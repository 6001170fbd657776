#pragma once

#include <heap/learn/operator/member_fit.hpp>
#include <heap/learn/through_time/path_gradient.hpp>
#include <heap/learn/training/cohort.hpp>
#include <heap/learn/training/local_gradient.hpp>
#include <heap/learn/training/train_options.hpp>

#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace heap::detail {

/// The costly work on a training batch. Each process of the team does its share of the members and all get the whole
/// result, so the trainer above runs alike on all of them. Random keys follow a member's place in the whole batch, so
/// the size of the team changes only rounding.
template <Backend B>
class BatchWork {
 public:
  /// It refers to `options`.
  BatchWork(const TrainOptions& options, const Learned& learned)
      : options_(options),
        first_(Index{options.batch} * options.team.rank / options.team.size),
        count_(Index{options.batch} * (options.team.rank + 1) / options.team.size - first_),
        parameters_(learned.ansatz.parameters()),
        fit_(learned) {}

  /// Sets the members' θ(0), and returns how many of them needed Gauss-Newton steps.
  int fit(Cohort& cohort) {
    const Index before = fit_.refits();
    std::vector<double> flat(options_.batch * parameters_ + 1);
    for (Index m = first_; m < first_ + count_; ++m) {
      std::copy_n(fit_(setting_of(cohort.members[m])).theta.begin(), parameters_, flat.begin() + m * parameters_);
    }
    flat.back() = static_cast<double>(fit_.refits() - before);
    sum_over(options_.team, std::span(flat));
    cohort.set_starts(flat.data(), parameters_);
    return static_cast<int>(flat.back());
  }

  /// Call it whenever the model's time steps or scales have changed. The work then refers to `network`.
  void set_operator(const Model& model, const Hypernetwork<float, B>& network, const Cohort& like) {
    steps_ = model.options.time_steps;
    // The first member sets the steps of the constraints' differences, so it is the same in every process.
    const std::vector<Problem> members(count_, like.members[0]);
    rollout_.emplace(model, network, members, steps_, false, first_);
    local_.emplace(model, network, members, options_.loss, first_);
    if (options_.gradient == Gradient::local) return;
    path_.emplace(model, network, members, options_.loss, options_.gradient, first_);
  }

  void solve(Cohort& cohort, std::uint64_t seed) {
    const Index path_size = (2 * steps_ + 1) * parameters_;
    std::vector<float> flat(first_ * path_size);
    for (const Trajectory& path : (*rollout_)(own(cohort.members), own(cohort.starts), seed)) append_path(flat, path);
    flat.resize(options_.batch * path_size);
    sum_over(options_.team, std::span(flat));
    cohort.set_paths(flat.data(), steps_);
  }

  struct Verdict {
    double loss;                     // infinite if a solution diverged
    std::vector<double> step_sizes;  // each τ, then each σ
  };

  /// Means along a cohort's solutions.
  Verdict judge(const Cohort& cohort, std::uint64_t seed) {
    constexpr int instants = 8;
    std::vector<double> totals;
    for (int i = 0; i < instants; ++i) {
      States states;
      for (Index m = first_; m < first_ + count_; ++m) {
        states.add(cohort.members[m], cohort.paths[m], (i + 0.5) / instants);
      }
      const double loss = local_->loss(states, split_key(seed, i));
      std::vector<double> numbers = local_->step_sizes();
      numbers.push_back(loss);
      totals.resize(numbers.size());
      for (std::size_t k = 0; k < numbers.size(); ++k) totals[k] += numbers[k] * weight() / instants;
    }
    sum_over(options_.team, std::span(totals));
    const double loss = totals.back();
    totals.pop_back();
    return {cohort.diverged() || std::isnan(loss) ? std::numeric_limits<double>::infinity() : loss, totals};
  }

  /// Turns a zero `gradient` into that of the mean loss at `states`.
  void local_gradient(const States& states, std::uint64_t key, const View<float, B>& gradient) {
    const auto part = [](const auto& span) { return std::vector(span.begin(), span.end()); };
    const auto thetas = std::span(states.thetas).subspan(first_ * parameters_, count_ * parameters_);
    local_->accumulate({part(own(states.members)), part(own(states.progress)), part(thetas)}, key, options_.dropout,
                       gradient);
    combine(gradient);
  }

  /// The same for the mean loss along the solutions from a cohort's θ(0).
  void path_gradient(const Cohort& cohort, std::uint64_t key, const View<float, B>& gradient) {
    path_->accumulate(own(cohort.members), own(cohort.starts), key, options_.dropout, gradient);
    combine(gradient);
  }

 private:
  template <class Element>
  std::span<const Element> own(const std::vector<Element>& batch) const {
    return std::span(batch).subspan(first_, count_);
  }

  double weight() const { return static_cast<double>(count_) / options_.batch; }

  void combine(const View<float, B>& gradient) const {
    if (options_.team.size == 1) return;
    gradient *= weight();
    sum_over(options_.team, gradient);
  }

  const TrainOptions& options_;
  Index first_;
  Index count_;
  Index parameters_;
  int steps_ = 0;
  MemberFitter<B> fit_;
  std::optional<Rollout<B>> rollout_;
  std::optional<LocalGradient<float, B>> local_;
  std::optional<PathGradient<float, B>> path_;
};

}  // namespace heap::detail
