#pragma once

#include <heap/pde/events/event_data.hpp>

#include <vector>

namespace heap::detail {

/// Where θ holds what belongs to the layers that an ansatz has for events; see `EventLayers`. A list is empty if the
/// ansatz has no use for that number.
struct LayerPlaces {
  struct Layer {
    const EventData* event;
    std::vector<int> is_on;
    std::vector<int> date;  // what its formula reads as t
  };

  std::vector<Layer> layers{};
  std::vector<int> since{};     // the clock at the last event
  std::vector<int> own{};       // the parameters that start afresh with each period
  bool keep_negatives = false;  // they leave the core as it is where it errs below zero
};

}  // namespace heap::detail
