#pragma once

#include <heap/qp/apdhg/operator_qp.hpp>
#include <heap/tensor/reduce.hpp>

#include <cmath>
#include <limits>

namespace heap::detail {

/// A checked copy of a program's vectors with the defaults filled in, and scratch for everything that measures it.
template <Real T, Backend B>
struct QpWorkspace {
  using Vector = Tensor<T, B>;
  static constexpr T infinity = std::numeric_limits<T>::infinity();
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  Index n;
  Index m;
  Vector c{Shape{n}}, lower{Shape{n}}, upper{Shape{n}}, column_scale{Shape{n}};
  Vector b{Shape{m}}, row_scale{Shape{m}};
  Vector y_floor{Shape{m}};  // −∞ on equality rows, 0 on the others
  QpUnits units;
  Vector row_units{Shape{m}}, gradient_units{Shape{n}};
  double q_norm = 0;  // of the scaled matrices
  double a_norm = 0;

  Vector x_trial{Shape{n}}, qx{Shape{n}}, aty{Shape{n}}, gradient{Shape{n}}, bound{Shape{n}};
  Vector y_trial{Shape{m}}, ax{Shape{m}}, row_size{Shape{m}};
  Vector scalar{Shape{1}};

  HEAP_DIRECTS QpWorkspace(Index variables, Index rows) : n(variables), m(rows) {
    require(n >= 1, "a quadratic program needs at least one variable, got ", n);
  }

  /// Reductions to the host that do not allocate on any backend.
  template <class E>
  double total(const E& source) {
    sum_into(scalar.view(), source);
    return scalar.item();
  }
  template <class E>
  double highest(const E& source) {
    maximum_into(scalar.view(), source);
    return heap::max(scalar.item(), T{0});
  }
  double largest(ConstView<T, B> v) { return highest(abs(v)); }
  double dot(ConstView<T, B> u, ConstView<T, B> v) { return total(u * v); }
  double dot_of_sizes(ConstView<T, B> u, ConstView<T, B> v) { return total(abs(u * v)); }
  bool finite(ConstView<T, B> v) { return std::isfinite(largest(v)); }

  /// The 2-norm, safe from overflow and underflow of the squares.
  double length(ConstView<T, B> v) {
    const double size = largest(v);
    return size > 0 && std::isfinite(size) ? size * std::sqrt(total(square(v / size))) : size;
  }

  template <class Operator>
  void multiply_a(Operator& products, ConstView<T, B> x) {
    if (m > 0) products.multiply_a(x, ax.view());
  }
  template <class Operator>
  void multiply_a_transposed(Operator& products, ConstView<T, B> y) {
    m > 0 ? static_cast<void>(products.multiply_a_transposed(y, aty.view())) : aty.view().assign(0);
  }

  /// Replaces `ax` by how far it falls short of `wanted`, or differs from it on equality rows.
  template <class E>
  void shortfall(const E& wanted) {
    ax = abs(max(wanted - ax, y_floor));
  }

  void require_vector(ConstView<T, B> v, Index size, const char* name) {
    require(v.shape() == Shape{size}, name, " has the shape ", v.shape(), ", expected ", Shape{size});
  }

  void require_finite_vector(ConstView<T, B> v, Index size, const char* name) {
    require_vector(v, size, name);
    require(finite(v), name, " must be finite");
  }

  HEAP_DIRECTS void load(const QpVectors<T, B>& given) {
    const auto fill = [&](Vector& to, const View<const T, B>& from, T fallback, const char* name) {
      if (from.size() == 0) return to.view().assign(fallback);
      require_vector(from, to.size(), name);
      to = from;
    };
    require_finite_vector(given.c, n, "c");
    require_finite_vector(given.b, m, "b");
    require(given.equalities >= 0 && given.equalities <= m, "equalities must be between 0 and ", m, ", got ",
            given.equalities);
    c = given.c;
    b = given.b;
    y_floor.view().assign(0);
    y_floor.view().slice(0, 0, given.equalities).assign(-infinity);

    fill(lower, given.lower, -infinity, "lower");
    fill(upper, given.upper, infinity, "upper");
    require(std::isfinite(highest(max(lower, -upper))),
            "lower and upper must not be NaN, nor infinite on the wrong side");
    require(highest(lower > upper) == 0, "lower must not exceed upper");

    fill(column_scale, given.column_scale, 1, "column_scale");
    fill(row_scale, given.row_scale, 1, "row_scale");
    const auto positive = [&](const Vector& scale) { return finite(scale) && highest(scale <= 0) == 0; };
    require(positive(column_scale) && positive(row_scale), "column_scale and row_scale must be positive and finite");
    require_positive(given.units.row, "units.row");
    require_positive(given.units.gradient, "units.gradient");
    require_positive(given.units.objective, "units.objective");
    units = given.units;
    fill(row_units, given.row_units, static_cast<T>(units.row), "row_units");
    fill(gradient_units, given.gradient_units, static_cast<T>(units.gradient), "gradient_units");
    require((given.row_units.size() == 0 || positive(row_units)) &&
                (given.gradient_units.size() == 0 || positive(gradient_units)),
            "row_units and gradient_units must be positive and finite");
  }
};

}  // namespace heap::detail
