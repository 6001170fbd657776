#pragma once

#include <heap/learn/solve.hpp>
#include <heap/learn/train.hpp>
#include <heap/solution/solve.hpp>

#include <variant>

#include "engine.hpp"

namespace heap::program {

template <Backend B>
detail::Instance<B> instance_on(const AnyProblem& problem) {
  return std::visit([](const auto& typed) { return detail::instance_of<B>(typed); }, problem);
}

template <Backend B>
Engine engine_on() {
  const auto solve = [](const AnyProblem& problem, const SolveOptions& options) {
    return detail::solve_instance<B>(instance_on<B>(problem), options);
  };
  const auto solve_in_float = [](const AnyProblem& problem, const SolveOptions& options) {
    return detail::solve_instance<B>(instance_on<B>(problem), options, detail::routines_in_float<B>());
  };
  const auto solve_with_model = [](const AnyProblem& problem, const Model& model, std::uint64_t seed) {
    const detail::Instance<B> instance = instance_on<B>(problem);
    return detail::solve_with_model<B>({&instance, 1}, model, {.seed = seed})[0];
  };
  const auto train = [](const std::vector<Range>& ranges, const FamilyMember& problem, const TrainOptions& options) {
    const auto member = [&](const std::vector<double>& values) {
      return std::visit([](const auto& typed) { return detail::differentiable_instance_of<float, B>(typed); },
                        problem(values));
    };
    return detail::train_family<B>({ranges, member}, options);
  };
  return {B::name, solve, solve_in_float, solve_with_model, train};
}

}  // namespace heap::program
