// Compiled twice, once with WIDE and for wider registers.
#include <heap/tensor/matmul.hpp>
#include <heap/tensor/random.hpp>
#include <heap/tensor/reduce.hpp>

#include <cmath>

using Matrix = heap::Tensor<double>;

namespace {

/// Uses packets both through the library and by itself, as the solvers' kernels do.
bool multiplies(const Matrix& a) {
  using V = heap::detail::Packet<double>;
  const Matrix product = matmul(a, a);
  const heap::Index n = a.shape()[0];
  double worst = 0;
  for (heap::Index j = 0; j < n; j += V::size) {
    Matrix strip({n, V::size});
    heap::detail::dense_into<V>({strip.data(), V::size}, {a.data(), 1, n}, n, n, {a.data() + j, n});
    worst = heap::max(worst, norm(strip - product.view().slice(1, j, V::size)));
  }
  // Nothing in this kernel's type names a width.
  Matrix factor = matmul(a, a.view().transposed());
  const double corner = factor(n - 1, n - 1);
  heap::detail::CpuCholesky<double> cholesky{factor.data(), n, n};
  for (heap::Index column = 0; column < n; column += V::size) {
    for (heap::Index top = 0; top < column + V::size; top += cholesky.tile) cholesky.finish_tile(top, column);
    cholesky.mirror(column);
  }
  return worst < 1e-10 && std::abs(sum(square(factor.view().pick(1, n - 1))) - corner) < 1e-8;
}

}  // namespace

bool wide_multiplies(const Matrix& a);
heap::Index wide_threads();

#if defined(WIDE)
bool wide_multiplies(const Matrix& a) { return multiplies(a); }
heap::Index wide_threads() { return heap::detail::available_threads(); }
#else
int main() {
  const Matrix a = heap::random_normal<double>({64, 64}, 1);
  if (!multiplies(a) || !wide_multiplies(a)) return 1;
  const heap::detail::WorkAlone alone(true);  // the units share what a program has only once
  return wide_threads() == 1 ? 0 : 1;
}
#endif
