#pragma once

#include <heap/pde/events/event.hpp>

#include <string_view>
#include <vector>

namespace heap::detail {

inline constexpr int most_events = 64;
inline constexpr int most_event_times = 4096;

/// Times that differ by no more than this share of the horizon are the same.
inline constexpr double same_time = 1e-8;

/// The inputs of an event's value: those of a function of the place, and then u.
inline std::vector<Input> event_inputs(int dim) { return {{"t"}, {"x", dim}, {"u"}}; }

/// `name` is what the user calls the list, and `end` the horizon.
inline void require_event_times(const std::vector<double>& times, double horizon, std::string_view name,
                                std::string_view end) {
  require(!times.empty() && std::ssize(times) <= most_event_times, name, " must have 1 to ", most_event_times,
          " entries, but has ", times.size());
  const double slack = same_time * horizon;
  for (std::size_t k = 0; k < times.size(); ++k) {
    require(times[k] >= -slack && times[k] <= horizon + slack, name, '[', k, "] is ", times[k],
            ", which is not between 0 and ", end, " of ", horizon);
    if (k == 0) continue;
    require(times[k] > times[k - 1] + 2 * slack, name, '[', k, "] is ", times[k], ", which is not after the ",
            times[k - 1], " before it");
  }
}

/// An event of a problem, as plain data.
struct EventData {
  std::vector<double> times{};
  std::vector<double> dates{};  // what the programs read as t at each time
  Program value{};              // with `event_inputs`
  Program move{};               // with `place_inputs`; it has no outputs if the point stays

  HEAP_DIRECTS static EventData of(const EventRecipe& recipe, int dim) {
    EventData event{recipe.times, recipe.dates.empty() ? recipe.times : recipe.dates};
    Recording value(event_inputs(dim));
    const Symbol u = value.input(2)[0];
    event.value = value.finish({recipe.value ? recipe.value(u, value.input(1), value.input(0)[0]) : u});
    if (!recipe.move) return event;
    Recording move(place_inputs(dim));
    event.move = move.finish(recipe.move(move.input(1), move.input(0)[0]));
    return event;
  }

  bool moves() const { return !move.outputs.empty(); }
  bool reads_time() const { return value.reads(0, 1) || (moves() && move.reads(0, 1)); }
};

}  // namespace heap::detail
