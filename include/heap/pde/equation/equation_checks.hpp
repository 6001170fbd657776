#pragma once

#include <heap/pde/equation/equation.hpp>

#include <algorithm>
#include <concepts>
#include <type_traits>

/// Errors that say what is wrong with an equation.
namespace heap::detail {

struct OptionalNames {
  int drift;
  int period;
  int coefficients;
};

/// A name is ambiguous here exactly if the equation has a member of that name, be it a template or private.
template <class E>
struct NameClash : std::conditional_t<std::is_class_v<E> && !std::is_final_v<E>, E, Operand>, OptionalNames {};

template <class E>
concept NamesDrift = !requires {
  &NameClash<E>::drift;
};
template <class E>
concept NamesPeriod = !requires {
  &NameClash<E>::period;
};
template <class E>
concept NamesCoefficients = !requires {
  &NameClash<E>::coefficients;
};
template <class E>
concept HasPeriod = requires(const E& equation) {
  { equation.period() } -> std::convertible_to<double>;
};
template <class E>
concept HasCoefficients = requires(const E& equation) {
  { equation.coefficients() } -> std::convertible_to<std::vector<Coefficient>>;
};
template <class E>
concept HasMutableLocalDiffusion = requires(E& equation, const SymbolicPlace& at) {
  equation.diffusion(at, 0);
}
|| requires(E& equation, const SymbolicPlace& at) { equation.diffusion(at, 0, 0); };

template <class E>
concept HasMutableConstantDiffusion = requires(E& equation) {
  equation.diffusion();
};

template <class E>
constexpr bool check_equation() {
  static_assert(HasDim<E>, "heap: the equation needs a member `int dim`");
  static_assert(HasRhs<E>, "heap: the equation needs `auto rhs(const auto& at) const`, which returns a number");
  static_assert(
      HasConstantDiffusion<E> || HasLocalDiffusion<E>,
      "heap: the equation needs `Diffusion diffusion() const`, or `diffusion(at, i)` or `diffusion(at, i, k)`");
  // A member that cannot be called would otherwise be ignored without a word.
  static_assert(!HasMutableLocalDiffusion<E> || HasLocalDiffusion<E>,
                "heap: `diffusion(at, ...)` must be const and return a number");
  static_assert(!HasMutableConstantDiffusion<E> || HasConstantDiffusion<E>,
                "heap: `diffusion()` must be const and return a Diffusion");
  static_assert(!NamesDrift<E> || HasConstantDrift<E> || HasLocalDrift<E>,
                "heap: write `double drift() const`, `std::vector<double> drift() const` or "
                "`auto drift(const auto& at, int i) const`");
  static_assert(!NamesPeriod<E> || HasPeriod<E>, "heap: write `double period() const`");
  static_assert(!NamesCoefficients<E> || HasCoefficients<E>,
                "heap: write `std::vector<heap::Coefficient> coefficients() const`");
  static_assert(!(HasConstantDrift<E> && HasLocalDrift<E>), "heap: give `drift()` or `drift(at, i)`, not both");
  static_assert(!(HasDiffusionRows<E> && HasDiffusionEntries<E>),
                "heap: give `diffusion(at, i)` or `diffusion(at, i, k)`, not both");
  return true;
}

}  // namespace heap::detail
