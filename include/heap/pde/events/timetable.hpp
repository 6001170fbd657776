#pragma once

#include <heap/pde/events/jump.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// A time at which events happen.
struct Instant {
  double t;
  std::shared_ptr<const Jump> jump;
  std::vector<Firing> firings;
};

/// The events of a problem, sorted by their times. Those at time 0 only change the initial condition.
class Timetable {
 public:
  Timetable() = default;

  HEAP_DIRECTS Timetable(std::vector<EventData> events, int dim, double horizon)
      : events_(std::make_shared<const std::vector<EventData>>(std::move(events))), slack_(same_time * horizon) {
    std::vector<Instant> all = merged(horizon);
    require(std::ssize(all) <= most_event_times, "the events have ", all.size(),
            " times between them, and the limit is ", most_event_times);
    std::map<std::vector<std::pair<const EventData*, double>>, std::shared_ptr<const Jump>> known;
    for (Instant& instant : all) {
      std::ranges::sort(instant.firings, {}, &Firing::event);
      std::vector<std::pair<const EventData*, double>> key;
      for (const auto& [event, date] : instant.firings) key.emplace_back(event, event->reads_time() ? date : 0);
      if (!known.contains(key)) known[key] = std::make_shared<const Jump>(instant.firings, dim);
      instant.jump = known[key];
    }
    if (!all.empty() && all[0].t == 0) first_ = all[0].jump, all.erase(all.begin());
    instants_ = std::make_shared<const std::vector<Instant>>(std::move(all));
  }

  std::span<const EventData> events() const { return events_ ? *events_ : std::span<const EventData>(); }

  int number_of(const EventData& event) const { return static_cast<int>(&event - events_->data()); }

  /// Without their times after `t`.
  std::vector<EventData> events_up_to(double t) const {
    std::vector<EventData> all;
    for (EventData event : events()) {
      event.times.erase(std::ranges::upper_bound(event.times, t + slack_), event.times.end());
      event.dates.resize(event.times.size());
      if (!event.times.empty()) all.push_back(std::move(event));
    }
    return all;
  }

  /// After time 0, in order.
  std::span<const Instant> instants() const { return instants_ ? *instants_ : std::span<const Instant>(); }
  bool empty() const { return instants().empty(); }

  /// Those that u at time `t` depends on.
  std::span<const Instant> up_to(double t) const {
    return {instants().begin(), std::ranges::upper_bound(instants(), t, {}, &Instant::t)};
  }

  /// Null if nothing happens then.
  const Instant* at(double t) const { return !up_to(t).empty() && up_to(t).back().t == t ? &up_to(t).back() : nullptr; }

  /// The time of the last events up to `t`, or 0.
  double latest(double t) const { return up_to(t).empty() ? 0 : up_to(t).back().t; }

  /// `t`, or the time of the events that only rounding parts it from.
  double snapped(double t) const { return latest(t + slack_) > std::max(t - slack_, 0.0) ? latest(t + slack_) : t; }

  /// The last time before `instant` at which the problem's coefficients are surely those of the period that it ends.
  double just_before(const Instant& instant) const { return instant.t - slack_ / 4; }

  bool moves() const {
    return std::ranges::any_of(instants(), [](const Instant& own) { return own.jump->moves(); });
  }

  bool is_affine(double t) const {
    return std::ranges::all_of(up_to(t), [](const Instant& own) { return own.jump->is_affine(); });
  }

  /// What the events at time 0 make of `g`.
  HEAP_DIRECTS FunctionData start_from(const FunctionData& g) const {
    if (!first_) return g;
    if (g.is_recorded()) {
      return FunctionData::recorded([g, jump = first_](const Symbols& x, const Symbol& /*t*/) {
        const std::vector<Symbol> moved = jump->moved({x.begin(), x.end()});
        return jump->value(g({moved.data(), x.size(), "x"}, 0), {x.begin(), x.end()});
      });
    }
    FunctionData changed;
    changed.of_x = [g, jump = first_](Point x) {
      const PointSet point = PointSet::of(std::ssize(x), x);
      return (*jump)(g(jump->moved(point)), jump->terms(point)).values[0];
    };
    return changed;
  }

 private:
  std::vector<Instant> merged(double horizon) const {
    std::multimap<double, Firing> sorted;
    for (const EventData& event : *events_) {
      for (std::size_t k = 0; k < event.times.size(); ++k) {
        const double t = event.times[k];
        sorted.insert({t <= slack_ ? 0 : t >= horizon - slack_ ? horizon : t, {&event, event.dates[k]}});
      }
    }
    std::vector<Instant> all;
    for (const auto& [t, firing] : sorted) {
      if (all.empty() || t > all.back().t + slack_) all.push_back({t, nullptr, {}});
      all.back().firings.push_back(firing);
    }
    return all;
  }

  std::shared_ptr<const std::vector<EventData>> events_;
  std::shared_ptr<const std::vector<Instant>> instants_;
  std::shared_ptr<const Jump> first_;
  double slack_ = 0;
};

}  // namespace heap::HEAP_SIMD::detail
