#pragma once

#include <heap/ansatz/form.hpp>
#include <heap/expr/program.hpp>

#include <string>
#include <vector>

namespace heap::detail {

/// The record of a user's ansatz. It gives u itself: the `Ansatz`'s scale only weighs its errors.
struct OwnForm {
  std::vector<int> program{};
  std::vector<double> constants{};
  int parameter_count = 0;

  int instructions() const { return static_cast<int>(program.size()) / Instruction::size; }

  void validate(int dim) const {
    require_finite_coefficients(constants);
    validate_program(program, parameter_count, dim, std::ssize(constants));
  }

  std::string describe(int /*dim*/) const { return concat("the user's own, of ", instructions(), " operations"); }
  AnsatzTraits traits(int /*dim*/) const { return {}; }
  std::vector<FactorBlock> blocks(int /*dim*/) const { return {{0, parameter_count, parameter_count, 1, 0}}; }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::own;
    ref.own = {instructions(), tables.keep(program), tables.keep(constants)};
    ref.work_rows = 5 * (parameter_count + ref.dim + instructions());
  }
};

}  // namespace heap::detail
