#pragma once

#include <heap/heap.hpp>
#include <heap/io/table.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "workload.hpp"

namespace heap::program {

/// Every call of the program that depends on a backend.
struct Engine {
  std::string_view device;
  /// For a precision of "float", "double" or "auto".
  Solution (*solve)(const Problem&, const SolveOptions&, std::string_view precision);
  std::vector<Solution> (*solve_with_model)(const std::vector<Problem>&, const Model&, const ModelSolveOptions&);
  Model (*train)(const Family&, const TrainOptions&);
  Table (*tabulate)(const Solution&, const std::vector<std::vector<double>>&, const TableOptions&);
  Answers (Solution::*at)(std::span<const double>, const AnswerOptions&) const;
};

template <Backend B>
Engine engine_on() {
  const auto untrained = [](const Problem& problem, const SolveOptions& options, std::string_view precision) {
    return precision == "float"    ? solve<float, B>(problem, options)
           : precision == "double" ? solve<double, B>(problem, options)
                                   : solve<B>(problem, options);
  };
  return {B::name, untrained, solve<B>, train<B>, tabulate<B>, &Solution::at<B>};
}

/// Only in a build that defines HEAP_PROGRAM_CUDA. Throws `RunError`, with the reason, if there is no usable GPU.
Engine cuda_engine();

/// For `--device`: cpu, cuda or auto. It is for work that any usable GPU should have, as training is.
Engine choose_engine(const std::string& device);

/// With auto, work that is too small for a GPU does not even start one.
inline Engine choose_engine(const std::string& device, const Workload& work) {
  return choose_engine(device == "auto" && !work.suits_card(detail::available_threads()) ? "cpu" : device);
}

}  // namespace heap::program
