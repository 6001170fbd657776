#include <heap/tensor/matmul.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <cmath>
#include <limits>

namespace heap::test {
namespace {

/// A batch of random matrices inside a larger tensor: by rows, by columns, or with neither stride 1.
template <class T>
struct RandomMatrices {
  Tensor<T> storage;
  View<T> view;

  RandomMatrices(Index batch, Index rows, Index columns, Index layout, detail::Random& random) {
    if (layout == 1) std::swap(rows, columns);
    const Index margin = random.below(3);
    storage = random_normal<T>({batch, rows, columns + margin, layout == 2 ? 2 : 1}, random.next_key());
    view = storage.view().pick(3, 0).slice(2, margin, columns);
    if (layout == 1) view = view.transposed();
  }

  double operator()(Index member, Index row, Index column) const {
    return view.data()[detail::Coord{{0, member, row, column}}.dot(view.memory().strides)];
  }
};

/// The shape is [batch, rows, columns, depth]. Every `skip`-th entry is checked.
template <class T>
void check_product(const detail::Coord& sizes, const detail::Coord& layouts, Index skip, detail::Random& random) {
  const auto [batch, rows, columns, depth] = sizes.at;
  const Index shared = random.below(3);
  const RandomMatrices<T> a(shared == 0 ? 1 : batch, rows, depth, layouts[0], random);
  const RandomMatrices<T> b(shared == 1 ? 1 : batch, depth, columns, layouts[1], random);
  const RandomMatrices<T> out(batch, rows, columns, layouts[2], random);
  const T beta = random.below(2) == 0 ? 0 : -0.5;
  const Tensor<T> before = out.view;
  if (beta == 0) out.view.assign(std::numeric_limits<T>::quiet_NaN());
  matmul_into(out.view, shared == 0 ? a.view[0] : a.view, b.view, 2, beta);

  double worst = 0;
  for (Index flat = 0; flat < before.size(); flat += skip) {
    const detail::Coord at = before.shape().extents().unflatten(flat);
    double expected = beta * before.data()[flat];
    for (Index k = 0; k < depth; ++k) expected += 2 * a(at[1], at[2], k) * b(at[1], k, at[3]);
    worst = max(worst, std::abs(out(at[1], at[2], at[3]) - expected));
  }
  CAPTURE(a.view.shape(), b.view.shape(), layouts[0], layouts[1], layouts[2], beta);
  REQUIRE(worst < 8 * static_cast<double>(depth + 1) * std::numeric_limits<T>::epsilon());
}

TEMPLATE_TEST_CASE("matmul matches plain loops over random shapes and strides", "", float, double) {
  detail::Random random{.key = 1};
  const auto extent = [&](Index limit) { return random.below(random.below(3) == 0 ? 3 : limit); };
  for (int trial = 0; trial < 400; ++trial) {
    const detail::Coord sizes{{1 + random.below(3), extent(24), extent(70), extent(150)}};
    check_product<TestType>(sizes, {{random.below(3), random.below(3), random.below(3)}}, 1, random);
  }
}

TEMPLATE_TEST_CASE("matmul matches plain loops at sizes that are packed", "", float, double) {
  detail::Random random{.key = 2};
  for (Index layout = 0; layout < 4; ++layout) {
    check_product<TestType>({{2, 130, 171, 190}}, {{layout / 2, layout % 2, 0}}, 7, random);
  }
}

TEST_CASE("matmul works in place on transposes, and through a copy on its own operand") {
  auto a = random_normal<double>({9, 9}, 1);
  Tensor<double> gram({9, 9});
  CHECK(allocations_in([&] { matmul_into(gram.view(), a.view().transposed(), a); }) == 0);
  matmul_into(a.view(), a.view().transposed(), a);
  CHECK(norm(a - gram) == 0);
}

TEST_CASE("matmul names shapes that do not fit") {
  Tensor<double> a({2, 3});
  const Tensor<double> two({2, 3, 3});
  const Tensor<double> three({3, 3, 3});
  CHECK_THROWS_WITH(matmul(a, a), "matmul: the shapes [2, 3] and [2, 3] do not multiply");
  CHECK_THROWS_WITH(matmul(a, a[0]), mentions("do not multiply"));
  CHECK_THROWS_WITH(matmul(two, three), mentions("do not broadcast"));
  CHECK_THROWS_WITH(matmul_into(a.view(), a, a.view().transposed()), mentions("out has the shape"));
}

}  // namespace
}  // namespace heap::test
