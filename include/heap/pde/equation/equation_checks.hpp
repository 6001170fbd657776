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
concept HasMutableLocalDiffusion = requires(E& equation, const AnyPlace& at) {
  equation.diffusion(at, 0);
}
|| requires(E& equation, const AnyPlace& at) { equation.diffusion(at, 0, 0); };

template <class E>
concept HasMutableConstantDiffusion = requires(E& equation) {
  equation.diffusion();
};

template <class E>
using RhsOf = decltype(&E::template rhs<PointState<Lane<double>>>);
template <class E>
concept HidesRhsOfBase = requires {
  typename RhsOf<E>;
  typename RhsOf<Formula<E>>;
}
&&!std::is_same_v<RhsOf<E>, RhsOf<Formula<E>>>;

/// An `at` that notes an index out of range.
template <class At>
struct CheckedAt : At {
  int* stray;

  HEAP_HD auto x(int i) const { return At::x(noted(i)); }
  HEAP_HD auto gradient(int i) const { return At::gradient(noted(i)); }
  HEAP_HD int noted(int i) const {
    if (i < 0 || i >= this->dim) *stray = i;
    return 0;
  }
};

/// Kernels do not check indices, so each of the equation's functions is first called with an `at` that does.
template <class F>
void check_indices(const F& formula, int dim, [[maybe_unused]] int noises) {
  using V = Lane<double>;
  const double one = 1;
  const ConstRows<V> ones{&one, 0};
  int stray = 0;
  static_cast<void>(formula.rhs(CheckedAt<PointState<V>>{{dim, 0, 1, 0, ones, ones}, &stray}));
  [[maybe_unused]] const CheckedAt<AnyPlace> at{{dim, 0, ones}, &stray};
  for (int i = 0; i < dim; ++i) {
    if constexpr (HasLocalDrift<F>) static_cast<void>(formula.drift(at, i));
    if constexpr (HasDiffusionRows<F>) static_cast<void>(formula.diffusion(at, i));
    if constexpr (HasDiffusionEntries<F>) {
      for (int k = 0; k < std::min(noises, (1 << 18) / dim); ++k) static_cast<void>(formula.diffusion(at, i, k));
    }
  }
  require(stray == 0, "the equation reads axis ", stray, " of at.x or at.gradient, but dim is ", dim);
}

template <class E>
constexpr bool check_equation() {
  using F = Formula<E>;
  static_assert(HasDim<E>, "heap: the equation needs a member `int dim`");
  static_assert(HasRhs<F>, "heap: the equation needs `auto rhs(const auto& at) const`, which returns a number");
  static_assert(
      HasConstantDiffusion<E> || HasLocalDiffusion<F>,
      "heap: the equation needs `Diffusion diffusion() const`, or `diffusion(at, i)` or `diffusion(at, i, k)`");
  // A member that cannot be called would otherwise be ignored without a word.
  static_assert(!HasMutableLocalDiffusion<E> || HasLocalDiffusion<F>,
                "heap: `diffusion(at, ...)` must be const, return a number and, with OnDevice, be in that base");
  static_assert(!HasMutableConstantDiffusion<E> || HasConstantDiffusion<E>,
                "heap: `diffusion()` must be const and return a Diffusion");
  static_assert(!HidesRhsOfBase<E>, "heap: `rhs` must be in the OnDevice base, or OnDevice be the equation itself");
  static_assert(!NamesDrift<E> || HasConstantDrift<E> || HasLocalDrift<F>,
                "heap: write `double drift() const`, `std::vector<double> drift() const` or "
                "`auto drift(const auto& at, int i) const`");
  static_assert(!NamesPeriod<E> || HasPeriod<E>, "heap: write `double period() const`");
  static_assert(!NamesCoefficients<E> || HasCoefficients<E>,
                "heap: write `std::vector<heap::Coefficient> coefficients() const`");
  static_assert(!(HasConstantDrift<E> && HasLocalDrift<F>), "heap: give `drift()` or `drift(at, i)`, not both");
  static_assert(!(HasDiffusionRows<F> && HasDiffusionEntries<F>),
                "heap: give `diffusion(at, i)` or `diffusion(at, i, k)`, not both");
  static_assert(std::is_same_v<E, F> || (std::is_base_of_v<F, E> && std::is_trivially_copyable_v<F>),
                "heap: OnDevice must be a trivially copyable base of the equation");
  return true;
}

}  // namespace heap::detail
