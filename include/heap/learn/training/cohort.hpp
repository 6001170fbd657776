#pragma once

#include <heap/learn/family.hpp>
#include <heap/learn/operator/rollout.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::detail {

/// A batch of a family's members, their θ(0), and the solutions that the operator last gave them.
struct Cohort {
  int number = 0;
  std::vector<Problem> members{};
  std::vector<std::vector<double>> starts{};
  std::vector<Trajectory> paths{};

  /// The same members on every process, and again after a restart. It leaves their θ(0) to the caller.
  static Cohort draw(const Family& family, Index size, std::uint64_t key, int number) {
    Cohort cohort{number};
    Random random{split_key(key, number)};
    for (Index m = 0; m < size; ++m) cohort.members.push_back(random_member(family, random));
    return cohort;
  }

  /// From `parameters` numbers for each member.
  void set_starts(const double* flat, Index parameters) {
    starts.clear();
    for (std::size_t m = 0; m < members.size(); ++m, flat += parameters) starts.emplace_back(flat, flat + parameters);
  }

  /// From what `append_path` made of each member's solution. Returns the end of those numbers.
  const float* set_paths(const float* flat, Index steps) {
    paths.assign(steps > 0 ? members.size() : 0, {});
    for (std::size_t m = 0; m < paths.size(); ++m) {
      for (Index row = 0; row <= 2 * steps; ++row, flat += starts[m].size()) {
        (row <= steps ? paths[m].states : paths[m].slopes).emplace_back(flat, flat + starts[m].size());
      }
      for (Index step = 0; step <= steps; ++step) {
        paths[m].times.push_back(setting_of(members[m]).horizon *
                                 (static_cast<double>(step) / static_cast<double>(steps)));
      }
    }
    return flat;
  }

  bool diverged() const {
    return std::any_of(paths.begin(), paths.end(), [](const auto& path) { return sound_states(path) <= path.steps(); });
  }

  /// The change in u over the horizon at fixed points of each member's region, [members, points].
  Tensor<double> movement(const Ansatz& ansatz) const {
    constexpr Index count = 4 * point_group;
    const Evaluator<double, Cpu> evaluate(ansatz);
    Tensor<double> change(Shape{std::ssize(members), count});
    Tensor<double> jets;
    for (Index m = 0; m < std::ssize(members); ++m) {
      const PointSet points = sample(setting_of(members[m]).region_sampler(), 0, count);
      for (const auto* theta : {&paths[m].states.front(), &paths[m].states.back()}) {
        evaluate(View<const double>(theta->data(), {std::ssize(*theta)}), points.coordinates, count, Order::value,
                 jets);
        change[m].assign(jets[value_row] - change[m]);
      }
    }
    return change;
  }
};

/// A rollout's states, then its slopes. What is not finite becomes huge, so that a file can hold it and it still counts
/// as diverged.
inline void append_path(std::vector<float>& flat, const Trajectory& path) {
  for (const auto* rows : {&path.states, &path.slopes}) {
    for (const std::vector<double>& row : *rows) {
      for (const double value : row) flat.push_back(std::isfinite(value) ? static_cast<float>(value) : 1e30F);
    }
  }
}

}  // namespace heap::detail
