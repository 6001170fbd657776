#pragma once

#include <heap/ad/operations.hpp>

/// Forward jets: a function's value, its derivatives along given directions d_k, and the weighted Laplacian
/// Σ_k w_k d_kᵀ (∇²u) d_k, in one pass and without a Hessian. For a network with one hidden layer:
///
///     const auto x = heap::seed_jet(points, directions, weights);  // Vars [dim, N], [K, dim] and [K]
///     const auto u = matmul(w1, tanh(matmul(w0, x) + b0));         // Vars [1, width], [width, dim] and [width, 1]
///     tape.backward(mean(square(u.laplacian - u.value)));          // each part of a jet is an ordinary Var
///
/// With the identity for directions and weights of 1, `tangents` is the gradient and `laplacian` is Δu. With the
/// columns of σ and weights of ½, it is a diffusion's ½ tr(σσᵀ∇²u). A weight of 0 gives a first derivative alone.
///
/// `log`, `sqrt` and division are singular at 0, where they give infinity or NaN.
namespace heap {

/// Features run along the rows and points along the last axis. A Var or a number in an operation with a jet may be a
/// parameter of the tape, but does not vary with the point's coordinates.
template <Real T, Backend B = Cpu>
struct Jet {
  Var<T, B> value;      // [features, points]
  Var<T, B> tangents;   // [directions, features, points]
  Var<T, B> laplacian;  // [features, points]
  Var<T, B> weights;    // [directions, 1, points or 1], shared by all jets of one seed

  /// Features [first, first + count).
  Jet rows(Index first, Index count) const {
    return {value.slice(0, first, count), tangents.slice(1, first, count), laplacian.slice(0, first, count), weights};
  }
};

/// The jet of the coordinates themselves, at `points` [dim, N]. `directions` is [K, dim] and `weights` is [K]; either
/// may have a last axis of N more, to differ from point to point.
template <Real T, Backend B>
Jet<T, B> seed_jet(const Var<T, B>& points, const Var<T, B>& directions, const Var<T, B>& weights) {
  detail::require(points.shape().rank() == 2, "seed_jet: points must be [dim, N], got ", points.shape());
  const Index dim = points.shape()[0];
  const Index n = points.shape()[1];
  const Index count = directions.shape().rank() > 0 ? directions.shape()[0] : 0;
  detail::require(directions.shape() == Shape{count, dim} || directions.shape() == Shape{count, dim, n},
                  "seed_jet: directions of the shape ", directions.shape(), " do not fit points of ", points.shape());
  detail::require(weights.shape() == Shape{count} || weights.shape() == Shape{count, n},
                  "seed_jet: weights of the shape ", weights.shape(), " do not fit directions of ", directions.shape());
  const View<T, B> zeros = points.tape().scratch(points.shape());
  zeros.assign(0);
  const Var<T, B> zero = points.tape().constant(zeros);
  return {points, zero + directions.reshaped({count, dim, directions.shape().rank() == 3 ? n : 1}), zero,
          weights.reshaped({count, 1, weights.shape().rank() == 2 ? n : 1})};
}

namespace detail {

/// What does not vary with the coordinates.
template <class C, class T, class B>
concept JetFactor = Arithmetic<C> || std::same_as<C, Var<T, B>>;

/// Σ_k w_k a_k b_k.
template <Real T, Backend B>
Var<T, B> weighted_dot(const Jet<T, B>& a, const Jet<T, B>& b) {
  return sum(a.weights * a.tangents * b.tangents, 0)[0];
}

/// The chain rule for f(a), given f, f′ and f″ at a's value.
template <Real T, Backend B>
Jet<T, B> chain(const Jet<T, B>& a, const Var<T, B>& f, const Var<T, B>& slope, const Var<T, B>& curvature) {
  return {f, slope * a.tangents, slope * a.laplacian + curvature * weighted_dot(a, a), a.weights};
}

template <Real T, Backend B>
const Var<T, B>& shared_weights(const Jet<T, B>& a, const Jet<T, B>& b) {
  require(a.weights.value().data() == b.weights.value().data() && a.weights.shape() == b.weights.shape(),
          "the jets of one operation must come from one seed_jet");
  return a.weights;
}

}  // namespace detail

template <Real T, Backend B>
Jet<T, B> operator+(const Jet<T, B>& a, const Jet<T, B>& b) {
  const Var<T, B>& weights = detail::shared_weights(a, b);
  return {a.value + b.value, a.tangents + b.tangents, a.laplacian + b.laplacian, weights};
}

template <Real T, Backend B>
Jet<T, B> operator*(const Jet<T, B>& a, const Jet<T, B>& b) {
  const Var<T, B>& weights = detail::shared_weights(a, b);
  return {a.value * b.value, a.tangents * b.value + a.value * b.tangents,
          a.laplacian * b.value + a.value * b.laplacian + 2 * detail::weighted_dot(a, b), weights};
}

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator+(const Jet<T, B>& a, const C& shift) {
  const Var<T, B> value = a.value + shift;
  detail::require(value.shape() == a.value.shape(), "a shift must not widen a jet of the shape ", a.value.shape(),
                  " to ", value.shape());
  return {value, a.tangents, a.laplacian, a.weights};
}

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator*(const Jet<T, B>& a, const C& factor) {
  const Var<T, B> value = a.value * factor;
  detail::require(value.shape().rank() == 2, "a jet's factor has at most two axes, but the product is ", value.shape());
  return {value, a.tangents * factor, a.laplacian * factor, a.weights};
}

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator+(const C& shift, const Jet<T, B>& a) {
  return a + shift;
}

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator*(const C& factor, const Jet<T, B>& a) {
  return a * factor;
}

template <Real T, Backend B>
Jet<T, B> operator-(const Jet<T, B>& a) {
  return a * -1;
}

template <Real T, Backend B, class C>
requires detail::JetFactor<C, T, B> || std::same_as<C, Jet<T, B>>
auto operator-(const Jet<T, B>& a, const C& b) { return a + b * T{-1}; }

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator-(const C& a, const Jet<T, B>& b) {
  return -b + a;
}

template <Real T, Backend B, detail::JetFactor<T, B> C>
Jet<T, B> operator/(const C& a, const Jet<T, B>& b) {
  const Var<T, B> inverse = 1 / b.value;
  const Var<T, B> squared = square(inverse);
  return a * detail::chain(b, inverse, -squared, 2 * squared * inverse);
}

template <Real T, Backend B, class C>
requires detail::JetFactor<C, T, B> || std::same_as<C, Jet<T, B>>
auto operator/(const Jet<T, B>& a, const C& b) { return a * (T{1} / b); }

template <Real T, Backend B>
Jet<T, B> square(const Jet<T, B>& a) {
  return a * a;
}

template <Real T, Backend B>
Jet<T, B> tanh(const Jet<T, B>& a) {
  const Var<T, B> f = tanh(a.value);
  const Var<T, B> slope = 1 - square(f);
  return detail::chain(a, f, slope, -2 * f * slope);
}

template <Real T, Backend B>
Jet<T, B> sin(const Jet<T, B>& a) {
  const Var<T, B> f = sin(a.value);
  return detail::chain(a, f, cos(a.value), -f);
}

template <Real T, Backend B>
Jet<T, B> cos(const Jet<T, B>& a) {
  const Var<T, B> f = cos(a.value);
  return detail::chain(a, f, -sin(a.value), -f);
}

template <Real T, Backend B>
Jet<T, B> exp(const Jet<T, B>& a) {
  const Var<T, B> f = exp(a.value);
  return detail::chain(a, f, f, f);
}

template <Real T, Backend B>
Jet<T, B> log(const Jet<T, B>& a) {
  const Var<T, B> slope = 1 / a.value;
  return detail::chain(a, log(a.value), slope, -square(slope));
}

template <Real T, Backend B>
Jet<T, B> sqrt(const Jet<T, B>& a) {
  const Var<T, B> f = sqrt(a.value);
  return detail::chain(a, f, 0.5 / f, -0.25 / (f * a.value));
}

/// A linear layer, with `matrix` [outputs, features].
template <Real T, Backend B>
Jet<T, B> matmul(const Var<T, B>& matrix, const Jet<T, B>& a) {
  detail::require(matrix.shape().rank() == 2, "matmul: a jet takes a single matrix, got the shape ", matrix.shape());
  return {matmul(matrix, a.value), matmul(matrix, a.tangents), matmul(matrix, a.laplacian), a.weights};
}

/// Over the features, leaving one row.
template <Real T, Backend B>
Jet<T, B> sum(const Jet<T, B>& a) {
  return {sum(a.value, 0), sum(a.tangents, 1), sum(a.laplacian, 0), a.weights};
}

/// The features of `a`, then those of `b`.
template <Real T, Backend B>
Jet<T, B> concat(const Jet<T, B>& a, const Jet<T, B>& b) {
  const Var<T, B>& weights = detail::shared_weights(a, b);
  return {concat({a.value, b.value}, 0), concat({a.tangents, b.tangents}, 1), concat({a.laplacian, b.laplacian}, 0),
          weights};
}

}  // namespace heap
