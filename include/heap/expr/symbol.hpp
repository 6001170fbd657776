#pragma once

#include <heap/expr/graph.hpp>

#include <concepts>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace heap {

class Symbol;

namespace detail {
inline Symbol record(Operation operation, const Symbol& a, const Symbol& b, const Symbol& c);
inline Symbol record_sum(const Symbol& a, double sign, const Symbol& b);
inline Symbol record_product(Operation operation, const Symbol& a, const Symbol& b);
}  // namespace detail

/// Symbols never reach a GPU, but a function that takes them may be marked HEAP_HD, and nvcc checks what that calls.
#if defined(__CUDA_ARCH__)
#define HEAP_ON_HOST(expression) Symbol()
#else
#define HEAP_ON_HOST(expression) (expression)
#endif

/// The number type that a user's function is run on, once, to record its operations. It has no value to branch on:
/// comparisons give a symbol that is 1 or 0, for `select`. It is good only during that call.
class Symbol : public Operand {
 public:
  HEAP_HD Symbol(double constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor): they mix freely
  Symbol(detail::Graph& graph, int value) : graph_(&graph), value_(value) {}

  /// Whether it depends on no input. Only then does it have a `constant`.
  bool is_constant() const { return graph_ == nullptr; }
  double constant() const { return constant_; }
  detail::Graph* graph() const { return graph_; }

  /// The number of its value in a graph.
  int value_in(detail::Graph& graph) const {
    detail::require(is_constant() || graph_ == &graph, "a symbol was kept beyond the call that it belongs to");
    return is_constant() ? graph.constant(constant_) : value_;
  }

#define HEAP_SYMBOL_OPERATOR(sign, expression)                                                              \
  HEAP_HD friend Symbol operator sign([[maybe_unused]] const Symbol& a, [[maybe_unused]] const Symbol& b) { \
    return HEAP_ON_HOST(expression);                                                                        \
  }
  HEAP_SYMBOL_OPERATOR(+, detail::record_sum(a, 1, b))
  HEAP_SYMBOL_OPERATOR(-, detail::record_sum(a, -1, b))
  HEAP_SYMBOL_OPERATOR(*, detail::record_product(detail::Operation::multiply, a, b))
  HEAP_SYMBOL_OPERATOR(/, detail::record(detail::Operation::divide, a, b, 0))
  HEAP_SYMBOL_OPERATOR(<, detail::record(detail::Operation::less, a, b, 0))
  HEAP_SYMBOL_OPERATOR(<=, detail::record(detail::Operation::less_or_equal, a, b, 0))
  HEAP_SYMBOL_OPERATOR(>, b < a)
  HEAP_SYMBOL_OPERATOR(>=, b <= a)
#undef HEAP_SYMBOL_OPERATOR

  HEAP_HD friend Symbol operator-(const Symbol& a) { return 0 - a; }
  HEAP_HD Symbol& operator+=(const Symbol& other) { return *this = *this + other; }
  HEAP_HD Symbol& operator-=(const Symbol& other) { return *this = *this - other; }
  HEAP_HD Symbol& operator*=(const Symbol& other) { return *this = *this * other; }
  HEAP_HD Symbol& operator/=(const Symbol& other) { return *this = *this / other; }

 private:
  detail::Graph* graph_ = nullptr;
  int value_ = 0;
  double constant_ = 0;
};

/// The coordinates or the parameters, as a recorded function is given them. An index out of range is an `InputError`.
class Symbols {
 public:
  HEAP_HD Symbols(const Symbol* first, int count, const char* name) : first_(first), count_(count), name_(name) {}

  HEAP_HD int size() const { return count_; }
  HEAP_HD const Symbol* begin() const { return first_; }
  HEAP_HD const Symbol* end() const { return first_ + count_; }

  HEAP_HD Symbol operator[](Index index) const {
#if !defined(__CUDA_ARCH__)
    detail::require(index >= 0 && index < count_, name_, "[", index, "] is read, but ", name_, " has ", count_,
                    " entries");
#endif
    return first_[index];
  }

 private:
  const Symbol* first_;
  int count_;
  const char* name_;
};

namespace detail {

inline bool is_exactly(const Symbol& symbol, double number) {
  return symbol.is_constant() && symbol.constant() == number;
}

/// Any operation but a linear one; operands beyond its own are ignored. Constants are folded.
inline Symbol record(Operation operation, const Symbol& a, const Symbol& b, const Symbol& c) {
  if (operation == Operation::select && a.is_constant()) return a.constant() != 0 ? b : c;
  Graph* graph = a.is_constant() ? b.graph() : a.graph();
  if (graph == nullptr) return apply_operation<Lane<double>>(operation, a.constant(), b.constant())[0];
  const Symbol* operands[] = {&a, &b, &c};
  const int count = is_reduction(operation) ? 2 : arity(operation);
  Term terms[3] = {};
  for (int k = 0; k < count; ++k) terms[k] = {operands[k]->value_in(*graph)};
  return {*graph, graph->add(operation, std::span(terms, count))};
}

/// Builds offset + Σ weight · symbol as one node.
class LinearSum {
 public:
  HEAP_SHARED void add(double weight, const Symbol& symbol) {
    if (symbol.is_constant()) {
      offset_ += weight * symbol.constant();
    } else if (weight != 0 || !symbol.graph()->folds()) {
      if (graph_ == nullptr) graph_ = symbol.graph();
      if (!std::isfinite(weight)) return add(1, record(Operation::multiply, weight, symbol, 0));
      terms_.push_back({symbol.value_in(*graph_), weight});
    }
  }

  /// Adds a b, by `multiply` or `chain`. A factor that is a number becomes the weight of the other.
  HEAP_SHARED void add_product(Operation operation, const Symbol& a, const Symbol& b) {
    if (a.is_constant() == b.is_constant()) return add(1, record(operation, a, b, 0));
    a.is_constant() ? add(a.constant(), b) : add(b.constant(), a);
  }

  HEAP_SHARED Symbol total() && {
    if (graph_ == nullptr) return offset_;
    if (!std::isfinite(offset_)) terms_.push_back({graph_->constant(std::exchange(offset_, 0))});
    const bool is_copy = terms_.size() == 1 && terms_[0].weight == 1 && offset_ == 0;
    if (is_copy && graph_->folds()) return {*graph_, terms_[0].node};
    return {*graph_, graph_->add(Operation::linear, terms_, offset_)};
  }

 private:
  Graph* graph_ = nullptr;
  std::vector<Term> terms_;
  double offset_ = 0;
};

inline Symbol record_sum(const Symbol& a, double sign, const Symbol& b) {
  LinearSum sum;
  sum.add(1, a);
  sum.add(sign, b);
  return std::move(sum).total();
}

inline Symbol record_product(Operation operation, const Symbol& a, const Symbol& b) {
  LinearSum sum;
  sum.add_product(operation, a, b);
  return std::move(sum).total();
}

/// A small whole power is a product, which is exact and lets the base be negative.
HEAP_SHARED inline Symbol record_power(const Symbol& base, const Symbol& exponent) {
  const double size = std::abs(exponent.constant());
  if (is_exactly(exponent, 0.5)) return record(Operation::sqrt, base, 0, 0);
  if (base.is_constant() || !exponent.is_constant() || !(size <= 64) || size != std::floor(size)) {
    return record(Operation::power, base, exponent, 0);
  }
  Symbol product = 1;
  for (int bit = 6; bit >= 0; --bit)
    product = product * product * ((static_cast<int>(size) >> bit & 1) != 0 ? base : 1);
  return exponent.constant() < 0 ? 1 / product : product;
}

/// Numbers and symbols, at least one being a symbol.
template <class... Types>
concept Symbolic = (std::same_as<Types, Symbol> || ...) &&
                   ((std::same_as<Types, Symbol> || std::is_arithmetic_v<Types>)&&...);

}  // namespace detail

#define HEAP_SYMBOLIC(name)                                                \
  template <detail::Symbolic S>                                            \
  HEAP_HD Symbol name([[maybe_unused]] const S& x) {                       \
    return HEAP_ON_HOST(detail::record(detail::Operation::name, x, 0, 0)); \
  }
HEAP_SYMBOLIC(abs)
HEAP_SYMBOLIC(exp)
HEAP_SYMBOLIC(log)
HEAP_SYMBOLIC(sqrt)
HEAP_SYMBOLIC(sin)
HEAP_SYMBOLIC(cos)
HEAP_SYMBOLIC(tanh)
HEAP_SYMBOLIC(erf)
#undef HEAP_SYMBOLIC

template <class C, class A, class B>
requires detail::Symbolic<C, A, B> HEAP_HD Symbol select([[maybe_unused]] const C& condition,
                                                         [[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  return HEAP_ON_HOST(detail::record(detail::Operation::select, condition, a, b));
}

#define HEAP_SYMBOLIC(name, expression)                                                                           \
  template <class A, class B>                                                                                     \
  requires detail::Symbolic<A, B> HEAP_HD Symbol name([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) { \
    return HEAP_ON_HOST(expression);                                                                              \
  }
HEAP_SYMBOLIC(min, detail::record(detail::Operation::minimum, a, b, 0))
HEAP_SYMBOLIC(max, detail::record(detail::Operation::maximum, a, b, 0))
HEAP_SYMBOLIC(pow, detail::record_power(a, b))
#undef HEAP_SYMBOLIC
#undef HEAP_ON_HOST

template <class X, class A, class B>
requires detail::Symbolic<X, A, B> HEAP_HD Symbol clamp(const X& x, const A& lowest, const B& highest) {
  return heap::min(heap::max(Symbol(x), lowest), highest);
}

template <detail::Symbolic S>
HEAP_HD Symbol square(const S& x) {
  return x * x;
}

inline Symbol sum(const Symbols& x) {
  detail::LinearSum total;
  for (const Symbol& entry : x) total.add(1, entry);
  return std::move(total).total();
}

/// Σ weights_i x_i
inline Symbol dot(std::span<const double> weights, const Symbols& x) {
  detail::require(std::ssize(weights) == x.size(), "weights has ", weights.size(), " entries, expected ", x.size());
  detail::LinearSum total;
  for (int i = 0; i < x.size(); ++i) total.add(weights[i], x[i]);
  return std::move(total).total();
}

inline Symbol min(const Symbols& x) {
  Symbol least = x[0];
  for (int i = 1; i < x.size(); ++i) least = heap::min(least, x[i]);
  return least;
}

inline Symbol max(const Symbols& x) {
  Symbol greatest = x[0];
  for (int i = 1; i < x.size(); ++i) greatest = heap::max(greatest, x[i]);
  return greatest;
}

}  // namespace heap
