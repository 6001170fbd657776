#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/io/points_file.hpp>
#include <heap/io/table_file.hpp>

#include <sys/resource.h>

#include <csignal>

#include <fuzz/resealed.hpp>
#include <support/catch.hpp>
#include <support/quick_solve.hpp>
#include <support/sample_solutions.hpp>
#include <support/scratch_folder.hpp>

using namespace heap;
using heap::test::mentions;

namespace {

const std::vector<std::vector<double>> near_and_far{{0.6, 1.4, 0.9, 1.1, 0.7}, {1, 1, 9, 1, 1}};
const TableOptions every_column{.times = {0.1, 1}, .gradient = true, .hessian = true, .rate = true, .greeks = true};

}  // namespace

TEST_CASE("a solution of every kind comes back from its file bit for bit, with its report and its warnings") {
  const test::ScratchFolder folder;
  const Report report{0.5, 0.25, HUGE_VAL, {{"cap", 1, 2}}, 2, 9, "a net", {"take \"care\""}, {0, 0.25}, {3, 4}};
  const Solution solution = test::random_solution(GENERATE(from_range(test::ansatze_of_every_kind())), report);
  save_solution(solution, folder / "u");
  CHECK(to_bytes(solution) == detail::read_text(folder / "u", 16));
  CHECK(to_bytes(solution_from_bytes(to_bytes(solution))) == to_bytes(solution));
  const Solution loaded = load_solution(folder / "u");
  const Table table = tabulate(loaded, near_and_far, every_column);
  CHECK(to_json(table) == to_json(tabulate(solution, near_and_far, every_column)));
  CHECK(loaded.report().residuals == report.residuals);
  CHECK(table.report.warnings[0] == report.warnings[0]);
  CHECK_THAT(table.report.warnings.at(1), mentions("point 2: x[2] = 9 lies far outside the region [0.5, 1.5]"));
  CHECK_THROWS_WITH(loaded.violation(obstacle()), mentions("needs the problem"));
}

TEST_CASE("a saved solution remembers its boundaries") {
  const test::ScratchFolder folder;
  const auto problem = Problem{Burgers{1}, logistic(0), {0.001, {0, 1}}};
  save_solution(solve(problem.subject_to(dirichlet(logistic(0)).on_face(0, Side::upper)), test::quick()), folder / "u");
  const Solution loaded = load_solution(folder / "u");
  CHECK(!loaded.warning_at(std::vector{1.0}));
  CHECK(!loaded.warning_at(std::vector{-0.01}));
  CHECK_THAT(loaded.warning_at(std::vector{1.01}).value_or(""), mentions("beyond the boundary at 1"));
}

TEST_CASE("a solution with an own ansatz needs no code to be read back") {
  const test::ScratchFolder folder;
  const auto forward = [](const auto& theta, const auto& x) { return theta[0] * sin(x[0] * x[4] + theta[1]) + 0.5; };
  const Solution solution = test::random_solution(recorded_ansatz(OwnAnsatz(forward, {1, 1}), test::sample_dim));
  save_solution(solution, folder / "u");
  CHECK(to_json(tabulate(load_solution(folder / "u"), near_and_far, every_column)) ==
        to_json(tabulate(solution, near_and_far, every_column)));
}

TEST_CASE("a solution file that is cut, foreign or untrue to its sizes is refused") {
  const test::ScratchFolder folder;
  save_solution(test::random_solution(test::sample_ansatze()[0]), folder / "u");
  const std::string whole = detail::read_text(folder / "u", 1);
  for (std::size_t size = 0; size < whole.size(); size += 1 + size / 3) {
    CHECK_THROWS_AS(load_solution(folder.write("cut", whole.substr(0, size))), InputError);
  }
  const auto [from, to, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"heap-solution", "some-solution", "not a heap solution"},
      {R"("format_version":"2")", R"("format_version":"9")", "use a newer heap"},
      {R"("ansatz_version":"3")", R"("ansatz_version":"9")", "use a newer heap"},
      {"[13,6]", "[99,9]", "states has"},
      {R"("ansatz.dim":"5")", R"("ansatz.dim":"6")", "does not match"},
  }));
  const std::string changed = std::string(whole).replace(whole.find(from), from.size(), to);
  CHECK_THROWS_WITH(load_solution(folder.write("changed", test::resealed(changed))), mentions(cause));
}

TEST_CASE("a write that fails halfway leaves the old solution whole, and one that succeeds keeps its permissions") {
  using std::filesystem::perms;
  const test::ScratchFolder folder;
  const auto path = folder.write("u", "old");
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write);
  const Solution solution = test::random_solution(test::sample_ansatze()[0]);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string cause;
  try {
    save_solution(solution, path);
  } catch (const RunError& error) {
    cause = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(cause, mentions("the write failed"));
  CHECK(detail::read_text(path, 1) == "old");
  CHECK(folder.entries() == 1);

  save_solution(solution, path);
  CHECK(std::filesystem::status(path).permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("a table holds the solution's own numbers, in CSV and in JSON") {
  const Solution solution = test::random_solution(test::sample_ansatze()[1]);
  const Table table = tabulate(solution, near_and_far, every_column);
  const std::vector<double>& x = near_and_far[1];
  std::vector<double> row{0.1};
  for (const std::vector<double>& part : {x,
                                          {solution.value(x, 0.1)},
                                          solution.gradient(x, 0.1),
                                          solution.hessian(x, 0.1),
                                          {solution.rate(x, 0.1)},
                                          solution.gradient(x, 0.1),
                                          solution.hessian_diagonal(x, 0.1),
                                          {-solution.rate(x, 0.1)}}) {
    row.insert(row.end(), part.begin(), part.end());
  }
  const std::string csv = to_csv(table);
  CHECK(parse_points(csv, table.dim)[1] == x);
  const auto rows = parse_points(csv.substr(csv.find('\n')), std::ssize(row));
  CHECK(rows.size() == 4);
  CHECK(rows[1] == row);
  CHECK_THAT(to_csv(table), mentions(",hessian_0_4,hessian_1_0,"));

  const detail::Json json = detail::parse_json(to_json(table));
  CHECK(json["points"][3] == x);
  CHECK(json["values"] == table["value"]);
  CHECK(json["hessians"][3][1][2] == solution.hessian(x)[7]);

  CHECK_THROWS_WITH(tabulate(solution, {{1, 1}}), mentions("2 coordinates"));
  CHECK_THROWS_WITH(tabulate(solution, near_and_far, {.times = {1.5}}), mentions("each time"));
  CHECK_THROWS_WITH(validate(every_column, 1'000'000, 100, 1), mentions("the limit is"));
}
