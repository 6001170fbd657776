#include "../../examples/heap/workload.hpp"

#include <heap/learn/training/train_options.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

#include <support/catch.hpp>

namespace heap::test {

TEST_CASE("only a large solve suits a card") {
  const auto suits = [](int dim, const SolveOptions& options, Index threads) {
    const Problem problem{Burgers{dim}, logistic(0), {.horizon = 0.2}};
    const bool is_large = program::solve_workload(problem, options).suits_card(threads);
    // A constraint adds many short launches.
    CHECK(program::solve_workload(problem.subject_to(at_least(0)), options).suits_card(threads) <= is_large);
    return is_large;
  };
  const SolveOptions plain{.accuracy = Accuracy::high, .ansatz = {.use_formula = false}};
  for (const Index threads : {1, 8, 64}) {
    CHECK(!suits(3, {}, threads));
    CHECK(!suits(10, {}, threads));
    CHECK(!suits(100, {.points = 64, .time_steps = 8}, threads));
    CHECK(suits(100, plain, threads));
    CHECK(suits(20, {.points = 8192, .ansatz = {.widths = {40, 40}}}, threads));
  }
  CHECK(suits(200, {}, 1));
  CHECK(!suits(200, {}, 8));
}

TEST_CASE("a model's solves suit a card once the batch is large") {
  const Model model{
      .equation = "burgers",
      .dim = 5,
      .constraints = {},
      .coefficients = {},
      .options = paper_preset(5).form,
      .training = {},
      .learned = {
          .ansatz = {5, false, detail::NetworkForm{{40, 40}, detail::ScaledMap{1, 0}}}, .base = {}, .weights = {}}};
  CHECK(!program::model_workload(model, 0).suits_card(8));
  CHECK(!program::model_workload(model, 1).suits_card(8));
  CHECK(program::model_workload(model, 64).suits_card(8));
  CHECK(!program::model_workload(model, 16, 1).suits_card(8));
}

TEST_CASE("only many close answers suit a card") {
  CHECK(!program::answers_workload(10, 1, {}).suits_card(1));
  CHECK(!program::answers_workload(100, 32, {}).suits_card(1));
  const program::Workload close = program::answers_workload(100, 256, {.tolerance = 1e-4});
  CHECK(close.suits_card(8));
  CHECK((close + program::answers_workload(10, 1, {})).suits_card(8));
  CHECK(!program::answers_workload(100, 257, {.tolerance = 1e-4}).suits_card(1));  // the field answers these
}

}  // namespace heap::test
