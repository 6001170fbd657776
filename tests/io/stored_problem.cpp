#include <heap/io/model_file.hpp>
#include <heap/io/report_file.hpp>
#include <heap/io/solution_file.hpp>
#include <heap/io/table_file.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>
#include <support/sample_solutions.hpp>
#include <support/scratch_folder.hpp>

namespace stored_problem_test {

using namespace heap;
using test::mentions;

const SolveOptions tiny{
    .accuracy = Accuracy::draft, .points = 32, .time_steps = 2, .ansatz = {.widths = {4}, .use_symmetry = false}};

Problem with_every_part() {
  const FormulaEquation equation{.dim = 2,
                                 .sigma = "0.3 + 0.1 * sin(x[i] + t)",
                                 .correlation = {{1, 0.4}, {0.4, 1}},
                                 .drift = "k * (1 - x[i])",
                                 .lognormal = true,
                                 .rhs = "diffusion + drift - k * u",
                                 .definitions = {.constants = {{"k", 0.2}}}};
  return Problem{equation, basket_call(0.5), {0.01, {{1, 2}, {0.5, 1}}}}
      .subject_to(obstacle().on(0, {-HUGE_VAL, 1.5}))
      .subject_to(at_most(identity() - 0.1 * derivative(1), "9 + t * x[0]"))
      .subject_to(theta_floor(-5))
      .subject_to(neumann(0.5).on_face(1, Side::upper))
      .subject_to(at_most(integral("x[0]"), 50).on(0, {1, 2}).on(1, {0.5, 1}));
}

TEST_CASE("a loaded solution knows its problem, which solves to the same bits") {
  const test::ScratchFolder folder;
  const Solution solution = solve(with_every_part(), tiny);
  save_solution(solution, folder / "u");
  const Solution loaded = load_solution(folder / "u");
  const Problem problem = loaded.problem().value();
  CHECK(problem.equation().name() == with_every_part().equation().name());
  CHECK(detail::setting_of(problem).constraint_names() == detail::setting_of(with_every_part()).constraint_names());
  const std::vector<double> x{1.3, 0.7};
  CHECK(solve(problem, tiny).value(x) == solution.value(x));
  CHECK(loaded.violation(at_most(0.1)).rms == solution.violation(at_most(0.1)).rms);
  CHECK(loaded.violation(at_most(0.1)).rms > 0.1);
}

TEST_CASE("a file keeps the equation beside a callback, and says that the callback is gone") {
  const test::ScratchFolder folder;
  const Problem problem{Burgers{1}, [](Point x) { return logistic(0)(x); }, {0.01}};
  save_solution(solve(problem.subject_to(at_most([](Point, double t) { return 2 + t; })), tiny), folder / "u");
  const Solution loaded = load_solution(folder / "u");
  CHECK_THROWS_WITH(solve(*loaded.problem(), tiny), mentions("was a C++ callback"));
  const Problem restated{loaded.problem()->equation(), problem.initial(), {0.01}};
  CHECK(solve(restated, tiny).value(std::vector{0.2}) == solve(problem, tiny).value(std::vector{0.2}));
  CHECK_THAT(to_html(loaded), mentions("at_most"));
  CHECK_NOTHROW(save_solution(loaded, folder / "again"));
}

TEST_CASE("a model knows its family, and goes on training for no other") {
  const test::ScratchFolder folder;
  const auto calls = [](double rate, const std::string& payoff) {
    return Family({{"T", 0.1, 0.2}}, [=](Parameters p) {
      return Problem{BlackScholes{.dim = 1, .rate = rate}, payoff, {p[0], {0.9, 1}}};
    });
  };
  TrainOptions options{.steps = 2, .form = {.points = 32, .width = 4, .blocks = 1, .time_steps = 2}, .batch = 1};
  options.ansatz.widths = {4};
  const std::string payoff = "max(x[0] - 1, 0)";  // zero on the region, like the other below
  save_model(train(calls(0.05, payoff), options), folder / "m");
  const Model model = load_model(folder / "m");
  CHECK(std::abs(model.problem.value().horizon() - 0.15) < 1e-15);
  CHECK(model.problem->initial()(std::vector{3.0}) == 2);

  options.resume = &model;
  CHECK(train(calls(0.05, payoff), options).training.steps == 4);
  CHECK_THROWS_WITH(require_trained_for(model, calls(0.05, "max(x[0] - 1.1, 0)")),
                    mentions("made with an initial condition"));
  CHECK_THROWS_AS(train(calls(0.06, payoff), options), InputError);

  Model older = model;
  older.learned.family.clear();
  CHECK_NOTHROW(require_trained_for(older, calls(0.05, payoff)));
  CHECK_THROWS_WITH(require_trained_for(older, calls(0.06, payoff)),
                    mentions("equation.drift in [0.05, 0.05], not [0.06"));
  CHECK_THROWS_WITH(require_trained_for(older, calls(0.05, "max(1 - x[0], 0)")), mentions("another initial condition"));
}

TEST_CASE("no flipped bit in a solution goes unnoticed") {
  const test::ScratchFolder folder;
  save_solution(test::random_solution({.dim = 1, .form = detail::NetworkForm{.widths = {1}}}), folder / "u");
  const std::string whole = detail::read_text(folder / "u", 1);
  const std::size_t key = whole.find("crc32");
  for (std::size_t bit = 0; bit<8 * whole.size(); bit += bit / 8 + 30> key && bit / 8 < key + 20 ? 1 : 61) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    CHECK_THROWS_AS(load_solution(folder.write("damaged", damaged)), InputError);
  }
}

TEST_CASE("only a model replaces a model, and only a solution a solution") {
  const test::ScratchFolder folder;
  const auto stored = std::filesystem::path(__FILE__).parent_path() / "stored/model_v2.safetensors";
  const auto model = folder.write("m.json", detail::read_text(stored, 1));
  const Solution solution = test::random_solution(test::sample_ansatze()[0]);
  CHECK_THROWS_WITH(save_solution(solution, model), mentions("holds a model"));
  CHECK_THROWS_WITH(save_report(solution, model), mentions("holds a model"));
  CHECK_THROWS_WITH(save_table(tabulate(solution, {std::vector<double>(solution.dim(), 1)}), model),
                    mentions("holds a model"));
  CHECK_NOTHROW(save_model(load_model(model), model));
  save_solution(solution, folder / "u");
  CHECK_THROWS_WITH(save_model(load_model(model), folder / "u"), mentions("holds a solution"));
  CHECK_NOTHROW(save_solution(solution, folder / "u"));
}

}  // namespace stored_problem_test
