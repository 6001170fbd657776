#pragma once

#include <heap/evolve/assembly/assembler.hpp>
#include <heap/evolve/integrals/multipliers.hpp>

#include <memory>
#include <vector>

namespace heap::detail {

/// The integral constraints of an assembler's batch, for one run from t = 0. Without any it only passes calls on.
template <Real T, Backend B>
class BatchMultipliers {
 public:
  BatchMultipliers() = default;

  explicit BatchMultipliers(Assembler<T, B>& assembler) : assembler_(&assembler) {
    for (const Problem& member : assembler.members()) {
      if (!setting_of(member).has_integral()) return;
      members_.push_back(std::make_unique<IntegralMultipliers<T, B>>(assembler.ansatz(), setting_of(member),
                                                                     assembler.qp().count, assembler.relaxation()));
    }
  }

  bool empty() const { return members_.empty(); }

  /// After the assembler's `draw`, outside a replayed step. `theta` is [batch, parameters].
  void begin_step(ConstView<T, B> theta) {
    for (Index m = 0; m < std::ssize(members_); ++m) members_[m]->begin_step(theta[m], assembler_->points_of(m));
  }

  /// Calls solve(), which writes the `velocity` of the QP just assembled for `theta`, and makes it keep the integrals.
  template <class Solve>
  void keep(ConstView<T, B> theta, bool first_stage, const View<T, B>& velocity, const Solve& solve) {
    for (Index m = 0; m < std::ssize(members_); ++m) members_[m]->shift(theta[m], first_stage, assembler_->target(m));
    solve();
    for (Index m = 0; m < std::ssize(members_); ++m) members_[m]->correct(first_stage, velocity[m]);
  }

 private:
  Assembler<T, B>* assembler_ = nullptr;
  std::vector<std::unique_ptr<IntegralMultipliers<T, B>>> members_;
};

}  // namespace heap::detail
