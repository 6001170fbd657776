#pragma once

#include <heap/finance/curves.hpp>
#include <heap/finance/option.hpp>
#include <heap/pde/setting.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace heap {

namespace detail {

/// With its dates turned into times to maturity.
inline EventData in_time_to_maturity(EventRecipe recipe, int dim, double maturity, const std::string& name) {
  require_event_times(recipe.times, maturity, name, "the maturity");
  std::ranges::reverse(recipe.times);
  recipe.dates = recipe.times;
  for (double& time : recipe.times) time = maturity - time;
  return EventData::of(recipe, dim);
}

/// In the order in which they act on the value.
HEAP_DIRECTS inline std::vector<EventData> events_of(const Option& option, int dim) {
  std::vector<EventData> events;
  for (const Event& event : option.events) {
    const std::string name = concat("events[", events.size(), "].dates");
    events.push_back(in_time_to_maturity(Access::data(event), dim, option.maturity, name));
  }
  const auto others = std::stable_partition(events.begin(), events.end(), [](const EventData& e) { return e.moves(); });
  require(option.exercise_dates.empty() || option.exercise == Exercise::bermudan,
          "exercise_dates are given, so exercise must be bermudan");
  if (option.exercise != Exercise::bermudan) return events;
  const FunctionData& payoff = Access::data(option.payoff);
  require(payoff.is_recorded(), "the payoff of a Bermudan option must be a formula or a function of heap::Symbols");
  const auto exercised = [&](const Symbol& u, const Symbols& x, const Symbol& t) { return max(u, payoff(x, t)); };
  EventData exercise = in_time_to_maturity({option.exercise_dates, exercised}, dim, option.maturity, "exercise dates");
  // At the maturity the holder has the payoff anyway, unless the prices move on that very date.
  const auto is_at_maturity = [&](const EventData& e) { return e.times[0] <= same_time * option.maturity; };
  if (is_at_maturity(exercise) && std::none_of(events.begin(), others, is_at_maturity)) {
    exercise.times.erase(exercise.times.begin());
    exercise.dates.erase(exercise.dates.begin());
  }
  if (!exercise.times.empty()) events.insert(others, std::move(exercise));
  return events;
}

/// Stretches the region to the barrier's levels, and gives the faces there.
HEAP_DIRECTS inline std::vector<Face> barrier_faces(const Barrier& barrier, const std::vector<double>& spots,
                                                    std::vector<Interval>& region) {
  require_finite(barrier.rebate, "barrier.rebate");
  std::vector<Face> faces;
  for (const Side side : {Side::lower, Side::upper}) {
    const bool is_lower = side == Side::lower;
    const char* name = is_lower ? "barrier.lower" : "barrier.upper";
    const std::vector<double> levels =
        on_each_axis(is_lower ? barrier.lower : barrier.upper, static_cast<int>(spots.size()), name);
    require_spreads(levels, name);
    for (int i = 0; i < std::ssize(spots); ++i) {
      if (levels[i] == 0) continue;
      require(is_lower ? levels[i] < spots[i] : levels[i] > spots[i], name, " is ", levels[i], " for asset ", i,
              ", whose spot of ", spots[i], " has already reached it");
      (is_lower ? region[i].lower : region[i].upper) = levels[i];
      faces.push_back({i, side});
    }
  }
  return faces;
}

/// The holder of an American option would exercise it just before the barrier, if that paid more than the rebate.
inline Level value_at_barrier(const Option& option, const FunctionData& payoff) {
  const double rebate = option.barrier.rebate;
  if (option.exercise != Exercise::american) return rebate;
  if (!payoff.is_recorded()) return [payoff, rebate](Point x) { return std::max(payoff(x), rebate); };
  return [payoff, rebate](const Symbols& x, const Symbol& t) { return max(payoff(x, t), rebate); };
}

}  // namespace detail

HEAP_API Problem pricing_problem(const Market& market, const Option& option) {
  using namespace detail;
  require(std::isfinite(option.maturity) && option.maturity >= 0, "maturity must be finite and not negative, got ",
          option.maturity);
  const RecordedEquation dynamics = pricing_equation(market, option.maturity);
  require(static_cast<bool>(option.payoff), "payoff is an empty function");
  require(option.range >= 0 && option.range < 1, "range must be at least 0 and below 1, got ", option.range);
  require_between(static_cast<int>(option.exercise), 0, 2, "exercise");
  const FunctionData payoff = Access::data(option.payoff).retimed(option.maturity, -1);
  require_finite(payoff(market.spots), "the payoff at the spots");
  std::vector<Interval> region;
  for (const double spot : market.spots) region.push_back({spot * (1 - option.range), spot * (1 + option.range)});
  const std::vector<Face> faces = barrier_faces(option.barrier, market.spots, region);

  Setting setting(dynamics, payoff, {option.maturity, std::move(region)});
  setting.spots = market.spots;
  setting.add(events_of(option, setting.dim));
  if (option.exercise == Exercise::american)
    setting.add(Access::data(payoff.moves(setting.dim) ? at_least(Access::make<Level>(payoff)) : obstacle()));
  if (!faces.empty()) {
    Constraint knocked_out = dirichlet(value_at_barrier(option, payoff));
    for (const auto& [axis, side] : faces) knocked_out = knocked_out.on_face(axis, side);
    setting.add(Access::data(knocked_out));
  }
  return Access::make<Problem>(std::make_shared<const Setting>(std::move(setting)));
}

}  // namespace heap
