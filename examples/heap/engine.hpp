#pragma once

#include <heap/design/options.hpp>
#include <heap/io/problem/any_problem.hpp>
#include <heap/learn/training/train_options.hpp>
#include <heap/solution/solution.hpp>

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace heap::program {

using FamilyMember = std::function<AnyProblem(const std::vector<double>&)>;

/// Every call of the program that depends on a backend. engine_on.hpp makes one for any backend.
struct Engine {
  std::string_view device;
  Solution (*solve)(const AnyProblem&, const SolveOptions&);
  Solution (*solve_in_float)(const AnyProblem&, const SolveOptions&);
  Solution (*solve_with_model)(const AnyProblem&, const Model&, std::uint64_t seed);
  Model (*train)(const std::vector<Range>&, const FamilyMember&, const TrainOptions&);
};

Engine cpu_engine();

/// Only in a build that defines HEAP_PROGRAM_CUDA. Throws `RunError`, with the reason, if there is no usable GPU.
Engine cuda_engine();

/// For `--device`: cpu, cuda or auto.
Engine choose_engine(const std::string& device);

}  // namespace heap::program
