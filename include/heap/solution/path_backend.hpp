#pragma once

#include <heap/solution/field_jets.hpp>
#include <heap/solution/gaussian/kernel.hpp>
#include <heap/solution/passes.hpp>
#include <heap/solution/solution.hpp>

namespace heap::detail {

/// All that answers at points ask of a backend. The rest is bookkeeping on the host, and is compiled only once.
struct PathBackend {
  FieldJets (*jets)(const Run&);
  void (*add_gaussian_sums)(const GaussianTask&, std::span<const SobolRange>, std::span<double>);
  Run (*solve)(const Problem&, const SolveOptions&, double work);
};

template <Backend B>
const PathBackend& path_backend() {
  static constexpr PathBackend backend{field_jets<B>, add_gaussian_sums<B>,
                                       [](const Problem& problem, const SolveOptions& options, double work) {
                                         return Passes<double, B>(problem, options, work)();
                                       }};
  return backend;
}

}  // namespace heap::detail
