#pragma once

#include <heap/learn/family.hpp>
#include <heap/learn/local_gradient.hpp>
#include <heap/learn/member_fit.hpp>

#include <cmath>
#include <limits>
#include <vector>

namespace heap::detail {

/// A batch of a family's members, their fits, and the solutions that the operator last gave them.
template <Backend B>
struct Cohort {
  std::vector<Instance<B>> members;
  std::vector<std::vector<double>> fits;
  std::vector<Trajectory> paths;

  Cohort(const InstanceFamily<B>& family, MemberFitter<B>& fit, Index size, Random& random) {
    for (Index m = 0; m < size; ++m) {
      members.push_back(family.draw(random));
      fits.push_back(fit(*members.back().setting).theta);
    }
  }

  void solve(Rollout<B>& rollout, std::uint64_t seed) { paths = rollout(members, fits, seed); }

  bool diverged() const {
    return std::any_of(paths.begin(), paths.end(), [](const auto& path) { return sound_states(path) <= path.steps(); });
  }

  /// The mean loss along the solutions; infinite if one diverged.
  double loss(LocalGradient<float, B>& judge, std::uint64_t seed) const {
    constexpr int instants = 8;
    double total = 0;
    for (int i = 0; i < instants; ++i) {
      States<B> states;
      for (std::size_t m = 0; m < members.size(); ++m) states.add(members[m], paths[m], (i + 0.5) / instants);
      total += judge.loss(states, split_key(seed, i));
    }
    return diverged() || std::isnan(total) ? std::numeric_limits<double>::infinity() : total / instants;
  }

  /// The change in u over the horizon at fixed points of each member's region, [members, points].
  Tensor<double> movement(const Ansatz& ansatz) const {
    constexpr Index count = 4 * point_group;
    const Evaluator<double, Cpu> evaluate(ansatz);
    Tensor<double> change(Shape{std::ssize(members), count});
    Tensor<double> jets;
    for (Index m = 0; m < std::ssize(members); ++m) {
      const PointSet points = sample(members[m].setting->region_sampler(), 0, count);
      for (const auto* theta : {&paths[m].states.front(), &paths[m].states.back()}) {
        evaluate(View<const double>(theta->data(), {std::ssize(*theta)}), points.coordinates, count, Order::value,
                 jets);
        change[m].assign(jets[value_row] - change[m]);
      }
    }
    return change;
  }
};

/// The states that the operator has visited lately.
template <Backend B>
class Experience {
 public:
  /// Solves one more cohort in the place of the oldest. New members are drawn only if `affordable`; otherwise old ones
  /// are solved again.
  template <class Draw>
  void renew(Rollout<B>& rollout, std::uint64_t seed, bool affordable, const Draw& draw_cohort) {
    if (affordable || cohorts_.empty()) {
      if (cohorts_.size() == capacity) cohorts_.erase(cohorts_.begin());
      cohorts_.push_back(draw_cohort());
    } else {
      std::rotate(cohorts_.begin(), cohorts_.begin() + 1, cohorts_.end());
    }
    cohorts_.back().solve(rollout, seed);
  }

  /// Of a solution that diverged, only the part before that is drawn.
  States<B> draw(Index size, Random& random) const {
    States<B> states;
    for (Index i = 0; i < size; ++i) {
      const Cohort<B>& cohort = cohorts_[random.below(std::ssize(cohorts_))];
      const Index m = random.below(std::ssize(cohort.members));
      const Trajectory& path = cohort.paths[m];
      const Index sound = sound_states(path) - 1;
      // RK4 visits both ends, so they get a share of their own.
      const double share = std::clamp(random.uniform(-0.04, 1.04), 0.0, 1.0);
      const double reach =
          sound == path.steps() ? 1 : static_cast<double>(sound) / static_cast<double>(2 * path.steps());
      states.add(cohort.members[m], path, share * reach);
    }
    return states;
  }

 private:
  static constexpr std::size_t capacity = 8;
  std::vector<Cohort<B>> cohorts_;
};

}  // namespace heap::detail
