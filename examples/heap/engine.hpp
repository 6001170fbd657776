#pragma once

#include <heap/heap.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace heap::program {

/// Every call of the program that depends on a backend.
struct Engine {
  std::string_view device;
  Solution (*solve)(const Problem&, const SolveOptions&);
  Solution (*solve_in_float)(const Problem&, const SolveOptions&);
  std::vector<Solution> (*solve_with_model)(const std::vector<Problem>&, const Model&, const ModelSolveOptions&);
  Model (*train)(const Family&, const TrainOptions&);
};

template <Backend B>
Engine engine_on() {
  return {B::name, solve<double, B>, solve<float, B>, solve<B>, train<B>};
}

/// Only in a build that defines HEAP_PROGRAM_CUDA. Throws `RunError`, with the reason, if there is no usable GPU.
Engine cuda_engine();

/// For `--device`: cpu, cuda or auto.
Engine choose_engine(const std::string& device);

}  // namespace heap::program
