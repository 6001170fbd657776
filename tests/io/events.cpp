#include <heap/io/problem_file.hpp>
#include <heap/io/solution_file.hpp>
#include <heap/io/table.hpp>
#include <support/catch.hpp>
#include <support/quick_solve.hpp>
#include <support/scratch_folder.hpp>

namespace stored_events_test {

using heap::test::mentions;

std::string option_with(const std::string& keys) {
  return R"({"market": {"spots": [100], "volatilities": {"until": [0.5, 1], "values": [0.3, [0.2]]}, "rate": 0.05},
             "option": {"payoff": {"name": "min_put", "strike": 1, "weights": 0.01}, "maturity": 1, )" +
         keys + "}}";
}

TEST_CASE("a saved Bermudan option gives the same field, brackets and Greeks") {
  const heap::ProblemFile file(option_with(R"("exercise": [0.5], "events": [
      {"name": "cash_dividend", "dates": [0.5], "amounts": 2}, {"dates": [0.5, 1], "value": "u + 0.01 * t"}])"));
  const heap::Solution solution = heap::solve(file.problem(), heap::test::quick());
  const heap::test::ScratchFolder folder;
  heap::save_solution(solution, folder / "put.safetensors");
  const heap::Solution loaded = heap::load_solution(folder / "put.safetensors");
  CHECK(loaded.problem().value().spots() == std::vector{100.0});
  const std::vector<double> points{90, 100};
  for (const double t : {0.0, 0.3, 0.5, 1.0}) CHECK(loaded.values(points, t) == solution.values(points, t));
  CHECK(loaded.values(points, 0)[0] == Approx(0.11));

  const heap::TableOptions asked{.greeks = true, .answers = heap::AnswerOptions{.tolerance = 0.05}};
  const heap::Table table = heap::tabulate(loaded, {{100}}, asked);
  CHECK(table["lower"][0] < table["upper"][0]);
  CHECK(table["value"][0] == Approx(solution.value(std::vector{100.0})).epsilon(0.05));
  CHECK(table["vega"][0] > 3 * table["vega_error"][0]);
  CHECK(table["rho"][0] < -3 * table["rho_error"][0]);
}

TEST_CASE("mistakes in a file's dates, events and curves are named") {
  const auto read = [](const std::string& keys) { return heap::ProblemFile(option_with(keys)); };
  CHECK_THROWS_WITH(read(R"("exercise": [0.5, 0.25])"), mentions("exercise dates[1] is 0.25"));
  CHECK_THROWS_WITH(read(R"("exercise": "bermudan")"), mentions("option.exercise") && mentions("a list of dates"));
  CHECK_THROWS_WITH(read(R"("events": [{"dates": [2], "value": "u"}])"), mentions("events[0].dates[0] is 2"));
  CHECK_THROWS_WITH(read(R"("events": [{"times": [1], "value": "u"}])"), mentions("times") && mentions("dates"));
  CHECK_THROWS_WITH(read(R"("events": [{"dates": [1]}])"), mentions("option.events[0] needs"));
  CHECK_THROWS_WITH(read(R"("events": [{"dates": [1], "value": "u + y"}])"), mentions("option.events[0].value"));
  CHECK_THROWS_WITH(read(R"("events": [{"name": "autocall", "dates": [1], "when": "x[0] > 1"}])"), mentions("amount"));
  CHECK_THROWS_WITH(read(R"("barrier": {"rebate": 1})"), mentions("option.barrier needs"));
}

}  // namespace stored_events_test
