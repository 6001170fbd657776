#pragma once

#include <heap/evolve/assembly/kernel.hpp>
#include <heap/expr/resident_code.hpp>
#include <heap/pde/problem.hpp>

#include <span>
#include <vector>

namespace heap::detail {

/// Keeps the equations of a batch in a backend's memory. Each member has its own code, as its numbers are part of that.
template <Real T, Backend B>
class ResidentEquations {
 public:
  explicit ResidentEquations(Index batch) : refs_(batch) {}

  void set_members(std::span<const Problem> members, bool linearised) {
    std::vector<const Bytecode*> list;
    for (const Problem& member : members) {
      const Setting& setting = setting_of(member);
      list.push_back(linearised ? &setting.rhs_code->linearised() : &setting.rhs_code->value());
      list.push_back(linearised ? nullptr : setting.dynamics->local_sigma_code());
    }
    code_.assign(list);
    std::vector<EquationCode<T>> refs;
    for (Index m = 0; m < std::ssize(members); ++m) refs.push_back({code_[2 * m], code_[2 * m + 1]});
    refs_.upload(refs);
  }

  const EquationCode<T>* data() const { return refs_.data(); }
  int rows() const { return code_.rows(); }

 private:
  ResidentCode<T, B> code_;
  Buffer<EquationCode<T>, B> refs_;
};

}  // namespace heap::detail
