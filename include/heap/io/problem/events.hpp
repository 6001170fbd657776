#pragma once

#include <heap/finance/contract_events.hpp>
#include <heap/io/problem/constraints.hpp>
#include <heap/pde/events/formula_event.hpp>

#include <optional>
#include <vector>

namespace heap::detail {

/// An entry of "events": one of the kinds below, or else formulas.
struct EventPart {
  std::vector<double> times{};
  std::optional<Part> named{};
  std::optional<Source> value{};
  std::optional<Source> move{};
};

inline const auto& event_kinds() {
  using Times = const std::vector<double>&;
  using Given = const Part&;
  using Context = const PartContext&;
  static const std::vector<PartKind<Event(Times, Given, Context)>> kinds{
      {"autocall",
       {"when", "amount"},
       {},
       [](Times times, Given given, Context context) {
         return autocall(times, level_of(given, context, "when"), level_of(given, context, "amount"));
       }},
      {"knock_out",
       {"when"},
       {"rebate"},
       [](Times times, Given given, Context context) {
         return knock_out(times, level_of(given, context, "when"), level_of(given, context, "rebate"));
       }},
      {"coupon",
       {"amount"},
       {},
       [](Times times, Given given, Context context) { return coupon(times, level_of(given, context, "amount")); }},
      {"cash_dividend", {"amounts"}, {}, [](Times times, Given given, Context context) {
         return cash_dividend(times, given.per_axis("amounts", context.dim, 0));
       }}};
  return kinds;
}

inline Event make_event(const EventPart& part, const PartContext& context) {
  if (part.named) return event_kinds()[part.named->kind].make(part.times, *part.named, context);
  EventRecipe recipe{part.times};
  if (part.value) recipe.value = event_value_of(*part.value, context.vocabulary);
  if (part.move) recipe.move = event_move_of(*part.move, context.vocabulary);
  return Access::make<Event>(std::move(recipe));
}

}  // namespace heap::detail
