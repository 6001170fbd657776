#include <support/catch.hpp>
#include <support/front_family.hpp>
#include <support/quick_solve.hpp>

namespace trained_constraint_test {

using heap::Point;
using heap::test::error_in_region;
using heap::test::front;

heap::Model trained(heap::Problem (*member)(double), const heap::OwnAnsatz& own = {}) {
  heap::TrainOptions options = heap::test::brief_training(20);
  options.form.iterations = 6;
  options.form.time_steps = 4;
  options.ansatz.own = own;
  return train(heap::Family({{"shift", 0.1, 0.3}}, [=](heap::Parameters p) { return member(p[0]); }), options);
}

TEST_CASE("a trained operator follows moving values on the faces of a box") {
  const auto boxed = [](double shift) {
    return front(shift).subject_to(heap::dirichlet([=](Point x, double t) { return heap::logistic(shift - t)(x); }));
  };
  const heap::Solution solution = solve(boxed(0.25), trained(boxed));
  CHECK(error_in_region(boxed(0.25), solution, heap::logistic(0.05)) < 0.01);
  CHECK(solution.report().violations[0].rms < 0.005);
}

TEST_CASE("a trained operator takes an own ansatz, and keeps an integral") {
  const auto forward = [](const auto& theta, const auto& x) {
    return theta[0] / (1 + exp(-theta[1] - theta[2] * (x[0] + x[1] + x[2])));
  };
  const heap::OwnAnsatz own(forward, {0.9, 0, 0.4});
  const auto free = [](double shift) { return front(shift); };
  CHECK(error_in_region(front(0.25), solve(front(0.25), trained(free, own)), heap::logistic(0.05)) < 0.005);

  const auto held = [](double shift) {
    return front(shift).subject_to(heap::conserved(heap::integral()).on(0, {-1, 1}).on(1, {-1, 1}).on(2, {-1, 1}));
  };
  const heap::Solution solution = solve(held(0.25), trained(held, own));
  const auto mass = [&](double t) {  // by the midpoint rule
    double total = 0;
    for (int cell = 0; cell < 512; ++cell) {
      const auto middle = [](int k) { return (k % 8 - 3.5) / 4; };
      total += solution.value(std::vector{middle(cell), middle(cell / 8), middle(cell / 64)}, t) / 64;
    }
    return total;
  };
  CHECK(std::abs(mass(0.2) / mass(0) - 1) < 1e-3);  // left alone, it falls by 9%
}

}  // namespace trained_constraint_test
