#pragma once

#include <heap/expr/program.hpp>

#include <span>
#include <vector>

/// A program as one array of numbers, which is how files hold it: the number of nodes; for each its operation, its
/// number and its count of terms, and then each term's operand and weight; and last the outputs.
namespace heap::detail {

inline std::vector<double> flattened(const Program& program) {
  std::vector<double> flat{static_cast<double>(program.nodes.size())};
  for (const ProgramNode& node : program.nodes) {
    flat.insert(flat.end(), {static_cast<double>(node.operation), node.number, static_cast<double>(node.count)});
    for (const Term& term : program.terms_of(node))
      flat.insert(flat.end(), {static_cast<double>(term.node), term.weight});
  }
  flat.insert(flat.end(), program.outputs.begin(), program.outputs.end());
  return flat;
}

/// Kernels trust a program, so this checks all of it.
inline Program unflattened(std::span<const double> flat, std::vector<Input> inputs, int outputs,
                           Operation last_operation = Operation::erf) {
  std::size_t read = 0;
  const auto number = [&] {
    require(read < flat.size() && std::isfinite(flat[read]), "the program is damaged: it ends too soon");
    return flat[read++];
  };
  const auto whole = [&](Index lowest, Index highest) {
    const double value = number();
    require(value == std::floor(value) && value >= static_cast<double>(lowest) && value <= static_cast<double>(highest),
            "the program is damaged: its entry ", read - 1, " is ", value);
    return static_cast<int>(value);
  };
  Program program = program_with(std::move(inputs));
  std::vector<Term> terms;
  for (int left = whole(0, std::min(std::ssize(flat), 2 * max_operands)); left > 0; --left) {
    const auto operation = static_cast<Operation>(whole(0, static_cast<int>(last_operation)));
    const double own = number();
    const Index room = std::min(std::ssize(flat), max_operands - std::ssize(program.terms));
    const bool any_count = is_reduction(operation) || operation >= Operation::log_sum_exp;
    const int least = !any_count ? arity(operation) : operation == Operation::unit ? 0 : 1;
    terms.resize(whole(least, any_count ? room : least));
    for (Term& term : terms) term = {whole(0, program.size() - 1), number()};
    program.append(operation, terms, own);
  }
  for (int k = 0; k < outputs; ++k) program.outputs.push_back(whole(0, program.size() - 1));
  require(read == flat.size(), "the program is damaged: it has more outputs than ", outputs);
  return program;
}

}  // namespace heap::detail
