#include <heap/qp/products.hpp>
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/reduce.hpp>

#include <support/catch.hpp>
#include <support/random_factors.hpp>

using namespace heap;

TEST_CASE("the factored products match the dense ones across the borders of their tiles") {
  detail::Random random{static_cast<std::uint64_t>(GENERATE(range(0, 12)))};
  const auto up_to = [&](Index most) { return static_cast<int>(1 + random.below(most)); };
  const int tall = 110 + up_to(30);
  const int wide = up_to(23);
  const int narrow = up_to(7);
  const Index batch = up_to(3);
  const Index columns = up_to(11);
  detail::Factored<double, Cpu> jacobian({{0, tall, tall, narrow, 0}, {0, narrow, 5, wide, tall * narrow}}, batch,
                                         up_to(700));
  jacobian.factors().assign(random_normal<double>(jacobian.factors().shape(), random.next_key()));
  const Tensor<double> dense = test::multiplied_out(jacobian);

  const Tensor<double> x = random_normal<double>({batch, columns, jacobian.parameters()}, random.next_key());
  Tensor<double> image(Shape{batch, columns, jacobian.points()});
  detail::multiply(jacobian, x, image.view());
  const Tensor<double> expected_image = matmul(x, dense.view().transposed());
  CHECK(norm(image - expected_image) < 1e-13 * norm(expected_image));

  Tensor<double> pulled(x.shape());
  detail::multiply_transposed(jacobian, image, pulled.view());
  const Tensor<double> expected_pull = matmul(image, dense);
  CHECK(norm(pulled - expected_pull) < 1e-13 * norm(expected_pull));
}
