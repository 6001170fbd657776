#pragma once

#include <heap/core/access.hpp>
#include <heap/core/linkage.hpp>
#include <heap/expr/formula/definitions.hpp>
#include <heap/pde/function_data.hpp>

#include <concepts>
#include <string>
#include <type_traits>

namespace heap {

class Function;

namespace detail {

template <class F>
concept PointCallback =
    !std::same_as<F, Function> && !std::same_as<F, FunctionData> && std::is_invocable_r_v<double, F&, Point>;

/// A generic lambda counts as a callback: trying it on symbols would break one that calls `std::exp`.
template <class F>
concept SymbolFunction =
    !std::same_as<F, Function> && !PointCallback<F> && std::is_invocable_r_v<Symbol, const F&, const Symbols&>;

template <class Text>
concept FormulaText = std::convertible_to<const Text&, std::string> && !std::is_null_pointer_v<Text>;

}  // namespace detail

/// A function of position, for any number of dimensions: an initial condition, a payoff, a level or a weight.
///
///     "exp(-dot(x, x))"                                    a formula
///     [](const heap::Symbols& x) { return exp(-x[0]); }    recorded, like a formula
///     [](heap::Point x) { return std::exp(-x[0]); }        a callback
///
/// A callback may do anything, but cannot be saved. It is called on the host, from one thread at a time, and a
/// `Solution` keeps a copy for its report, so capture by value what may not live as long.
class Function {
 public:
  Function() = default;

  /// A formula that uses `definitions`. A mistake in it is an `InputError`: here, or for a name, an index or a length
  /// when the function meets its problem.
  HEAP_API Function(const std::string& formula, const Definitions& definitions);

  // NOLINTBEGIN(google-explicit-constructor): each stands wherever a function is asked for
  template <detail::FormulaText Text>
  Function(const Text& formula) : Function(formula, Definitions{}) {}

  template <detail::PointCallback F>
  Function(F callback) {
    data_.of_x = std::move(callback);
  }

  template <detail::SymbolFunction F>
  Function(F of_symbols)
      : data_(
            detail::FunctionData::recorded([of_symbols = std::move(of_symbols)](
                                               const Symbols& x, const Symbol&) -> Symbol { return of_symbols(x); })) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return static_cast<bool>(data_); }

  double operator()(Point x) const {
    detail::require(static_cast<bool>(data_), "the function is empty");
    return data_(x);
  }

  /// Inside another recorded function. It must not be a callback.
  Symbol operator()(const Symbols& x) const { return data_(x, 0); }

 private:
  friend detail::Access;

  explicit Function(detail::FunctionData data) : data_(std::move(data)) {}

  detail::FunctionData data_;
};

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/pde/function_impl.hpp>
#endif
