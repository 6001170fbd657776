#pragma once

#include <heap/evolve/assembly/kernel.hpp>
#include <heap/pde/problem.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

namespace heap::detail {

template <class T>
using AssemblyLaunch = void (*)(const AssemblyArguments<T>&, const std::byte*);

template <Real T>
struct RateSlopeArguments;
template <class T>
using RateSlopeLaunch = void (*)(const RateSlopeArguments<T>&, const std::byte*);

template <Real T, Backend B, Equation E>
void launch_assembly(const AssemblyArguments<T>& arguments, const std::byte* equations) {
  B::template for_each_point<T>(arguments.batch, padded(arguments.count), arguments.scratch_rows(),
                                AssemblyKernel<T, E>{arguments, reinterpret_cast<const Held<E>*>(equations)});
}

/// A problem with its equation's type erased. Only the assembly kernel is compiled for each equation; solvers and
/// trainers are compiled once.
template <Backend B>
struct Instance {
  std::shared_ptr<const Setting> setting;
  std::vector<std::byte> equation;  // its `Held`
  AssemblyLaunch<float> launch_float = nullptr;
  AssemblyLaunch<double> launch_double = nullptr;
  std::tuple<RateSlopeLaunch<float>, RateSlopeLaunch<double>> rate_slopes{};  // see `differentiable_instance_of`

  template <Real T>
  AssemblyLaunch<T> launch() const {
    if constexpr (std::same_as<T, float>) {
      return launch_float;
    } else {
      return launch_double;
    }
  }
};

/// Leave out `float` where it is not used, which halves the time to compile.
template <Backend B, bool WithFloat = true, Equation E>
Instance<B> instance_of(const Problem<E>& problem) {
  static_assert(std::same_as<B, Cpu> || fits_on_device<E>,
                "heap: on a GPU the equation must be a trivially copyable struct, or name such a base as OnDevice; "
                "one from heap::equation runs on the CPU only");
  const Held<E> held = hold(problem.equation());
  const auto bytes = std::as_bytes(std::span(&held, 1));
  Instance<B> instance{std::make_shared<const Setting>(Access::data(problem)), {bytes.begin(), bytes.end()}};
  instance.launch_double = launch_assembly<double, B, E>;
  if constexpr (WithFloat) instance.launch_float = launch_assembly<float, B, E>;
  return instance;
}

}  // namespace heap::detail
