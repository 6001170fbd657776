#pragma once

#include <heap/core/math.hpp>
#include <heap/expr/program.hpp>

#include <cmath>
#include <type_traits>
#include <vector>

namespace heap {
namespace detail {

struct SymbolAccess;

/// The program so far, while a user's function runs on symbols.
struct Recording {
  int inputs = 0;
  std::vector<int> program{};
  std::vector<double> constants{};

  int nodes() const { return inputs + static_cast<int>(program.size()) / Instruction::size; }

  int append(Operation operation, int first, int second) {
    require(nodes() - inputs < max_instructions, "an own ansatz may have at most ", max_instructions, " operations");
    program.insert(program.end(), {static_cast<int>(operation), first, second});
    return nodes() - 1;
  }

  int constant(double value) {
    require_finite(value, "each constant of an own ansatz");
    constants.push_back(value);
    return append(Operation::constant, static_cast<int>(constants.size()) - 1, 0);
  }
};

}  // namespace detail

/// The number type that an own ansatz is run on, once, to record its operations. It has no value to branch on:
/// comparisons give a symbol that is 1 or 0, for `select`.
class Symbol : public Operand {
 public:
  Symbol(double constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor): constants mix freely
  Symbol(detail::Recording& recording, int node) : recording_(&recording), node_(node) {}

  friend Symbol operator+(const Symbol& a, const Symbol& b) { return a.with(Op::add, b, a.constant_ + b.constant_); }
  friend Symbol operator-(const Symbol& a, const Symbol& b) {
    return a.with(Op::subtract, b, a.constant_ - b.constant_);
  }
  friend Symbol operator*(const Symbol& a, const Symbol& b) {
    return a.with(Op::multiply, b, a.constant_ * b.constant_);
  }
  friend Symbol operator/(const Symbol& a, const Symbol& b) { return a * b.with(Op::reciprocal, b, 1 / b.constant_); }
  friend Symbol operator-(const Symbol& a) { return 0 - a; }
  friend Symbol operator<(const Symbol& a, const Symbol& b) {
    return a.with(Op::less, b, a.constant_ < b.constant_ ? 1 : 0);
  }
  friend Symbol operator<=(const Symbol& a, const Symbol& b) {
    return a.with(Op::less_or_equal, b, a.constant_ <= b.constant_ ? 1 : 0);
  }
  friend Symbol operator>(const Symbol& a, const Symbol& b) { return b < a; }
  friend Symbol operator>=(const Symbol& a, const Symbol& b) { return b <= a; }
  Symbol& operator+=(const Symbol& other) { return *this = *this + other; }
  Symbol& operator-=(const Symbol& other) { return *this = *this - other; }
  Symbol& operator*=(const Symbol& other) { return *this = *this * other; }
  Symbol& operator/=(const Symbol& other) { return *this = *this / other; }

 private:
  using Op = detail::Operation;
  friend detail::SymbolAccess;

  /// `folded` is the result if both operands are constants.
  Symbol with(Op operation, const Symbol& other, double folded) const {
    detail::Recording* recording = recording_ != nullptr ? recording_ : other.recording_;
    if (recording == nullptr) return folded;
    const int first = node_in(*recording);
    const int second = other.node_in(*recording);
    return {*recording, recording->append(operation, first, second)};
  }

  int node_in(detail::Recording& recording) const {
    return recording_ != nullptr ? node_ : recording.constant(constant_);
  }

  detail::Recording* recording_ = nullptr;  // none for a constant
  int node_ = 0;
  double constant_ = 0;
};

namespace detail {

struct SymbolAccess {
  static Symbol apply(Operation operation, const Symbol& x, double (*fold)(double)) {
    return x.with(operation, x, fold(x.constant_));
  }
  static Symbol select(const Symbol& condition, const Symbol& a, const Symbol& b) {
    if (condition.recording_ == nullptr) return condition.constant_ != 0 ? a : b;
    const Symbol kept = a.with(Operation::keep_if, condition, 0);
    return kept + b.with(Operation::keep_unless, condition, 0);
  }
};

/// Numbers and symbols, at least one being a symbol.
template <class... Types>
concept Symbolic = (std::same_as<Types, Symbol> || ...) &&
                   ((std::same_as<Types, Symbol> || std::is_arithmetic_v<Types>)&&...);

}  // namespace detail

#define HEAP_SYMBOLIC(name)                                                                                \
  template <detail::Symbolic S>                                                                            \
  Symbol name(const S& x) {                                                                                \
    return detail::SymbolAccess::apply(detail::Operation::name, x, [](double v) { return std::name(v); }); \
  }
HEAP_SYMBOLIC(exp)
HEAP_SYMBOLIC(log)
HEAP_SYMBOLIC(tanh)
HEAP_SYMBOLIC(sin)
HEAP_SYMBOLIC(cos)
HEAP_SYMBOLIC(sqrt)
#undef HEAP_SYMBOLIC

template <class C, class A, class B>
requires detail::Symbolic<C, A, B> Symbol select(const C& condition, const A& a, const B& b) {
  return detail::SymbolAccess::select(condition, a, b);
}

template <class A, class B>
requires detail::Symbolic<A, B> Symbol min(const A& a, const B& b) { return heap::select(b < a, b, a); }

template <class A, class B>
requires detail::Symbolic<A, B> Symbol max(const A& a, const B& b) { return heap::select(a < b, b, a); }

template <class X, class A, class B>
requires detail::Symbolic<X, A, B> Symbol clamp(const X& x, const A& lowest, const B& highest) {
  return heap::min(heap::max(x, lowest), highest);
}

template <detail::Symbolic S>
Symbol abs(const S& x) {
  return heap::max(x, -x);
}

template <detail::Symbolic S>
Symbol square(const S& x) {
  return x * x;
}

}  // namespace heap
