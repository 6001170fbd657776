#pragma once

#include <heap/ansatz/form.hpp>
#include <heap/ansatz/own/own_code.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace heap::detail {

/// The record of a user's ansatz. It gives u itself: the `Ansatz`'s scale only weighs its errors.
struct OwnForm {
  std::shared_ptr<const OwnCode> code;

  explicit OwnForm(Program program) : code(std::make_shared<const OwnCode>(std::move(program))) {}

  void validate(int dim) const {
    require(code->dim() == dim, "the own ansatz is for ", code->dim(), " dimensions, not ", dim);
  }

  std::string describe(int /*dim*/) const {
    return concat("the user's own, of ", code->program().nodes.size(), " operations");
  }

  AnsatzTraits traits(int /*dim*/) const { return {}; }

  std::vector<FactorBlock> blocks(int /*dim*/) const { return {{0, code->parameters(), code->parameters(), 1, 0}}; }

  template <Real T, Backend B>
  void bind(AnsatzRef<T>& ref, Tables<T, B>& tables) const {
    ref.kind = KernelKind::own;
    ref.own = {tables.keep(code->value()), tables.keep(code->derivatives())};
    ref.work_rows = std::max(code->value().rows, code->derivatives().rows);
  }
};

}  // namespace heap::detail
