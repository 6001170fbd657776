#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace heap::test {
namespace {

template <class A, class B>
concept Addable = requires(A&& a, B&& b) {
  std::forward<A>(a) + std::forward<B>(b);
};

static_assert(Addable<Tensor<float>&, View<float>> && Addable<int, const Tensor<float>&>);
static_assert(!Addable<Tensor<float>, int> && !Addable<Tensor<float>&, const Tensor<float>>, "these would dangle");
static_assert(!Addable<Tensor<float>&, Tensor<double>&>);

TEMPLATE_TEST_CASE("an expression matches a plain loop, over broadcast and strided operands", "", float, double) {
  using T = TestType;
  const Index n = GENERATE(1, 7, 37, 4099);
  const auto a = random_normal<T>({2, 3, n}, 1);
  const auto b = random_uniform<T>({n, 3}, 2);
  const auto c = random_normal<T>({2, 1, 1}, 3);
  const auto formula = [](const auto& x, const auto& y, const auto& z) {
    return select(x > y, tanh(x * z) - sqrt(y), clamp(exp(-x), y, 2)) + sin(x) * cos(z) / (1 + square(x)) +
           min(log(y + 1), abs(z));
  };
  Tensor<T> out({n, 3, 2});
  const auto evaluate = [&] { out.view().transposed(0, 2).assign(formula(a, b.view().transposed(), c)); };
  CHECK(allocations_in(evaluate) == 0);

  double worst = 0;
  for (Index flat = 0; flat < a.size(); ++flat) {
    const detail::Coord at = a.shape().extents().unflatten(flat);
    const double expected = formula(double{a.data()[flat]}, double{b(at[3], at[2])}, double{c(at[1], 0, 0)});
    worst = max(worst, std::abs(out(at[3], at[2], at[1]) - expected));
  }
  CHECK(worst < 10 * std::numeric_limits<T>::epsilon());
}

TEST_CASE("an assignment is safe when its source overlaps its target") {
  const auto original = random_normal<double>({20, 20}, 1);
  Tensor<double> a = original;
  const View<double> view = a;
  const View<const double> before = original;

  SECTION("in step, with no copy") {
    CHECK(allocations_in([&] { a = a * a + a; }) == 0);
    CHECK(norm(a - (before * before + before)) == 0);
  }
  SECTION("transposed") {
    a += view.transposed();
    CHECK(norm(a - (before + before.transposed())) == 0);
  }
  SECTION("shifted") {
    view.slice(1, 1, 19).assign(view.slice(1, 0, 19));
    CHECK(norm(view.slice(1, 1, 19) - before.slice(1, 0, 19)) == 0);
  }
  SECTION("broadcast from its own first row") {
    a -= view[0];
    CHECK(norm(a - (before - before[0])) == 0);
  }
  SECTION("reduced into its own last column") {
    sum_into(view.slice(1, 19, 1), view + view.transposed());
    const Tensor<double> expected = sum(before + before.transposed(), 1);
    CHECK(norm(view.slice(1, 19, 1) - expected) == 0);
  }
}

TEST_CASE("random tensors depend on the seed alone") {
  const auto single = random_normal<float>({3, 41}, 1);
  const auto twice = random_normal<double>({3, 41}, 1);
  const auto other = random_normal<double>({3, 41}, 2);
  for (Index i = 0; i < single.size(); ++i) REQUIRE(std::abs(single.data()[i] - twice.data()[i]) < 1e-5);
  CHECK(norm(twice - other) > 10);
  CHECK(norm(twice[0] - twice[1]) > 5);
}

}  // namespace
}  // namespace heap::test
