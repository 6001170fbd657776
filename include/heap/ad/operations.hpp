#pragma once

#include <heap/ad/elementwise.hpp>
#include <heap/ad/tape.hpp>
#include <heap/tensor/matmul.hpp>

#include <initializer_list>
#include <span>

/// Everything a Var can do: the element-wise operations, and here the ones that change its shape.
namespace heap {
namespace detail {

template <Real T, Backend B>
Var<T, B> sum_to(const Shape& shape, const Var<T, B>& a) {
  return a.tape().node(
      shape, {a}, [&](const View<T, B>& out) { sum_into(out, a.value()); },
      [a](const auto& /*out*/, const auto& seed) { a.gradient() += seed; });
}

/// out += a b in place, summed over the batch if `out` is a single matrix.
template <Real T, Backend B>
void add_product(const View<T, B>& out, ConstView<T, B> a, ConstView<T, B> b) {
  if (as_matrices(out).column_stride != 1 && as_matrices(out.transposed()).column_stride == 1) {
    return add_product(out.transposed(), b.transposed(), a.transposed());
  }
  const Shape shape = product_shape(a.shape(), b.shape());
  if (shape == out.shape()) return matmul_into(out, a, b, 1, 1);
  const auto member = [](const auto& view, Index i) {
    return view.shape().rank() == 2 ? view : view[view.shape()[0] == 1 ? 0 : i];
  };
  for (Index i = 0; i < shape[0]; ++i) matmul_into(member(out, i), member(a, i), member(b, i), 1, 1);
}

}  // namespace detail

/// Over all elements.
template <Real T, Backend B>
Var<T, B> sum(const Var<T, B>& a) {
  return detail::sum_to(Shape{}, a);
}

/// Along one axis, which stays with extent 1.
template <Real T, Backend B>
Var<T, B> sum(const Var<T, B>& a, int axis) {
  return detail::sum_to(a.shape().with(axis, 1), a);
}

template <Real T, Backend B>
Var<T, B> mean(const Var<T, B>& a) {
  detail::require(a.shape().size() > 0, "mean: the tensor is empty");
  return sum(a) / a.shape().size();
}

template <Real T, Backend B>
Var<T, B> mean(const Var<T, B>& a, int axis) {
  detail::require(a.shape()[axis] > 0, "mean: axis ", axis, " of the shape ", a.shape(), " is empty");
  return sum(a, axis) / a.shape()[axis];
}

/// Of matrices or batches of them; a single matrix is shared by the batch.
template <Real T, Backend B>
Var<T, B> matmul(const Var<T, B>& a, const Var<T, B>& b) {
  return a.tape().node(
      detail::product_shape(a.shape(), b.shape()), {a, b},
      [&](const View<T, B>& out) { matmul_into(out, a.value(), b.value()); },
      [a, b](const auto& /*out*/, const auto& seed) {
        if (!a.is_constant()) detail::add_product(a.gradient(), seed, b.value().transposed());
        if (!b.is_constant()) detail::add_product(b.gradient(), a.value().transposed(), seed);
      });
}

/// Joins Vars whose shapes differ only along `axis`.
template <Real T, Backend B>
Var<T, B> concat(std::span<const Var<T, B>> parts, int axis) {
  detail::require(!parts.empty(), "concat: there are no parts");
  Tape<T, B>& tape = parts[0].tape();
  const Shape common = parts[0].shape().with(axis, 0);
  Index length = 0;
  bool constant = true;
  for (const Var<T, B>& part : parts) {
    detail::require(&part.tape() == &tape, "concat: the parts must come from one tape");
    detail::require(part.shape().rank() == common.rank() && part.shape().with(axis, 0) == common, "concat: the shapes ",
                    parts[0].shape(), " and ", part.shape(), " do not join along axis ", axis);
    length += part.shape()[axis];
    constant = constant && part.is_constant();
  }
  const View<T, B> out = tape.scratch(common.with(axis, length));
  const Var<T, B> whole = constant ? tape.constant(out) : tape.variable(out);
  Index first = 0;
  for (const Var<T, B>& part : parts) {
    const Index count = part.shape()[axis];
    out.slice(axis, first, count).assign(part.value());
    if (!part.is_constant()) {
      tape.on_backward([part, place = whole.slice(axis, first, count)] { part.gradient() += place.gradient(); });
    }
    first += count;
  }
  return whole;
}

template <Real T, Backend B>
Var<T, B> concat(std::initializer_list<Var<T, B>> parts, int axis) {
  return concat(std::span(parts.begin(), parts.size()), axis);
}

}  // namespace heap
