// Runs the built program as a user would.
#include <heap/io/file.hpp>
#include <heap/io/json.hpp>

#include <sys/wait.h>

#include <cstdlib>
#include <numbers>

#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

using heap::detail::Json;
using heap::test::mentions;

namespace {

struct Outcome {
  int status;
  std::string out;
  std::string error;

  Json json() const { return Json::parse(out); }
};

/// A folder with a small heat problem, whose solution is known, and two points.
struct Workplace {
  heap::test::ScratchFolder folder;
  Json problem = Json::parse(R"({"equation": {"name": "heat", "dim": 2}, "horizon": 0.02, "region": [-1, 1],
      "initial": {"name": "sine_product", "amplitude": 1}, "family": {"initial.amplitude": [0.5, 1.5]},
      "solver": {"accuracy": "draft"}, "training": {"points": 64, "time_steps": 4, "batch": 2, "width": 8}})");
  double peak = std::exp(-2 * std::numbers::pi * std::numbers::pi * 0.02);

  Workplace() { folder.write("points.csv", "x,y\r\n0.5,0.5\r\n0.5,-0.5\r\n"); }

  Outcome run(const std::string& arguments) const {
    folder.write("problem.json", problem.dump());
    const std::string command =
        heap::detail::concat("cd ", folder / ".", " && '" HEAP_PROGRAM "' ", arguments, " >stdout 2>stderr");
    const int status = std::system(command.c_str());  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
    REQUIRE(WIFEXITED(status));
    return {WEXITSTATUS(status), file("stdout"), file("stderr")};
  }

  std::string file(const std::string& name) const { return heap::detail::read_text(folder / name, 1); }

  Json answer(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --json");
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    return outcome.json();
  }

  double error_of(const Json& answer) const {
    const std::vector<double> values = answer.at("values");
    REQUIRE(values.size() == 2);
    return std::hypot(values[0] - peak, values[1] + peak) / (std::sqrt(2) * peak);
  }
};

}  // namespace

TEST_CASE_METHOD(Workplace, "solve gives the closed form, as JSON and as plain values") {
  const Json json = answer("solve problem.json --at points.csv");
  CHECK(json["status"] == "solved");
  CHECK(error_of(json) < 1e-3);
  CHECK(json["error_estimate"].get<double>() < 1e-2);
  CHECK(json["warnings"].empty());

  const Outcome plain = run("solve problem.json --at points.csv");
  CHECK(std::abs(std::stod(plain.out) - json["values"][0].get<double>()) < 1e-8);
  CHECK(std::ranges::count(plain.out, '\n') == 2);
  CHECK_THAT(plain.error, mentions("error estimate"));
}

TEST_CASE_METHOD(Workplace, "eval repeats in a new process what solve gave, and adds derivatives at other times") {
  const Json solved = answer("solve problem.json --at points.csv -o u --report u.html --export u.json --export u.csv");
  const Json again = answer("eval u --at points.csv");
  for (const char* key : {"values", "error_estimate", "report"}) CHECK(again[key] == solved[key]);
  CHECK(Json::parse(file("u.json"))["values"] == solved["values"]);
  CHECK(run("eval u --at points.csv --csv").out == file("u.csv"));
  CHECK_THAT(file("u.html"), mentions("<svg"));

  const Json early = answer("eval --time 0,0.02 u --at points.csv --greeks --hessian");
  const double curvature = std::numbers::pi * std::numbers::pi;
  CHECK(early["times"] == Json({0, 0, 0.02, 0.02}));
  CHECK(std::abs(early["values"][1].get<double>() + 1) < 1e-6);
  CHECK(std::abs(early["gammas"][2][1].get<double>() / (curvature * peak) + 1) < 1e-3);
  CHECK(std::abs(early["thetas"][2].get<double>() / (2 * curvature * peak) - 1) < 1e-3);
  CHECK(early["hessians"][2][1][1] == early["gammas"][2][1]);
  CHECK(run("eval u --rate").out.starts_with("time,x0,x1,value,rate,error,rate_error\n0.02,0,0,"));
  CHECK(run("eval u --gradient --rate --field")
            .out.starts_with("time,x0,x1,value,gradient_0,gradient_1,rate\n0.02,0,0,"));

  CHECK_THAT(run("eval u --time 1").error, mentions("--time must be between 0 and 0.02"));
  CHECK_THAT(run("eval u --report u").error, mentions("is an input"));
  CHECK_THAT(run("solve problem.json --model u").error, mentions("is a heap solution, not a heap model"));
}

TEST_CASE_METHOD(Workplace, "an option stated by its market has the closed form's price and deltas") {
  problem = Json::parse(R"({"option": {"payoff": {"name": "spread_call", "strike": 0}, "maturity": 0.5, "range": 0.1},
      "market": {"spots": [100, 95], "volatilities": [0.3, 0.2], "dividends": [0.02, 0], "rate": 0.05,
                 "correlation": [[1, 0.4], [0.4, 1]]},
      "solver": {"accuracy": "draft", "widths": [12, 12], "points": 256}})");
  // Margrabe's formula for the right to exchange one asset for another.
  const double spread = std::sqrt((0.09 + 0.04 - 2 * 0.4 * 0.06) * 0.5);
  const double above = (std::log(100 / 95.0) - 0.01) / spread + spread / 2;
  const auto normal = [](double z) { return std::erfc(-z / std::sqrt(2)) / 2; };
  const double first = std::exp(-0.01) * normal(above);
  const double second = -normal(above - spread);

  const Json json = answer("solve problem.json --greeks");
  CHECK(std::abs(json["values"][0].get<double>() / (100 * first + 95 * second) - 1) < 0.02);
  CHECK(std::abs(json["deltas"][0][0].get<double>() - first) < 0.02);
  CHECK(std::abs(json["deltas"][0][1].get<double>() - second) < 0.02);
}

TEST_CASE_METHOD(Workplace, "the seed and the method reach the solver") {
  const std::string solve = "solve problem.json --at points.csv --device cpu ";
  const Json first = answer(solve + "--iterations 2 --seed 5");
  CHECK(first["method"] == "apdhg");
  CHECK(answer(solve + "--iterations 2 --seed 5")["values"] == first["values"]);
  CHECK(answer(solve + "--iterations 2 --seed 6")["values"] != first["values"]);
  CHECK(error_of(answer(solve + "--method apdhg")) < error_of(first) / 4);
}

TEST_CASE_METHOD(Workplace, "the tolerance and the time budget reach the solver") {
  problem = Json::parse(R"json({"equation": {"dim": 2, "sigma": 1, "rhs": "diffusion - 3 * u"}, "horizon": 1,
      "region": [-1, 1], "initial": "cos(x[0] + 2 * x[1])", "solver": {"tolerance": 1e-8}})json");
  const std::string solve = "solve problem.json --at points.csv --device cpu --field";
  CHECK(answer(solve)["error_estimate"] <= 1e-8);
  CHECK(answer(solve + " --tolerance 1e-2")["error_estimate"] > 1e-8);
  CHECK_THAT(answer(solve + " --seconds 1e-6")["warnings"].dump(), mentions("above the tolerance"));
}

TEST_CASE_METHOD(Workplace, "the precision reaches the solver") {
  problem = Json::parse(R"({"equation": {"name": "burgers", "dim": 2}, "horizon": 0.2, "region": [-1, 1],
      "initial": {"name": "logistic", "k": 1}, "solver": {"accuracy": "draft", "use_formula": false}})");
  const std::string solve = "solve problem.json --at points.csv --device cpu";
  const Json usual = answer(solve)["values"];
  const Json single = answer(solve + " --precision float")["values"];
  const Json full = answer(solve + " --precision double")["values"];
  CHECK(single == usual);
  CHECK(single != full);
  const std::string tight = solve + " --field --tolerance 5e-4";
  CHECK(answer(tight)["values"] == answer(tight + " --precision double")["values"]);
  CHECK(std::abs(single[0].get<double>() - 1 / (1 + std::exp(-0.5))) < 1e-3);
}

TEST_CASE_METHOD(Workplace, "train writes a model that solves its own family and no other") {
  const Json trained = answer("train problem.json -o model --steps 3 --report model.html");
  CHECK_THAT(file("model.html"), mentions("best so far"));
  CHECK(trained["steps"] == 3);
  problem["initial"]["amplitude"] = 1.25;
  peak *= 1.25;
  const Json json = answer("solve problem.json --at points.csv --model model --report u.html");
  CHECK_THAT(file("u.html"), mentions("best so far"));
  CHECK(json["method"] == "heap");
  CHECK(error_of(json) < (1.25 / peak - 1) / 4);  // a quarter of the error of standing still

  problem["equation"]["dim"] = 3;
  const Outcome other = run("solve problem.json --model model");
  CHECK(other.status == 2);
  CHECK_THAT(other.error, mentions("dim"));
}

TEST_CASE_METHOD(Workplace, "qp answers, or says why not with status 1") {
  folder.write("qp.json", R"({"n": 2, "m": 1, "Q": {"i": [0, 1], "j": [0, 1], "v": [2, 2]}, "c": [-4, 0], "constant": 1,
      "A": {"i": [0, 0], "j": [0, 1], "v": [1, 1]}, "b": [1], "equalities": 1, "lower": [null, 0]})");
  const Json json = answer("qp qp.json");
  CHECK(std::abs(json["x"][0].get<double>() - 1) + std::abs(json["x"][1].get<double>()) < 1e-7);
  CHECK(std::abs(json["objective"].get<double>() + 2) < 1e-7);

  folder.write("ray.json", R"({"n": 1, "m": 0, "c": [1]})");
  folder.write("empty.json",
               R"({"n": 1, "m": 1, "c": [1], "A": {"i": [0], "j": [0], "v": [1]}, "b": [2], "upper": [1]})");
  const auto [arguments, status, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"qp.json --max-iterations 2", "iteration_limit", "not converged"},
      {"ray.json", "unbounded", "unbounded"},
      {"empty.json", "infeasible", "by at least 1"},
  }));
  const Outcome outcome = run("qp --json " + arguments);
  CHECK(outcome.status == 1);
  CHECK(outcome.json()["status"] == status);
  CHECK_THAT(outcome.error, mentions(cause));
}

TEST_CASE_METHOD(Workplace, "constraints that contradict each other end in status 1") {
  problem["constraints"] = Json::parse(R"([{"name": "rate_max", "limit": 0}, {"name": "rate_min", "limit": 1}])");
  const Outcome outcome = run("solve problem.json --json");
  CHECK(outcome.status == 1);
  CHECK(outcome.json()["status"] == "failed");
  CHECK_THAT(outcome.error, mentions("infeasible"));
}

TEST_CASE_METHOD(Workplace, "bad input ends in status 2 with its cause") {
  folder.write("short.csv", "1\n");
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"solve", "file is required"},
      {"frobnicate", "frobnicate"},
      {"solve absent.json", "absent.json: cannot be read"},
      {"solve points.csv", "points.csv: not valid"},
      {"solve problem.json --at short.csv", "short.csv: line 1"},
      {"solve problem.json --model points.csv", "not a safetensors file"},
      {"solve problem.json --model m --method gram", "excludes"},
      {"solve problem.json --method gram --iterations 3", "excludes"},
      {"solve problem.json --iterations 0", "--iterations"},
      {"solve problem.json --seed=-1", "--seed"},
      {"solve problem.json --accuracy best", "draft"},
      {"solve problem.json --precision half", "float"},
      {"solve problem.json -o absent/u", "cannot be written"},
      {"solve problem.json --at points.csv --export points.csv", "is an input"},
      {"solve problem.json -o u --report ./u", "two outputs"},
      {"solve problem.json --export u.xlsx", ".csv or .json"},
      {"solve problem.json --time nan", "--time"},
      {"eval problem.json", "not a safetensors file"},
      {"train problem.json -o m --steps 1 --minutes 1", "excludes"},
      {"train problem.json -o m --minutes nan", "minutes"},
      {"train problem.json -o absent/m --minutes 600", "cannot be written"},
      {"train problem.json -o ./problem.json", "is an input"},
      {"qp problem.json", "unknown key"},
  }));
  const Outcome outcome = run(arguments + " --json");
  CAPTURE(arguments);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.error, mentions(cause));
  CHECK(outcome.json()["status"] == "bad_input");
}

TEST_CASE_METHOD(Workplace, "help and version") {
  CHECK(run("--version").out == heap::detail::concat("heap ", heap::version, '\n'));
  const Outcome help = run(GENERATE(as<std::string>(), "", "solve", "eval", "train", "qp") + " --help");
  CHECK(help.status == 0);
  CHECK_THAT(help.out, mentions("Example"));
  CHECK(run("").status == 2);
}

TEST_CASE("a model is replaced neither by a solution nor by further training on another problem") {
  Workplace place;
  place.answer("train problem.json -o model --steps 2");
  const std::string trained = place.file("model");
  for (const char* option : {"-o", "--report"}) {
    const Outcome refused = place.run(std::string("solve problem.json ") + option + " model");
    CHECK(refused.status == 2);
    CHECK_THAT(refused.error, mentions("holds a model"));
  }
  place.problem["initial"]["axes"] = 1;
  const Outcome resumed = place.run("train problem.json -o model --resume --steps 4");
  CHECK(resumed.status == 2);
  CHECK_THAT(resumed.error, mentions("was made with an initial condition"));
  CHECK(place.file("model") == trained);
}

TEST_CASE("an equation given as formulas is solved, and a slip in one is shown") {
  Workplace place;
  // With v = exp(−u) this is the heat equation, so u = c + |x|² / 2(1 + t) + (d/2) log(1 + t).
  place.problem = Json::parse(R"j({"equation": {"dim": 2, "sigma": 1, "rhs": "diffusion - 0.5 * dot(du, du)"},
      "initial": "c + 0.5 * dot(x, x)", "constants": {"c": 1}, "horizon": 0.5, "region": [-1, 1]})j");
  const double found = place.answer("solve problem.json --at points.csv")["values"][0];
  CHECK(std::abs(found / (1 + 0.25 / 1.5 + std::log(1.5)) - 1) < 2e-3);

  place.problem["equation"]["rhs"] = "diffusion - du[2]";
  const Outcome refused = place.run("solve problem.json");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.error, mentions("problem.json: equation.rhs, at character 16: the index is 2") &&
                                mentions("\n  diffusion - du[2]\n"));
}
