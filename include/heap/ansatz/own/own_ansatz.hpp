#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/expr/symbol.hpp>

#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace heap {
namespace detail {
inline constexpr double least_logged = 1e-150;  // its reciprocal's square is still finite
}  // namespace detail

/// A user's ansatz u = forward(θ, x), from a struct with
///
///     auto forward(const auto& theta, const auto& x) const;   // of theta[k] and x[i]
///     std::vector<double> start() const;                      // the parameters that the fit starts from
///
/// or from such a function and its start. `forward` runs once, on `Symbol`s; every derivative comes from the record.
class OwnAnsatz {
 public:
  OwnAnsatz() = default;

  template <class Form>
  requires(std::is_class_v<Form> && !std::is_same_v<Form, OwnAnsatz>)
      OwnAnsatz(Form form) {  // NOLINT(google-explicit-constructor): so that `.own = Mixture{}` works
    constexpr bool has_forward = requires(const Symbols& symbols) {
      Symbol(std::as_const(form).forward(symbols, symbols));
    };
    constexpr bool has_start = requires { std::vector<double>(std::as_const(form).start()); };
    static_assert(has_forward, "an own ansatz needs `auto forward(const auto& theta, const auto& x) const`");
    static_assert(has_start, "an own ansatz needs `std::vector<double> start() const`");
    if constexpr (has_forward && has_start) {
      *this = OwnAnsatz([form](const Symbols& theta, const Symbols& x) { return Symbol(form.forward(theta, x)); },
                        std::as_const(form).start());
    }
  }

  template <class Forward>
  OwnAnsatz(Forward forward, std::vector<double> start) : start_(std::move(start)) {
    static_assert(std::is_invocable_r_v<Symbol, const Forward&, const Symbols&, const Symbols&>,
                  "an own ansatz's function must take `(const auto& theta, const auto& x)` and return u");
    detail::require_between(static_cast<double>(start_.size()), 1, detail::max_own_parameters,
                            "the number of an own ansatz's starting parameters");
    for (const double value : start_) detail::require_finite(value, "each starting parameter of an own ansatz");
    record_ = [forward, count = static_cast<int>(start_.size())](int dim, bool in_logarithms) {
      detail::Recording recording(detail::own_inputs(count, dim), detail::max_own_operands);
      const Symbol u = forward(recording.input(0), recording.input(1));
      return recording.finish({in_logarithms ? log(max(abs(u), detail::least_logged)) : u});
    };
  }

  explicit operator bool() const { return static_cast<bool>(record_); }
  const std::vector<double>& start() const { return start_; }

 private:
  /// The record of u, or of log |u|.
  friend detail::Ansatz recorded_ansatz(const OwnAnsatz& own, int dim, bool in_logarithms = false) {
    return {.dim = dim, .form = detail::OwnForm(own.record_(dim, in_logarithms))};
  }

  std::function<detail::Program(int, bool)> record_;
  std::vector<double> start_;
};

}  // namespace heap
