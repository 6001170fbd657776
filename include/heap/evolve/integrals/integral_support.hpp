#pragma once

#include <heap/evolve/run.hpp>

#include <memory>
#include <vector>

namespace heap::detail {

/// By how much a constraint falls short at many places, and the size from which on that should worry.
struct Misses {
  std::vector<double> shortfalls;
  double worrying = 0;
};

/// What a time step asks of an `IntegralMultipliers`.
template <Real T, Backend B>
class Keeper {
 public:
  virtual ~Keeper() = default;
  virtual void begin_step(ConstView<T, B> theta, const PointSet& points) = 0;
  virtual void shift(ConstView<T, B> theta, bool first_stage, const View<T, B>& target) = 0;
  virtual void correct(bool first_stage, const View<T, B>& velocity) = 0;
};

/// An integral brings along the code that the default solver and the report need for it, so that a program without
/// integrals does not compile that code.
struct IntegralSupport {
  std::unique_ptr<Keeper<double, Cpu>> (*make_keeper)(const Ansatz&, const Setting&, Index points, double relaxation);
  Misses (*measure)(const Run&, const ConstraintData&);
};

}  // namespace heap::detail
