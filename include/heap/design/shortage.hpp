#pragma once

namespace heap::detail {

/// What a pass had too little of.
struct Shortage {
  bool points = true;    // the equation holds better at the points of a step than at others
  bool capacity = true;  // it does not hold even at those
  bool steps = true;     // it holds better at the start of a step than within it
  bool damping = false;  // it took many steps
};

}  // namespace heap::detail
