#include <heap/io/model_file.hpp>
#include <heap/io/solution_file.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace {

/// The files there were written by released versions. They are never regenerated.
std::filesystem::path stored(const char* name) {
  return std::filesystem::path(__FILE__).parent_path() / "stored" / name;
}

}  // namespace

TEST_CASE("a model of format version 1 opens, and still solves its family") {
  const heap::Model model = heap::load_model(stored("model_v1.safetensors"));
  CHECK(model.training.steps == 2000);
  const auto problem = heap::Problem{heap::Burgers{3}, heap::logistic(0.25), {0.2}}.subject_to(heap::rate_at_most(1));
  CHECK(heap::test::error_in_region(problem, solve(problem, model), heap::logistic(0.05)) < 1e-3);
}

TEST_CASE("a checkpoint of format version 2 opens, resumes and solves") {
  const heap::Model checkpoint = heap::load_model(stored("checkpoint_v2.safetensors"));
  REQUIRE(checkpoint.is_checkpoint());
  CHECK(checkpoint.training.steps == 63);
  const heap::Family family({{"initial.k", 0.8, 1.3}}, [](heap::Parameters p) {
    return heap::Problem{heap::Burgers{2}, heap::logistic(0.2 * p[0]), {0.2}};
  });
  const heap::Model model = train(family, {.steps = 70, .form = {.time_steps = 2}, .batch = 2, .resume = &checkpoint});
  CHECK((model.training.steps == 70 && !model.is_checkpoint()));
  const heap::Problem problem{heap::Burgers{2}, heap::logistic(0.25), {0.2}};
  for (const heap::Model* either : {&checkpoint, &model}) {
    CHECK(heap::test::error_in_region(problem, solve(problem, *either), heap::logistic(0.05)) < 5e-3);
  }
}

TEST_CASE("a solution of format version 1 opens, and gives what its writer gave") {
  // The right to exchange two assets, for which Margrabe's formula gives 9.986.
  const heap::Solution solution = heap::load_solution(stored("solution_v1.safetensors"));
  const std::vector<double> spots{100, 95};
  CHECK(std::abs(solution.value(spots) - 9.975038035847515) < 1e-9);
  CHECK(std::abs(solution.value(spots, 0.2) - 7.606976558443011) < 1e-9);
  CHECK(std::abs(solution.gradient(spots)[1] + 0.5409749354348073) < 1e-9);
  CHECK(std::abs(solution.rate(spots) - 6.390021561664127) < 1e-5);
  CHECK(solution.report().steps == 23);
  CHECK((!solution.warning_at(spots) && solution.warning_at(std::vector{200.0, 95.0})));
}
