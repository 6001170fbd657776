#include <heap/qp/jacobian/products.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

#include <support/catch.hpp>
#include <support/random_factors.hpp>

using namespace heap;

TEMPLATE_TEST_CASE("the factored products match the dense ones across the borders of their tiles", "", float, double) {
  using T = TestType;
  constexpr double tolerance = std::same_as<T, float> ? 1e-5 : 1e-13;
  detail::Random random{static_cast<std::uint64_t>(GENERATE(range(0, 12)))};
  const auto up_to = [&](Index most) { return static_cast<int>(1 + random.below(most)); };
  const int tall = 110 + up_to(30);
  const int wide = up_to(2) == 1 ? up_to(23) : 40 * up_to(2) - up_to(5) + 1;  // the last are crossed
  const int narrow = up_to(7);
  const Index batch = up_to(3);
  const Index columns = up_to(11);
  detail::Factored<T, Cpu> jacobian(
      {{0, tall, tall, narrow, 0}, {0, narrow, 5, wide, tall * narrow}, {3, wide, 0, 1, (tall + wide) * narrow}}, batch,
      up_to(700));
  jacobian.factors().assign(random_normal<T>(jacobian.factors().shape(), random.next_key()));
  const Tensor<T> dense = test::multiplied_out(jacobian);

  const Tensor<T> x = random_normal<T>({batch, columns, jacobian.parameters()}, random.next_key());
  Tensor<T> image(Shape{batch, columns, jacobian.points()});
  detail::multiply(jacobian, x, image.view());
  const Tensor<T> expected_image = matmul(x, dense.view().transposed());
  CHECK(norm(image - expected_image) < tolerance * norm(expected_image));

  Tensor<T> pulled(x.shape());
  detail::multiply_transposed(jacobian, image, pulled.view());
  const Tensor<T> expected_pull = matmul(image, dense);
  CHECK(norm(pulled - expected_pull) < tolerance * norm(expected_pull));
}
