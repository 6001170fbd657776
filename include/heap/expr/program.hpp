#pragma once

#include <heap/core/config.hpp>
#include <heap/core/error.hpp>

#include <span>

/// A user's ansatz as a straight-line program. Its nodes are numbered: the parameters, the coordinates, and then one
/// for each instruction, the last being the result. An instruction is three integers: an operation and two earlier
/// nodes.
namespace heap::detail {

inline constexpr int max_own_parameters = 4096;
inline constexpr int max_instructions = 1 << 16;

/// Files store these numbers.
enum class Operation : int {
  constant = 0,  // the first operand indexes the constants
  add = 1,
  subtract = 2,
  multiply = 3,
  less = 4,  // 1 or 0
  less_or_equal = 5,
  keep_if = 6,  // the first operand where the second is not zero, and elsewhere 0
  keep_unless = 7,
  reciprocal = 8,  // from here on, functions of one node, which both operands name
  exp = 9,
  log = 10,
  tanh = 11,
  sin = 12,
  cos = 13,
  sqrt = 14,
};

struct Instruction {
  static constexpr int size = 3;

  Operation operation;
  int first;
  int second;

  HEAP_INLINE static Instruction at(const int* program, Index index) {
    return {static_cast<Operation>(program[size * index]), program[size * index + 1], program[size * index + 2]};
  }

  HEAP_INLINE bool is_function() const { return operation >= Operation::reciprocal; }
};

/// Kernels trust a program, so one from a file must pass here first.
inline void validate_program(std::span<const int> program, int parameters, int dim, Index constants) {
  require_between(parameters, 1, max_own_parameters, "the number of an own ansatz's parameters");
  const Index count = std::ssize(program) / Instruction::size;
  require_between(static_cast<double>(count), 1, max_instructions, "the number of an own ansatz's operations");
  require(program.size() % Instruction::size == 0, "an own ansatz's program ends within an instruction");
  for (Index i = 0; i < count; ++i) {
    const auto [operation, first, second] = Instruction::at(program.data(), i);
    const Index nodes = parameters + dim + i;
    require(operation >= Operation::constant && operation <= Operation::sqrt && first >= 0 &&
                first < (operation == Operation::constant ? constants : nodes) && second >= 0 && second < nodes,
            "instruction ", i, " of an own ansatz is not valid");
  }
}

}  // namespace heap::detail
