#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace passes_test {

using heap::test::error_in_region;
using heap::test::mentions;

/// Counts the passes, each of which starts its progress again.
struct Counted {
  int passes = 0;
  heap::Solution solution;

  Counted(const heap::Problem& problem, heap::SolveOptions options)
      : solution(solve(problem, counting(std::move(options)))) {}

 private:
  heap::SolveOptions counting(heap::SolveOptions options) {
    options.progress = [this](double share) { passes += share == 0 ? 1 : 0; };
    return options;
  }
};

/// Two decaying waves. Their own numbers follow them exactly, so only the steps limit the error.
const heap::Problem& waves() {
  static const heap::Problem problem{heap::FormulaEquation{.dim = 1, .sigma = 0.5, .rhs = "diffusion - 3 * u"},
                                     "sin(2 * x[0]) + 0.5 * cos(x[0])",
                                     {1}};
  return problem;
}

const char* const decayed = "exp(-3.5) * sin(2 * x[0]) + 0.5 * exp(-3.125) * cos(x[0])";

TEST_CASE("a tolerance is met, by further passes if need be", "[long]") {
  const Counted loose(waves(), {.accuracy = heap::Accuracy::draft});
  const Counted tight(waves(), {.accuracy = heap::Accuracy::draft, .tolerance = 1e-8, .seconds = 1e3});
  CHECK(loose.passes == 1);
  CHECK(tight.passes > 1);
  CHECK(error_in_region(waves(), tight.solution, decayed) < 2e-8);
  CHECK(tight.solution.report().error_estimate <= 1e-8);
  CHECK(tight.solution.report().warnings.empty());
}

TEST_CASE("each accuracy is better than the one before", "[long]") {
  double before = 1e-2;
  for (const auto accuracy : {heap::Accuracy::draft, heap::Accuracy::standard, heap::Accuracy::high}) {
    const double error = error_in_region(waves(), solve(waves(), {.accuracy = accuracy}), decayed);
    CHECK(error < before / 2);
    before = error;
  }
}

TEST_CASE("a spent budget leaves the first pass, and says that the tolerance was missed") {
  const Counted hurried(waves(), {.accuracy = heap::Accuracy::draft, .tolerance = 1e-10, .seconds = 1e-6});
  CHECK(hurried.passes == 1);
  REQUIRE(hurried.solution.report().warnings.size() == 1);
  CHECK_THAT(hurried.solution.report().warnings[0], mentions("above the tolerance of 1e-10"));
}

TEST_CASE("capacity is added when the formula stops being enough") {
  // The source sets in late, so the first rate of change does not show it.
  const heap::FormulaEquation late{.dim = 1, .sigma = 1, .rhs = "diffusion + t * (2 + t / 2) * sin(x[0])"};
  const heap::Problem problem{late, "x[0]**2", {1}};
  const Counted counted(problem, {.accuracy = heap::Accuracy::draft, .seconds = 1e3});
  CHECK(counted.passes == 2);
  CHECK(error_in_region(problem, counted.solution, "x[0]**2 + 1 + sin(x[0])") < 2e-3);
}

}  // namespace passes_test
