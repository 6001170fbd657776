#include <heap/ad/operations.hpp>
#include <heap/tensor/random.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>

#include <memory>
#include <vector>

namespace heap::test {
namespace {

TEST_CASE("parameters are windows on outside memory, and their gradients accumulate") {
  const Tensor<double> flat({4}, {1, 2, 3, 4});
  Tensor<double> gradient({4}, {10, 10, 10, 10});
  Tape<double> tape;
  const Var<double> w = tape.parameter(flat.view().slice(0, 1, 2), gradient.view().slice(0, 1, 2));
  CHECK(w.value().data() == flat.data() + 1);

  const Var<double> squares = square(w);
  const Var<double> loss = sum(squares * w.detached());
  tape.backward(loss);
  CHECK(gradient.to_vector() == std::vector<double>{10, 18, 28, 10});
  tape.backward(loss);
  CHECK(gradient.to_vector() == std::vector<double>{10, 26, 46, 10});
  CHECK(squares.gradient().to_vector() == std::vector<double>{2, 3});
}

TEST_CASE("a repeated training step allocates nothing, and descends") {
  const auto x = random_normal<double>({2, 700, 30}, 1);
  const auto truth = random_normal<double>({30, 20}, 2);
  const Tensor<double> y = matmul(x, truth);
  Tensor<double> weights({20, 30});
  Tensor<double> gradient({20, 30});
  Tape<double> tape;
  const auto step = [&] {
    tape.clear();
    const Var<double> w = tape.parameter(weights, gradient);
    tape.backward(mean(square(matmul(tape.constant(x), w.transposed()) - tape.constant(y))));
    weights -= 9 * gradient;
    gradient.view().assign(0);
  };
  step();
  CHECK(allocations_in([&] {
          for (int i = 0; i < 9; ++i) step();
        }) == 0);
  CHECK(norm(weights.view().transposed() - truth) < 1e-3 * norm(truth));
}

TEST_CASE("a tape destroys what its adjoints captured") {
  const auto token = std::make_shared<int>();
  {
    Tape<double> tape;
    tape.on_backward([token] {});
    CHECK(token.use_count() == 2);
    tape.clear();
    CHECK(token.use_count() == 1);
    tape.on_backward([token] {});
  }
  CHECK(token.use_count() == 1);
}

TEST_CASE("misuse of a tape is named") {
  Tensor<double> data({2});
  Tensor<double> wider({3});
  Tape<double> tape;
  Tape<double> other;
  const Var<double> a = tape.variable(data);
  CHECK_THROWS_WITH(a + other.variable(data), mentions("one tape"));
  CHECK_THROWS_WITH(other.backward(sum(a)), mentions("another tape"));
  CHECK_THROWS_WITH(tape.backward(a), mentions("one number"));
  CHECK_THROWS_WITH(tape.backward(a, wider), mentions("seed"));
  CHECK_THROWS_WITH(tape.parameter(data, wider), mentions("gradient [3]"));
  CHECK_THROWS_WITH(tape.constant(data).gradient(), mentions("constant"));
  CHECK_THROWS_WITH(exp(Var<double>()), mentions("empty"));
  tape.clear();
  CHECK_THROWS_WITH(exp(a), mentions("cleared"));
}

}  // namespace
}  // namespace heap::test
