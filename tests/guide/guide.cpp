#include <heap/heap.hpp>
#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>

#include <support/catch.hpp>
#include <support/horizon_error.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

using namespace heap;
using test::mentions;

namespace {

/// A call on the best of three Brownian motions. Its parameters are the strike, the three sigmas and the horizon.
Problem best_of(double strike, const std::vector<double>& sigma, double horizon) {
  auto json = detail::Json::parse(R"json({"equation": {"dim": 3, "rhs": "diffusion"}, "region": [-0.5, 0.5],
                                          "initial": "max(max(x[0], x[1], x[2]) - k, 0)"})json");
  json["constants"]["k"] = strike;
  json["equation"]["sigma"] = sigma;
  json["horizon"] = horizon;
  return ProblemFile(json.dump()).problem();
}

Problem best_of_at(Parameters p) { return best_of(p[0], {p[1], p[2], p[3]}, p[4]); }

const Family& best_ofs() {
  static const Family family(
      {{"strike", -0.1, 0.1}, {"first", 0.4, 0.5}, {"second", 0.6, 0.7}, {"third", 0.8, 0.9}, {"horizon", 0.8, 1}},
      best_of_at);
  return family;
}

/// The integral from the strike upwards of the chance that the best ends higher.
double best_of_value(const std::vector<double>& p, Point x) {
  constexpr double step = 2e-3;
  double value = 0;
  for (int k = 0; k < 4000; ++k) {
    double all_below = 1;
    for (int i = 0; i < 3; ++i)
      all_below *= std::erfc((x[i] - p[0] - (k + 0.5) * step) / (p[1 + i] * std::sqrt(2 * p[4]))) / 2;
    value += (1 - all_below) * step;
  }
  return value;
}

std::vector<double> guide_probes() {
  detail::Random random{7};
  std::vector<double> points(3 * 32UL);
  for (double& coordinate : points) coordinate = random.uniform(-0.5, 0.5);
  return points;
}

double distance_from(const Solution& solution, const std::function<double(Point)>& exact) {
  return test::horizon_error(solution, guide_probes(), exact);
}

double best_of_error(const Solution& solution, const std::vector<double>& p) {
  return distance_from(solution, [&](Point x) { return best_of_value(p, x); });
}

const Model& best_of_model() {
  static const Model model = train(best_ofs(), {.steps = 1000});
  return model;
}

}  // namespace

TEST_CASE("a guided operator is right across a family with kinks and no symmetry") {
  const Model& model = best_of_model();
  CHECK(model.training.loss < model.training.untrained_loss / 100);
  detail::Random random{3};
  std::vector<std::vector<double>> parameters(8);
  std::vector<Problem> members;
  for (std::vector<double>& own : parameters) {
    for (const Range& range : best_ofs().ranges()) own.push_back(random.uniform(range.lower, range.upper));
    members.push_back(best_of_at(own));
  }
  const std::vector<Solution> solutions = solve(members, model);
  for (std::size_t m = 0; m < members.size(); ++m) CHECK(best_of_error(solutions[m], parameters[m]) < 5e-3);
  CHECK(solutions[0].report().is_from_model);
  const Solution alone = solve(members[5], model);
  CHECK(distance_from(solutions[5], [&](Point x) { return alone.value(x); }) < 1e-5);
}

TEST_CASE("a member outside the family is solved without the model") {
  const auto [parameters, cause] = GENERATE(table<std::vector<double>, std::string>({
      {{0.5, 0.45, 0.65, 0.85, 0.9}, "strike is outside the model's trained range [-0.1, 0.1]"},
      {{0, 0.45, 0.2, 0.85, 0.9}, "is 0.2, outside the model's trained range [0.6, 0.7]"},
  }));
  const Solution solution = solve(best_of_at(parameters), best_of_model());
  REQUIRE(!solution.report().warnings.empty());
  CHECK_THAT(solution.report().warnings[0], mentions(cause) && mentions("solved without the model"));
  CHECK(!solution.report().is_from_model);
  CHECK(best_of_error(solution, parameters) < 3e-3);
}

TEST_CASE("a model that is poor, or misses the tolerance, is not used") {
  const std::vector parameters{0.0, 0.45, 0.65, 0.85, 0.9};
  const Solution solution = solve(best_of_at(parameters), train(best_ofs(), {.steps = 1}), {.tolerance = 2e-3});
  CHECK(!solution.report().is_from_model);
  CHECK(best_of_error(solution, parameters) < 3e-3);
}

TEST_CASE("a guided model and its checkpoint lose nothing in a file") {
  const Problem member = best_of(0.05, {0.42, 0.68, 0.81}, 0.95);
  const Model loaded = model_from_bytes(to_bytes(best_of_model()));
  CHECK(solve(member, loaded).values(guide_probes()) == solve(member, best_of_model()).values(guide_probes()));

  TrainOptions options{.steps = 12};
  const Model unbroken = train(best_ofs(), options);
  options.stop = [calls = 0]() mutable { return ++calls > 5; };
  const Model stopped = model_from_bytes(to_bytes(train(best_ofs(), options)));
  REQUIRE(stopped.is_checkpoint());
  CHECK(train(best_ofs(), {.steps = 12, .resume = &stopped}).learned.weights == unbroken.learned.weights);
}

TEST_CASE("a family over arrays that its formula can follow needs no descent") {
  const ProblemFile file(R"json({"equation": {"dim": 3, "sigma": [0.7, 0.9, 1.1], "rhs": "diffusion"},
      "initial": "2 + c[0] * cos(x[0] + 0.5 * x[1]) + c[1] * cos(x[1] - x[2]) + c[2] * cos(0.7 * x[2] + 1)",
      "constants": {"c": [1, 1, 1]}, "horizon": 0.5, "region": [-0.5, 0.5],
      "family": {"constants.c": [[0.5, -1, 0.2], [1.5, 1, 0.4]]}})json");
  const Model model = train(file.family(), {.steps = 100});
  CHECK(model.training.steps == 0);
  const Solution solution = solve(file.family()({0.6, -0.8, 0.35}), model);
  CHECK(solution.report().is_from_model);
  const auto decay = [](double first, double second) { return std::exp(-(square(first) + square(second)) / 4); };
  CHECK(distance_from(solution, [&](Point x) {
          return 2 + 0.6 * decay(0.7, 0.45) * std::cos(x[0] + 0.5 * x[1]) -
                 0.8 * decay(0.9, 1.1) * std::cos(x[1] - x[2]) + 0.35 * decay(0.77, 0) * std::cos(0.7 * x[2] + 1);
        }) < 2e-3);
}
