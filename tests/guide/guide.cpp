#include <heap/heap.hpp>
#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/reference/finite_differences.hpp>

#include <support/catch.hpp>
#include <support/horizon_error.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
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

/// A call on x₀ that may be swapped once for x₁ less a fee. Its parameters are the sigma of x₀, the fee and the time.
Problem swap_at(Parameters p) {
  auto json = detail::Json::parse(R"json({"equation": {"dim": 3, "sigma": [0, 0.7, 0.3], "rhs": "diffusion"},
      "initial": "max(x[0], 0)", "horizon": 1, "region": [-0.5, 0.5],
      "events": [{"value": "max(u, x[1] - fee)"}]})json");
  json["equation"]["sigma"][0] = p[0];
  json["constants"]["fee"] = p[1];
  json["events"][0]["times"] = {p[2]};
  return ProblemFile(json.dump()).problem();
}

/// The mean of the positive part of a normal variable.
double positive_mean(double mean, double deviation) {
  const double z = mean / deviation;
  return mean * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

/// Given x₀ at the time of the swap, the rest has a closed form.
double swap_value(const std::vector<double>& p, Point x) {
  constexpr double step = 0.05;
  const double spread = std::sqrt(1 - p[2]);
  double value = 0;
  for (int k = -160; k <= 160; ++k) {
    const double kept = positive_mean(x[0] + p[0] * spread * k * step, p[0] * std::sqrt(p[2]));
    value += (kept + positive_mean(x[1] - p[1] - kept, 0.7 * spread)) * std::exp(-square(k * step) / 2);
  }
  return value * step / std::sqrt(2 * std::numbers::pi);
}

const Model& swap_model() {
  static const Model model =
      train(Family({{"sigma", 0.4, 0.5}, {"fee", 0.1, 0.2}, {"time", 0.4, 0.5}}, swap_at), {.steps = 1000});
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

TEST_CASE("a guide that imitates the unroll needs a lighter one") {
  const ProblemFile file(R"json({"equation": {"dim": 3, "sigma": [0.7, 0.9, 1.1], "rhs": "diffusion"},
      "initial": "cos(x[0] + 0.5 * x[1] + p[0]) + 2 * cos(x[1] - x[2] + p[1]) + 0.5 * cos(0.7 * x[2] + p[2])",
      "constants": {"p": [1, 1, 1]}, "horizon": 0.5, "region": [-0.5, 0.5],
      "family": {"constants.p": [[0.2, 0.1, 1.2], [1.2, 0.9, 2]], "horizon": [0.3, 0.5]}})json");
  const Model model = model_from_bytes(to_bytes(train(file.family(), {.steps = 100})));
  CHECK(!model.options.preconditioned);
  CHECK(model.options.points == 32);
  const Solution solution = solve(file.family()({1.1, 0.2, 1.9, 0.35}), model);
  CHECK(solution.report().is_from_model);
  const auto decay = [](double first, double second) { return std::exp(-0.35 * (square(first) + square(second)) / 2); };
  CHECK(distance_from(solution, [&](Point x) {
          return decay(0.7, 0.45) * std::cos(x[0] + 0.5 * x[1] + 1.1) +
                 2 * decay(0.9, 1.1) * std::cos(x[1] - x[2] + 0.2) + 0.5 * decay(0.77, 0) * std::cos(0.7 * x[2] + 1.9);
        }) < 2e-3);
}

TEST_CASE("a guide follows an event, also from a file") {
  const std::vector p = GENERATE(std::vector{0.41, 0.19, 0.48}, std::vector{0.49, 0.12, 0.42});
  const Solution solution = solve(swap_at(p), swap_model());
  CHECK(solution.report().is_from_model);
  CHECK(distance_from(solution, [&](Point x) { return swap_value(p, x); }) < 5e-3);
  const Model loaded = model_from_bytes(to_bytes(swap_model()));
  CHECK(solve(swap_at(p), loaded).values(guide_probes()) == solution.values(guide_probes()));
}

TEST_CASE("a guide knows the numbers and the times of its events") {
  const auto [p, cause] = GENERATE(table<std::vector<double>, std::string>({
      {{0.45, 0.5, 0.45}, "fee is outside the model's trained range [0.1, 0.2]"},
      {{0.45, 0.15, 0.8}, "is 0.8, outside the model's trained range [0.4, 0.5]"},
  }));
  const Solution solution = solve(swap_at(p), swap_model());
  REQUIRE(!solution.report().warnings.empty());
  CHECK_THAT(solution.report().warnings[0], mentions(cause) && mentions("solved without the model"));
  CHECK(distance_from(solution, [&p = p](Point x) { return swap_value(p, x); }) < 3e-3);
  CHECK_THROWS_WITH(solve(swap_at(p).with_event({{0.9}, "u / 2"}), swap_model()), mentions("events at 1 times"));
}

TEST_CASE("a damaged guide is refused") {
  Model model = swap_model();
  detail::Guide& guide = *model.learned.guide;
  const auto refusal = [&](const char* cause) { CHECK_THROWS_WITH(to_bytes(model), mentions(cause)); };
  ++guide.periods;
  refusal("weights has");
  guide.held.at(0).place = static_cast<int>(model.learned.base.size());
  refusal("a place that the model's guide holds");
  guide.pairs.at(0) = static_cast<int>(guide.reads.size());
  refusal("a place in a pair");
  guide.pairs.pop_back();
  refusal("half a pair");
}

TEST_CASE("a family with events that cannot have a guide is refused") {
  const Family family({{"fee", 0.1, 0.2}}, [](Parameters p) { return swap_at(std::vector{0.45, p[0], 0.45}); });
  CHECK_THROWS_WITH(train(family, {.steps = 1, .form = {.kind = OperatorKind::cso}}), mentions("needs a guide"));
}

TEST_CASE("a guide finds the edge of a bound in two directions") {
  const ProblemFile file(R"json({"equation": {"dim": 3, "sigma": [0.5, 0.8, 0.3], "rhs": "diffusion - 0.5 * u"},
      "initial": "max(max(x[0], x[1]) + k, 0)", "constants": {"k": 0.3}, "horizon": 0.5, "region": [-0.5, 0.5],
      "constraints": [{"name": "obstacle"}], "family": {"constants.k": [0.2, 0.4]}})json");
  const Model model = train(file.family(), {.steps = 150});
  CHECK(model.learned.guide.has_value());
  const Problem member = file.family()({0.37});
  const Solution solution = solve(member, model);
  CHECK(solution.report().is_from_model);
  const auto truth =
      reference::finite_differences(member, {reference::along_axis(3, 0), reference::along_axis(3, 1)}, {.nodes = 64});
  CHECK(distance_from(solution, [&](Point x) { return truth(x).value; }) < 5e-3);
}
