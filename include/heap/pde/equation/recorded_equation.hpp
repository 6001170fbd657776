#pragma once

#include <heap/pde/equation/equation_checks.hpp>
#include <heap/pde/equation/equation_data.hpp>
#include <heap/pde/equation/formula_equation.hpp>

#include <memory>
#include <typeinfo>

namespace heap {
namespace detail {

template <Equation E>
EquationData record_equation(const E& equation) {
  EquationData data{.name = typeid(E).name(), .dim = equation.dim, .noises = equation.dim};
  require_between(data.dim, 1, max_dimension, "dim");
  if constexpr (requires { E::name; }) data.name = equation.name;
  if constexpr (HasCoefficients<E>) data.coefficients = equation.coefficients();
  if constexpr (HasPeriod<E>) data.period = equation.period();
  if constexpr (HasLocalDiffusion<E>) {
    data.varying = HasDiffusionRows<E> ? Varying::rows : Varying::entries;
    if constexpr (requires { equation.noises != 0; }) data.noises = equation.noises != 0 ? equation.noises : data.dim;
  }
  data.check_sizes();
  if constexpr (HasConstantDiffusion<E>) data.diffusion = Access::data(Diffusion(equation.diffusion()));
  if constexpr (HasConstantDrift<E>) data.drift = equation.drift();
  if constexpr (HasLocalDiffusion<E>) {
    data.local_sigma = record_local(data.dim, [&](const SymbolicPlace& at) {
      std::vector<Symbol> rows;
      for (int row = 0; row < data.local_sigma_rows(); ++row) {
        if constexpr (HasDiffusionRows<E>) {
          rows.push_back(equation.diffusion(at, row));
        } else {
          rows.push_back(equation.diffusion(at, row % at.dim, row / at.dim));
        }
      }
      return rows;
    });
  }
  if constexpr (HasLocalDrift<E>) {
    data.local_drift = record_local(data.dim, [&](const SymbolicPlace& at) {
      std::vector<Symbol> rows;
      for (int i = 0; i < at.dim; ++i) rows.push_back(equation.drift(at, i));
      return rows;
    });
  }
  data.rhs = record_rhs(data, [&](const SymbolicState& at) -> Symbol { return equation.rhs(at); });
  return data;
}

}  // namespace detail

/// Any equation, as the programs that its struct, lambda or text has been recorded into. It is cheap to copy, refers to
/// nothing of the user's, and runs on every backend.
class RecordedEquation {
 public:
  // NOLINTBEGIN(google-explicit-constructor): an equation is recorded wherever one is asked for
  /// `E` is an `Equation`. It is checked here rather than constrained, so that the error says what is missing.
  template <class E>
  requires(std::is_class_v<E> && !std::same_as<E, detail::EquationData>) RecordedEquation(const E& equation) {
    static_assert(detail::check_equation<E>());
    if constexpr (Equation<E>) data_ = std::make_shared<const detail::EquationData>(detail::record_equation(equation));
  }

  HEAP_API RecordedEquation(const FormulaEquation& equation);
  // NOLINTEND(google-explicit-constructor)

  int dim() const { return data_->dim; }

  /// What a model recognises it by: a struct's `name` or else its type, or the formulas themselves.
  const std::string& name() const { return data_->name; }

  /// Whether its diffusion is in log x, so that it lives on positive x.
  bool is_lognormal() const { return data_->diffusion.logarithmic; }

  /// Whether it is, and has a volatility for each axis rather than a whole σ that varies.
  bool has_volatilities() const { return is_lognormal() && data_->varying != detail::Varying::entries; }

 private:
  friend detail::Access;

  explicit RecordedEquation(detail::EquationData data)
      : data_(std::make_shared<const detail::EquationData>(std::move(data))) {}

  std::shared_ptr<const detail::EquationData> data_;
};

}  // namespace heap

#if !defined(HEAP_COMPILED)
#include <heap/pde/equation/recorded_equation_impl.hpp>
#endif
