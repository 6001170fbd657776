#pragma once

#include <device/scenario.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

#include <array>
#include <cmath>

namespace heap::test {

template <Backend B>
void expressions(Notebook& book) {
  auto a = book.draw<float, B>({2, 3, 5, 37});
  const auto b = book.draw<float, B>({37, 5});
  const auto c = book.draw<float, B>({3, 1, 1});
  const auto turned = b.view().transposed();
  Tensor<float, B> y = select(a < c, tanh(a * turned) + exp(c), sqrt(abs(a)) * log(2 + sin(turned)) / cos(a));
  book.note("broadcast", y);
  a.view().slice(3, 1, 36).assign(a.view().slice(3, 0, 36));
  book.note("overlapping", a);
  book.note("normal", random_normal<float, B>({3, 100}, 5));
}

template <Real T, Backend B>
void reductions(Notebook& book) {
  for (const Shape& shape : {Shape{2, 3, 5, 37}, Shape{3, 4200}, Shape{700, 3}, Shape{40, 1}, Shape{2, 0, 3}}) {
    const auto a = book.draw<T, B>(shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      book.note(detail::concat("sum of ", shape, " along ", axis), sum(a, axis));
      book.note(detail::concat("maximum of ", shape, " along ", axis), maximum(a, axis));
    }
    book.note(detail::concat("all of ", shape), {sum(a), maximum(a)}, agreement<T>);
  }
  auto a = book.draw<T, B>({4, 3, 50, 9});
  Tensor<T, B> out(Shape{3, 1, 1});
  sum_into(out.view(), a);
  book.note("three axes", out);
  a[2][1][7][3].assign(NAN);
  book.note("NaN is passed on", {maximum(a), sum(a)}, 0);
}

template <Real T, Backend B>
void matrix_products(Notebook& book) {
  // A window in a larger array, stored by rows or by columns.
  const auto window = [](const Tensor<T, B>& whole, Index rows, Index columns, bool turned) {
    return (turned ? whole.view().transposed() : whole.view()).slice(-2, 1, rows).slice(-1, 2, columns);
  };
  for (int trial = 0; trial < 64; ++trial) {
    const auto bit = [&](int index) { return (trial >> index & 1) != 0; };
    const Index rows = bit(0) ? 1 : 7;
    const Index columns = bit(1) ? 1 : 5;
    const Index depth = bit(2) ? 1 : 9;
    const auto a = book.draw<T, B>(bit(5) ? Shape{12, 11} : Shape{3, 12, 11});
    const auto b = book.draw<T, B>({3, 13, 14});
    auto c = book.draw<T, B>({3, 8, 6});
    const View<T, B> out = c.view().slice(1, 1, rows).slice(2, 1, columns);
    if (bit(5)) out.assign(NAN);
    matmul_into(out, window(a, rows, depth, bit(3)), window(b, depth, columns, bit(4)), 0.5, bit(5) ? 0 : 2);
    book.note(detail::concat("layout ", trial), c);
  }
}

/// Well conditioned, [count, n, n].
template <Real T, Backend B>
Tensor<T, B> positive_matrices(Notebook& book, Index count, Index n) {
  const auto tall = book.draw<T, B>({count, n, 5});
  Tensor<T, B> matrices = matmul(tall, tall.view().transposed());
  View<T, B>(matrices.data(), Shape{count, n}, detail::Coord{{0, 0, n * n, n + 1}}) += 2;
  return matrices;
}

template <Real T, Backend B>
void factorisations(Notebook& book) {
  constexpr Index n = 64;
  constexpr Index pitch = 96;
  for (const bool definite : {true, false}) {
    auto matrix = positive_matrices<T, B>(book, 1, pitch);
    for (Index row = 1; row < n; ++row) matrix[0][row].slice(0, 0, row).assign(0);  // must not be read
    if (!definite) matrix[0][40][40].assign(-1);
    auto x = book.draw<T, B>({n});
    B::cholesky(matrix.data(), n, pitch);
    B::cholesky_solve(matrix.data(), n, pitch, x.data());
    if (definite) book.note("a row of the factor", matrix[0][20].slice(0, 20, pitch - 20));
    book.note(definite ? "solution" : "NaN if not definite", x);
  }
  const auto beyond_shared = static_cast<Index>(std::sqrt(book.card.shared_bytes / Index{sizeof(T)})) + 1;
  for (const Index size : {Index{1}, Index{6}, Index{41}, beyond_shared}) {
    const Index count = size == beyond_shared ? 1 : 3;
    auto matrices = positive_matrices<T, B>(book, count, size);
    B::invert_positive(matrices.data(), count, size, size * size);
    book.note(detail::concat("inverse of size ", size), matrices);
  }
}

/// Fills its scratch and reads it back, so that rows or threads that overlap show.
template <Real T>
struct ScratchProbe {
  const T* in;
  T* out;
  Index member_stride;
  Index rows;

  template <detail::LaneType V>
  HEAP_HD void operator()(Index member, Index point, detail::Rows<V> scratch) const {
    const V value = V::load(in + member * member_stride + point);
    for (Index row = 0; row < rows; ++row) scratch.set(row, value * row);
    V total = value;
    for (Index row = 0; row < rows; ++row) total += scratch[row];
    total.store(out + member * member_stride + point);
  }
};

template <Backend B>
void points(Notebook& book) {
  const Index beyond_shared = book.card.shared_bytes / 128 + 1;
  const Index beyond_grid = book.card.multiprocessors * 5;
  for (const auto& [batch, count, rows] :
       std::vector<std::array<Index, 3>>{{1, 32, 0},
                                         {2, 96, 7},
                                         {1, 64, 500},
                                         {2, 64, beyond_shared},
                                         {beyond_grid, 288, 3},
                                         {beyond_grid, 288, beyond_shared / 8 + 1}}) {
    const auto in = book.draw<float, B>({batch, count});
    auto out = Tensor<float, B>::uninitialized(in.shape());
    B::template for_each_point<float>(batch, count, rows, ScratchProbe<float>{in.data(), out.data(), count, rows});
    book.note(detail::concat(batch, " x ", count, " with ", rows, " rows"), out);
  }
}

template <Backend B>
void replay(Notebook& book) {
  auto state = book.draw<float, B>({2, 3000});
  Tensor<float, B> totals(Shape{2, 1});
  Tensor<float, B> mix(Shape{2, 2});
  Tensor<float, B> mixed(state.shape());
  typename B::Replay step;
  for (int round = 0; round < 8; ++round) {
    mix.view().upload(std::vector<float>{0.5F, 0.1F * static_cast<float>(round), -0.3F, 0.8F});
    step([&] {
      sum_into(totals.view(), state);
      matmul_into(mixed.view(), mix, state);
      state = mixed + totals * 1e-3;
    });
    if (round != 3) continue;
    // Enlarges the workspace, which the captured reduction points into.
    constexpr Index rows = 30'000;
    B::template for_each_point<float>(1, 32, rows, ScratchProbe<float>{state.data(), mixed.data(), 0, 1});
  }
  book.note("state", state);
}

}  // namespace heap::test
