#pragma once

#include <cstdint>
#include <vector>

namespace heap::detail {

/// What the probes found of a problem's symmetry.
struct Symmetry {
  std::vector<std::vector<double>> directions{};  // in y, if the solution depends on fewer than there are axes
  std::vector<int> axes{};                        // that it depends on; none for all
  bool exchangeable = false;
};

/// What a formula ansatz has beside the formula's own numbers.
struct Capacity {
  bool dense_forms = false;   // each linear form may come to read every coordinate
  bool quadratic = false;     // a free quadratic form
  int knots = 0;              // of the expansion along each linear form
  std::vector<int> widths{};  // of the network; none for no network
};

/// What an ansatz is built from, beside the problem.
struct Brief {
  Symmetry symmetry{};
  Capacity capacity{};
  double offset = 0;  // this and the next three are in the units of u
  double scale = 1;
  double change = 1;   // over the horizon
  double typical = 0;  // above 0, u stays positive and is solved for in logarithms; this is its size where it matters
  std::uint64_t seed = 0;
  bool meets_faces = false;     // the Dirichlet conditions are built in
  bool has_layers = false;      // and so are the events
  bool is_nonnegative = false;  // u is, which only the layers ask
};

}  // namespace heap::detail
