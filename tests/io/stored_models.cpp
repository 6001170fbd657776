#include <heap/io/model_file.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

// The files in stored/ were written by released versions. They are never regenerated.
TEST_CASE("a model of format version 1 opens, and still solves its family") {
  const heap::Model model =
      heap::load_model(std::filesystem::path(__FILE__).parent_path() / "stored/model_v1.safetensors");
  CHECK(model.training.steps == 2000);
  const auto problem = heap::Problem{heap::Burgers{3}, heap::logistic(0.25), {0.2}}.subject_to(heap::rate_at_most(1));
  CHECK(heap::test::error_in_region(problem, solve(problem, model), heap::logistic(0.05)) < 1e-3);
}
