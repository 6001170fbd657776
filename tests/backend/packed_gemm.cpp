#include <heap/backend/cpu/packed_gemm.hpp>
#include <support/catch.hpp>

#include <limits>
#include <vector>

namespace heap::test {
namespace {

/// Small whole numbers, whose sums of products are exact.
template <Real T>
std::vector<T> whole_numbers(Index count, Index step) {
  std::vector<T> numbers(count);
  for (Index i = 0; i < count; ++i) numbers[i] = static_cast<T>(i * step % 13 - 6);
  return numbers;
}

TEMPLATE_TEST_CASE("a packed product is exact across its blocks and edges, and writes nothing else", "", float,
                   double) {
  using T = TestType;
  using Packed = detail::PackedGemm<T>;
  const bool is_tall = GENERATE(false, true);
  const bool transposed = GENERATE(false, true);
  const T beta = GENERATE(0, -2);
  const Index rows = is_tall ? 5 * Packed::tile + 1 : Packed::tile + 1;
  const Index columns = is_tall ? 5 : Packed::block_columns + 37;
  const Index depth = Packed::block_depth + 3;
  const Index pitch = columns + 1;
  const std::vector<T> a = whole_numbers<T>(3 * rows * depth, 5);
  const std::vector<T> b = whole_numbers<T>(depth * columns, 7);
  std::vector<T> c(3 * rows * pitch, 1);
  const detail::Gemm<T> g{3,
                          rows,
                          columns,
                          depth,
                          {a.data(), rows * depth, transposed ? 1 : depth, transposed ? rows : 1},
                          {b.data(), 0, transposed ? 1 : columns, transposed ? depth : 1},
                          {c.data(), rows * pitch, pitch, 1},
                          3,
                          beta};
  std::vector<T> expected = c;
  for (Index line = 0; line < 3 * rows; ++line) {
    const T* row = a.data() + line / rows * g.a.batch_stride + line % rows * g.a.row_stride;
    for (Index j = 0; j < columns; ++j) {
      T sum = 0;
      for (Index k = 0; k < depth; ++k)
        sum += row[k * g.a.column_stride] * b[k * g.b.row_stride + j * g.b.column_stride];
      expected[line * pitch + j] = 3 * sum + beta;
      if (beta == 0) c[line * pitch + j] = std::numeric_limits<T>::quiet_NaN();
    }
  }
  Packed{g}.run();
  CHECK((c == expected));
}

}  // namespace
}  // namespace heap::test
