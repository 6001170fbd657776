#pragma once

#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "kernels.hpp"
#include "learning.hpp"
#include "solves.hpp"
#include "unrolls.hpp"

namespace heap::bench {

using Families = std::map<std::string, void (*)(benchmark::State&, const Case&)>;

template <Backend B>
Families families() {
  return {{"Sgemm", matrix_product<float, B>},
          {"Dgemm", matrix_product<double, B>},
          {"Laplacian", laplacian<B>},
          {"Assembly", assembly<B>},
          {"Product", jacobian_product<B, false>},
          {"TransposedProduct", jacobian_product<B, true>},
          {"Hypernetwork", hypernetwork<B>},
          {"Unroll", fused_unroll<B>},
          {"UnrollGradient", fused_unroll_gradient<B>},
          {"PlainUnroll", plain_unroll<B>},
          {"PlainUnrollGradient", plain_unroll_gradient<B>},
          {"HeapOperator", heap_operator<B>},
          {"BatchSolve", batch_solve<B>},
          {"TrainingStep", training_step<B>},
          {"TrainingPath", training_path<B>},
          {"GramStep", gram<B, true>},
          {"QpGram", gram<B, false>},
          {"QpApdhg", apdhg<B>},
          {"Solve", whole_solve<B, true, solve<double, B>>},
          {"SolveTrial", whole_solve<B, false>},
          {"FloatSolveTrial", whole_solve<B, false, solve<float, B>>},
          {"FormulaSolveTrial", formula_solve<B>}};
}

/// What runs when the command line names no case.
inline std::vector<std::string> usual_cases() {
  std::vector<std::string> cases{"Sgemm/4096", "Dgemm/2048"};
  for (const char* family :
       {"Laplacian", "Assembly", "Product", "TransposedProduct", "Hypernetwork", "Unroll", "UnrollGradient",
        "PlainUnroll", "PlainUnrollGradient", "HeapOperator", "TrainingStep", "GramStep", "Solve"}) {
    for (const int dim : {5, 10, 15, 20, 50, 100}) cases.push_back(concat(family, "/", dim));
  }
  return cases;
}

/// Runs the cases that the command line names beside Google Benchmark's flags. Returns the exit status.
template <Backend B>
int run_suite(int argc, char** argv, const Families& known) {
  benchmark::Initialize(&argc, argv);
  int status = 0;
  for (const std::string& name : argc > 1 ? std::vector<std::string>(argv + 1, argv + argc) : usual_cases()) {
    const Case sizes(name);
    std::vector<std::string> names;
    for (const auto& entry : known) names.push_back(entry.first);
    require(known.contains(sizes.family), name, ": the benchmarks are ", listed(names));
    const auto guarded = [sizes, family = known.at(sizes.family), &status](benchmark::State& state) {
      Memory<B>::watch([&] {
        try {
          family(state, sizes);
        } catch (const Error& error) {
          state.SkipWithError(error.what());
          status = 1;
        }
      });
    };
    benchmark::RegisterBenchmark(name.c_str(), guarded)->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  return status;
}

}  // namespace heap::bench
