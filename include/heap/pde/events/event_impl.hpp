#pragma once

#include <heap/pde/events/event.hpp>
#include <heap/pde/events/formula_event.hpp>

namespace heap {

HEAP_API Event::Event(std::vector<double> times, const std::string& value, const Definitions& definitions)
    : data_{std::move(times),
            detail::event_value_of({"value", value}, std::make_shared<const detail::Vocabulary>(definitions))} {}

HEAP_API Event Event::read_at(const std::string& coordinate, const Definitions& definitions) const {
  Event moved = *this;
  moved.data_.move =
      detail::event_move_of({"read_at", coordinate}, std::make_shared<const detail::Vocabulary>(definitions));
  return moved;
}

}  // namespace heap
