#pragma once

#include <heap/learn/training/cohort.hpp>
#include <heap/learn/training/local_gradient.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace heap::detail {

/// The members that training has drawn lately, and the states that the operator has visited on them.
class Experience {
 public:
  Experience() = default;

  Experience(const StoredCohorts& stored, const Family& family, Index batch, std::uint64_t key) {
    const float* paths = stored.paths.data();
    for (Index i = 0; i < std::ssize(stored.numbers); ++i) {
      const Index cohort_size = std::ssize(stored.starts) / std::ssize(stored.numbers);
      Cohort& cohort = cohorts_.emplace_back(Cohort::draw(family, batch, key, stored.numbers[i]));
      cohort.set_starts(stored.starts.data() + i * cohort_size, cohort_size / batch);
      paths = cohort.set_paths(paths, stored.steps[i]);
    }
  }

  StoredCohorts stored() const {
    StoredCohorts stored;
    for (const Cohort& cohort : cohorts_) {
      stored.numbers.push_back(cohort.number);
      stored.steps.push_back(cohort.paths.empty() ? 0 : static_cast<int>(cohort.paths[0].steps()));
      for (const auto& start : cohort.starts) stored.starts.insert(stored.starts.end(), start.begin(), start.end());
      for (const Trajectory& path : cohort.paths) append_path(stored.paths, path);
    }
    return stored;
  }

  bool empty() const { return cohorts_.empty(); }

  /// Takes the place of the oldest cohort.
  Cohort& add(Cohort cohort) {
    if (cohorts_.size() >= capacity) cohorts_.erase(cohorts_.begin());
    return cohorts_.emplace_back(std::move(cohort));
  }

  /// The oldest cohort, which now counts as the newest.
  Cohort& revisit() {
    std::rotate(cohorts_.begin(), cohorts_.begin() + 1, cohorts_.end());
    return cohorts_.back();
  }

  /// Of a solution that diverged, only the part before that is drawn.
  States draw(Index size, Random& random) const {
    States states;
    for (Index i = 0; i < size; ++i) {
      const Cohort& cohort = cohorts_[random.below(std::ssize(cohorts_))];
      const Index m = random.below(std::ssize(cohort.members));
      require(!cohort.paths.empty(), "the checkpoint holds no states to train on");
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
  std::vector<Cohort> cohorts_;
};

}  // namespace heap::detail
