#pragma once

#include <heap/learn/guide/start_fit.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace heap::detail {

/// What the solver without training found for one member: u at a few views, each of some points at one time.
struct Lesson {
  static constexpr int views = Guide::lesson_views;
  static constexpr int points = Guide::lesson_points;
  static constexpr int region_views = 4;  // the first ones, at the horizon

  int number;  // which keys the member and its points
  Problem member;
  std::uint64_t key;
  GuidedStart start;
  std::vector<float> values{};

  /// √(t / horizon) of a view. Most answers are wanted at the horizon.
  double root_time(int view) const {
    constexpr int late = 12;
    if (view < late) return 1;
    return std::sqrt((view - late + Random{split_key(key, views + view)}.uniform()) / (views - late));
  }

  double time(int view) const { return square(root_time(view)) * member.horizon(); }

  PointSet places(int view) const {
    Sampler<double> sampler =
        view < region_views ? setting_of(member).region_sampler() : setting_of(member).sampler(time(view));
    sampler.duration *= guided_reach;
    return sample(sampler, split_key(key, view), points);
  }

  View<const float> values_of(int view) const { return {values.data() + view * points, Shape{points}}; }
};

/// The members that the teacher has solved. The first few are held out, for validation.
class Lessons {
 public:
  static constexpr Index held_out = 16;

  /// It refers to the family and the model.
  Lessons(const Family& family, const Model& model, std::uint64_t key) : family_(family), fit_(model), key_(key) {}

  std::span<const Lesson> validation() const { return std::span(all_).first(held_out); }
  std::span<const Lesson> training() const { return std::span(all_).subspan(held_out); }

  /// Teaches new members, a few at once, until there are so many to train on.
  HEAP_DIRECTS void grow_to(Index count) {
    constexpr Index together = 8;
    while (std::ssize(all_) < held_out + count) {
      std::vector<Lesson> fresh;
      for (int k = 0; k < together; ++k) fresh.push_back(drawn(all_.empty() ? k : all_.back().number + 1 + k));
      std::vector<std::string> failures(together);
      share_tasks(std::min(available_threads(), together), together, [&](Index /*worker*/, Index k) {
        try {
          teach(fresh[k]);
        } catch (const RunError& error) {
          failures[k] = error.what();
        }
      });
      std::erase_if(fresh, [](const Lesson& lesson) { return lesson.values.empty(); });
      if (fresh.empty()) throw RunError("training failed, as the members cannot be solved: " + failures[0]);
      all_.insert(all_.end(), fresh.begin(), fresh.end());
    }
  }

  StoredCohorts stored() const {
    StoredCohorts stored;
    for (const Lesson& lesson : all_) {
      stored.numbers.push_back(lesson.number);
      stored.paths.insert(stored.paths.end(), lesson.values.begin(), lesson.values.end());
    }
    return stored;
  }

  void restore(const StoredCohorts& stored) {
    auto values = stored.paths.begin();
    for (const int number : stored.numbers) {
      all_.push_back(drawn(number));
      all_.back().values.assign(values, values + Lesson::views * Lesson::points);
      values += Lesson::views * Lesson::points;
    }
  }

 private:
  Lesson drawn(int number) {
    Random random{split_key(key_, number)};
    std::vector<double> shares(family_.ranges().size());
    // A polynomial is weakest at the edges, so they get more than their share.
    for (double& share : shares) share = std::clamp(random.uniform(-0.15, 1.15), 0.0, 1.0);
    const Problem member = member_at(family_, std::move(shares));
    const Setting& setting = setting_of(member);
    return {number, member, random.next_key(), fit_(setting, StatedNumbers::of(setting))};
  }

  /// One quick pass is enough, as the errors of many members average out.
  HEAP_DIRECTS static void teach(Lesson& lesson) {
    const Solution solution = solve(lesson.member, {.accuracy = Accuracy::draft, .seconds = 1e-9, .seed = lesson.key});
    const Run& run = Access::data(solution)->run();
    const Evaluator<double, Cpu> evaluate(run.ansatz);
    std::vector<float> values;
    for (int view = 0; view < Lesson::views; ++view) {
      const Vector u = evaluate.values(run.trajectory.at(lesson.time(view)), lesson.places(view));
      values.insert(values.end(), u.begin(), u.end());
    }
    if (!std::ranges::all_of(values, [](float u) { return std::isfinite(u); })) throw RunError("u is not finite");
    lesson.values = std::move(values);
  }

  const Family& family_;
  StartFit fit_;
  std::uint64_t key_;
  std::vector<Lesson> all_;
};

}  // namespace heap::detail
