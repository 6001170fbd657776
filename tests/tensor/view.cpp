#include <heap/tensor/tensor.hpp>
#include <support/catch.hpp>

#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

namespace heap::test {
namespace {

Tensor<double> counting(const Shape& shape) {
  Tensor<double> tensor(shape);
  std::iota(tensor.data(), tensor.data() + tensor.size(), 0);
  return tensor;
}

TEST_CASE("shapes broadcast as NumPy's do") {
  CHECK(broadcast({3, 1}, {2, 1, 4}) == Shape{2, 3, 4});
  CHECK(broadcast({}, {5}) == Shape{5});
  CHECK(broadcast({0, 1}, {1, 3}) == Shape{0, 3});
  CHECK_FALSE(Shape{1, 3} == Shape{3});
  CHECK_THROWS_WITH(broadcast({2, 3}, {2}), "shapes [2, 3] and [2] do not broadcast");
  CHECK_THROWS_WITH((Shape{2, -1}), mentions("negative"));
  CHECK_THROWS_WITH((Shape{1, 1, 1, 1, 1}), mentions("at most 4 axes"));
  CHECK_THROWS_WITH((Shape{Index{1} << 40, Index{1} << 40}), mentions("too many"));
}

TEST_CASE("views address the right elements") {
  using Values = std::vector<double>;
  Tensor<double> tensor = counting({2, 3, 4});
  const View<double> view = tensor;
  CHECK(view(1, 2, 3) == 23);
  CHECK(view[1][0].to_vector() == Values{12, 13, 14, 15});
  CHECK(view.pick(-1, 1).to_vector() == Values{1, 5, 9, 13, 17, 21});
  CHECK(view.pick(1, 2).slice(1, 1, 2).to_vector() == Values{9, 10, 21, 22});
  CHECK(view.transposed(0, 2)[3].to_vector() == Values{3, 15, 7, 19, 11, 23});
  CHECK(view.transposed().split(1, 2, 2)(1, 1, 0, 2) == view(1, 2, 2));
  CHECK(view.reshaped({6, 4})(4, 1) == 17);
  CHECK(view.slice(0, 1, 1).is_contiguous());
  CHECK_FALSE(view.slice(2, 0, 3).is_contiguous());
  CHECK(view.slice(1, 3, 0).to_vector().empty());

  view.pick(2, 0)[1].assign(-1);
  CHECK(tensor[1][2].to_vector() == Values{-1, 21, 22, 23});
}

TEST_CASE("views name what is out of range") {
  Tensor<double> tensor({2, 3});
  const View<double> view = tensor;
  CHECK_THROWS_WITH(view(2, 0), mentions("index 2"));
  CHECK_THROWS_WITH(view(1), mentions("1 indices"));
  CHECK_THROWS_WITH(view.slice(1, 2, 2), mentions("slice"));
  CHECK_THROWS_WITH(view.pick(2, 0), mentions("axis 2"));
  CHECK_THROWS_WITH(view.split(1, 2, 2), mentions("split"));
  CHECK_THROWS_WITH(view.reshaped({5}), mentions("cannot become"));
  CHECK_THROWS_WITH(view.transposed().reshaped({6}), mentions("not contiguous"));
  CHECK_THROWS_WITH(view.item(), mentions("item"));
  CHECK_THROWS_WITH(view[0].assign(view), mentions("does not broadcast"));
  CHECK_THROWS_WITH(Tensor<double>({3}, {1, 2}), mentions("2 values"));
}

TEST_CASE("a tensor's copy is deep, and its move is not") {
  Tensor<double> first = counting({3});
  Tensor<double> copy = first;
  first(0) = 7;
  CHECK(copy(0) == 0);
  const double* memory = first.data();
  copy = std::move(first);
  CHECK(copy.data() == memory);
  copy = copy.view().slice(0, 1, 2);
  CHECK(copy.to_vector() == std::vector<double>{1, 2});
}

static_assert(!std::is_convertible_v<Tensor<double>, View<const double>>);
static_assert(!std::is_convertible_v<const Tensor<double>&, View<double>>);
static_assert(!std::is_convertible_v<View<const double>, View<double>>);

}  // namespace
}  // namespace heap::test
