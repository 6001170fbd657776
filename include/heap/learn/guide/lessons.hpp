#pragma once

#include <heap/learn/guide/start_fit.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>
#include <vector>

namespace heap::detail {

/// What the solver without training found for one member: u at a few views, each of some points at one time.
struct Lesson {
  static constexpr int points = Guide::lesson_points;
  static constexpr int region_views = 4;  // the first ones, at the horizon

  int number;  // which keys the member and its points
  Problem member;
  std::uint64_t key;
  GuidedStart start;
  std::vector<float> values{};

  Periods periods() const { return Periods(setting_of(member)); }
  int views_of(int period) const { return period == periods().last() ? Guide::last_views : Guide::other_views; }

  /// The last period's come first.
  int first_view(int period) const {
    const int last = periods().last();
    return period == last ? 0 : Guide::last_views + Guide::other_views * (period - (period > last ? 1 : 0));
  }

  /// Most answers are wanted at the horizon.
  Moment moment(int view) const {
    constexpr int late = 12;
    const int last = periods().last();
    if (view < late) return {last, 1};
    const double offset = Random{split_key(~key, view)}.uniform();
    if (view < Guide::last_views) return {last, std::sqrt((view - late + offset) / (Guide::last_views - late))};
    const auto [other, place] = std::div(view - Guide::last_views, Guide::other_views);
    return other < last ? Moment{other, std::sqrt((place + offset) / Guide::other_views)} : Moment{last + 1, 0};
  }

  double time(int view) const { return periods().time(moment(view)); }

  /// On the right side of an event.
  Vector state_in(const Trajectory& path, int view) const {
    return moment(view).s == 1 ? path.before(time(view)) : path.at(time(view));
  }

  PointSet places(int view) const {
    Sampler<double> sampler =
        view < region_views ? setting_of(member).region_sampler() : setting_of(member).sampler(time(view));
    sampler.duration *= guided_reach;
    return sample(sampler, split_key(key, view), points);
  }

  View<const float> values_of(int view) const { return {values.data() + view * points, Shape{points}}; }
};

/// For a model that reads other features.
inline std::vector<Lesson> restarted(std::span<const Lesson> lessons, const Model& model) {
  StartFit fit(model);
  std::vector<Lesson> all(lessons.begin(), lessons.end());
  for (Lesson& lesson : all)
    lesson.start = fit(setting_of(lesson.member), StatedNumbers::of(setting_of(lesson.member)));
  return all;
}

/// The members that the teacher has solved. The first few are held out, for validation.
class Lessons {
 public:
  static constexpr Index held_out = 16;

  /// It refers to the family and the model.
  Lessons(const Family& family, const Model& model, std::uint64_t key)
      : family_(family), model_(model), fit_(model), key_(key), views_(model.learned.guide->lesson_views()) {}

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
      all_.back().values.assign(values, values + views_ * Lesson::points);
      values += views_ * Lesson::points;
    }
  }

 private:
  Lesson drawn(int number) {
    Random random{split_key(key_, number)};
    const Problem member = member_to_learn(family_, random);
    const Setting& setting = setting_of(member);
    require_same_form(model_, setting, "the family's members differ: its centre");
    return {number, member, random.next_key(), fit_(setting, StatedNumbers::of(setting))};
  }

  /// One quick pass is enough, as the errors of many members average out.
  HEAP_DIRECTS void teach(Lesson& lesson) const {
    const Solution solution = solve(lesson.member, {.accuracy = Accuracy::draft, .seconds = 1e-9, .seed = lesson.key});
    const Run& run = Access::data(solution)->run();
    const Evaluator<double, Cpu> evaluate(run.ansatz);
    std::vector<float> values;
    for (int view = 0; view < views_; ++view) {
      const Vector u = evaluate.values(lesson.state_in(run.trajectory, view), lesson.places(view));
      values.insert(values.end(), u.begin(), u.end());
    }
    if (!std::ranges::all_of(values, [](float u) { return std::isfinite(u); })) throw RunError("u is not finite");
    lesson.values = std::move(values);
  }

  const Family& family_;
  const Model& model_;
  StartFit fit_;
  std::uint64_t key_;
  Index views_;
  std::vector<Lesson> all_;
};

}  // namespace heap::detail
