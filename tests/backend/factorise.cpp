#include <heap/tensor/matmul.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>
#include <support/catch.hpp>

#include <limits>

namespace heap::test {
namespace {

/// With eigenvalues between 1 and about 5.
template <class T>
Tensor<T> positive_definite(Index n, std::uint64_t seed) {
  const auto root = random_normal<T>({n, n}, seed);
  Tensor<T> matrix({n, n});
  matmul_into(matrix.view(), root, root.view().transposed(), T{1} / static_cast<T>(n));
  for (Index i = 0; i < n; ++i) matrix(i, i) += 1;
  return matrix;
}

TEMPLATE_TEST_CASE("Cholesky's factor reproduces the matrix and solves with it", "", float, double) {
  using T = TestType;
  constexpr T tolerance = 20 * std::numeric_limits<T>::epsilon();
  const Index n = GENERATE(32, 96, 224, 480);  // the last two are shared among threads
  const Index pitch = detail::pitch_for(n + 1);
  const Tensor<T> matrix = positive_definite<T>(n, 1);
  Tensor<T> storage({n, pitch});
  storage.view().assign(std::numeric_limits<T>::quiet_NaN());  // nothing but the upper triangle may matter
  for (Index i = 0; i < n; ++i) storage[i].slice(0, i, n - i).assign(matrix[i].slice(0, i, n - i));
  Cpu::cholesky(storage.data(), n, pitch);

  const auto right = random_normal<T>({n, 1}, 2);
  Tensor<T> x = right;
  Cpu::cholesky_solve(storage.data(), n, pitch, x.data());
  const Tensor<T> image = matmul(matrix, x);
  CHECK(norm(image - right) < tolerance * norm(right));

  const View<T> upper = storage.view().slice(1, 0, n);
  for (Index i = 0; i < n; ++i) upper[i].slice(0, 0, i).assign(0);
  const Tensor<T> product = matmul(upper.transposed(), upper);
  CHECK(norm(product - matrix) < tolerance * norm(matrix));
}

TEST_CASE("Cholesky of an indefinite matrix solves to NaN") {
  Tensor<double> matrix = positive_definite<double>(64, 1);
  matrix(40, 40) = -1;
  Cpu::cholesky(matrix.data(), 64, 64);
  auto x = random_normal<double>({64}, 2);
  Cpu::cholesky_solve(matrix.data(), 64, 64, x.data());
  CHECK_FALSE(all_finite(x));
}

TEMPLATE_TEST_CASE("small positive definite matrices are inverted in place", "", float, double) {
  using T = TestType;
  const Index n = GENERATE(1, 7, 41);
  Tensor<T> storage({3, n + 1, n});  // a spare row lies between the matrices
  const View<T> inverses = storage.view().slice(1, 0, n);
  for (Index member = 0; member < 3; ++member) {
    const Tensor<T> matrix = positive_definite<T>(n, member);
    inverses[member].assign(matrix);
  }
  const Tensor<T> matrices = inverses;
  Cpu::invert_positive(storage.data(), 3, n, (n + 1) * n);

  Tensor<T> miss = matmul(matrices, inverses);
  for (Index i = 0; i < n; ++i) miss.view().pick(1, i).pick(1, i) -= 1;
  CHECK(maximum(abs(miss)) < 20 * std::numeric_limits<T>::epsilon());
  CHECK(norm(storage.view().pick(1, n)) == 0);
}

}  // namespace
}  // namespace heap::test
