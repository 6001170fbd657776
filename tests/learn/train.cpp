#include <heap/learn/operator/member_fit.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/pde/models/heat.hpp>

#include <support/allocations.hpp>
#include <support/catch.hpp>
#include <support/front_family.hpp>
#include <support/horizon_error.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

using namespace heap;
using test::brief_training;
using test::front;
using test::fronts;

namespace {

const Model& front_model() {
  static const Model model = train(fronts(), brief_training(200));
  return model;
}

std::vector<double> probes_of_cube() {
  detail::Random random{1};
  std::vector<double> points(3 * 64UL);
  for (double& coordinate : points) coordinate = random.uniform(-1, 1);
  return points;
}

/// Relative, at the horizon.
double error_against(const Solution& solution, const Function& exact) {
  return test::horizon_error(solution, probes_of_cube(), exact);
}

bool warns_of(const Solution& solution, const char* words) {
  const std::vector<std::string>& warnings = solution.report().warnings;
  return std::any_of(warnings.begin(), warnings.end(), [&](const auto& text) { return text.find(words) != text.npos; });
}

}  // namespace

TEST_CASE("training lowers the error against the exact travelling front") {
  const Model untrained = train(fronts(), brief_training(1));
  const double before = error_against(solve(front(0.27), untrained), logistic(0.07));
  const double after = error_against(solve(front(0.27), front_model()), logistic(0.07));
  CHECK(after < before / 3);
  CHECK(after < 3e-3);
  CHECK(front_model().training.loss < front_model().training.untrained_loss / 3);
  CHECK(front_model().training.steps == 200);
}

TEST_CASE("CSO starts frozen, and learns the travelling front") {
  TrainOptions options = brief_training(300);
  options.form.kind = OperatorKind::cso;
  options.progress = [](const TrainProgress& at) {
    CHECK(at.tau.empty());
    if (at.step == 0) CHECK(error_against(solve(front(0.27), *at.model), logistic(0.27)) < 1e-3);
  };
  const Model model = train(fronts(), options);
  CHECK(model.training.untrained_loss == Approx(1).epsilon(0.01));
  const double frozen = error_against(solve(front(0.27, 1e-9), model), logistic(0.07));
  CHECK(error_against(solve(front(0.27), model), logistic(0.07)) < frozen / 5);
}

TEST_CASE("the step sizes of an untrained operator are A-PDHG's") {
  TrainOptions options = brief_training(1);
  std::vector<double> tau;
  options.progress = [&](const TrainProgress& at) { tau = at.step == 0 ? at.tau : tau; };
  train(fronts(), options);
  REQUIRE(tau.size() == 2);
  CHECK(tau[0] == Approx(0.99));
  CHECK(tau[1] == Approx(0.99 * 3 / 2));
}

TEST_CASE("an operator trained on random networks carries one that it has never seen") {
  const Family family({}, [](Parameters) { return Problem{Heat{1}, sine_product(1), {.horizon = 0.05}}; });
  TrainOptions options = brief_training(100);
  options.form.iterations = 8;
  options.form.time_steps = 8;
  options.random_start = RandomStart{};
  const Model model = train(family, options);
  const Function g = random_initial(model, 7);
  const Solution solution = solve(Problem{Heat{1}, g, {.horizon = 0.05}}, model);
  CHECK(solution.report().fit_error == 0);

  double miss = 0;
  double frozen = 0;
  for (int i = 0; i < 16; ++i) {
    const std::vector x{i / 8.0 - 1};
    double exact = 0;  // the heat kernel's integral, by the trapezoidal rule
    for (int k = -50; k <= 50; ++k) {
      const double z = k / 10.0;
      exact += g(std::vector{x[0] + std::sqrt(0.1) * z}) * std::exp(-z * z / 2) / std::sqrt(200 * std::numbers::pi);
    }
    miss += square(solution.value(x) - exact);
    frozen += square(g(x) - exact);
  }
  CHECK(std::sqrt(miss / frozen) < 0.1);
  CHECK_THROWS_WITH(random_initial(front_model(), 0), test::mentions("random_start"));
}

TEST_CASE("random networks have the variance that was asked for") {
  const detail::Ansatz ansatz{.dim = 100, .form = detail::NetworkForm{.widths = {50}}};
  const auto first_layer_variance = [&](const WeightSpread& spread) {
    const std::vector<double> theta = detail::random_network(ansatz, spread, 1);
    return sum(square(View<const double>(theta.data(), {5050}))) / 5050;
  };
  CHECK(first_layer_variance({}) == Approx(0.01).epsilon(0.06));
  CHECK(first_layer_variance(paper_random_start().training) == Approx(0.5).epsilon(0.06));
}

TEST_CASE("a trained operator obeys a cap that binds everywhere") {
  const auto capped = [](Parameters p) { return front(0.2).subject_to(rate_at_most(p[0])); };
  TrainOptions options = brief_training(200);
  if (GENERATE(false, true)) {
    options.form = {
        .points = 32, .iterations = 3, .columns = 4, .preconditioned = false, .box = 20, .width = 16, .time_steps = 2};
    options.dropout = 0.1;
  }
  const Family family({{"limit", -0.6, -0.4}}, capped);
  const Solution solution = solve(family({-0.55}), train(family, options));
  // The free rate is never below −1/4, so u falls at the cap itself; ignoring the cap would be off by 14%.
  CHECK(error_against(solution, [](Point x) { return logistic(0.2)(x) - 0.55 * 0.2; }) < 0.01);
}

TEST_CASE("training chooses the ansatz, points and time steps") {
  const Family family({{"amplitude", 0.1, 1}}, [](Parameters p) {
    return Problem{Heat{3}, sine_product(p[0]), {.horizon = 0.1}};
  });
  const Model model = train(family, {.steps = 60, .form = {.width = 8}, .batch = 2});
  const double decay = std::exp(-0.3 * square(std::numbers::pi));
  CHECK(error_against(solve(family({0.8}), model), sine_product(0.8 * decay)) < 0.05);
}

TEST_CASE("the same seed gives the same bits, and another seed others") {
  TrainOptions options = brief_training(10);
  const std::vector<float> first = train(fronts(), options).learned.weights;
  CHECK(train(fronts(), options).learned.weights == first);
  options.seed = 1;
  CHECK(train(fronts(), options).learned.weights != first);

  const auto values = [](std::uint64_t seed) {
    return solve(front(0.2), front_model(), {.seed = seed}).values(probes_of_cube());
  };
  CHECK(values(0) == values(0));
  CHECK(values(0) != values(1));
}

TEST_CASE("resumed training never ends worse than it began") {
  TrainOptions options = brief_training(20);
  options.resume = &front_model();
  options.learning_rate = 10;
  std::vector<TrainProgress> reports;
  options.progress = [&](const TrainProgress& progress) { reports.push_back(progress); };
  const Model resumed = train(fronts(), options);
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].loss == front_model().training.loss);
  CHECK(reports[1].loss > reports[0].loss);
  CHECK(reports[1].share == 1);
  CHECK(resumed.learned.weights == front_model().learned.weights);
  CHECK(resumed.training.steps == 220);
}

TEST_CASE("a budget that the fit uses up gives the untrained operator") {
  TrainOptions options = brief_training(0);
  options.minutes = 1e-9;
  const Model model = train(fronts(), options);
  CHECK(model.training.steps == 0);
  CHECK(error_against(solve(front(0.2), model), logistic(0)) < 0.05);
}

TEST_CASE("a batch gives each problem its own answer") {
  std::vector<Problem> problems;
  for (int i = 0; i < 11; ++i) problems.push_back(front(0.1 + 0.02 * i, 0.25 - 0.01 * i));
  const std::vector<Solution> solutions = solve(problems, front_model());
  REQUIRE(solutions.size() == problems.size());
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const Solution alone = solve(problems[i], front_model());
    CHECK(solutions[i].horizon() == problems[i].horizon());
    CHECK(error_against(solutions[i], [&](Point x) { return alone.value(x); }) < 1e-5);
  }
  CHECK(solve(std::vector<Problem>{}, front_model()).empty());
}

TEST_CASE("a member's fit is a regression if that is enough, and is refitted if not") {
  detail::MemberFitter<Cpu> fit(front_model().learned);
  const auto error_of = [&](const Function& g) {
    return fit(detail::setting_of(Problem{Burgers{3}, g, {.horizon = 0.2}})).error;
  };
  CHECK(error_of([](Point x) { return 2 + 3 * logistic(0.2)(x); }) < 2 * front_model().learned.fit_error);
  CHECK(fit.refits() == 0);
  CHECK(error_of(sine_wave(2)) < 0.02);
  CHECK(fit.refits() == 1);
}

TEST_CASE("the time loop does not allocate") {
  Model model = front_model();
  if (GENERATE(false, true)) {
    model.options = {.points = 32, .columns = 5, .preconditioned = false, .box = 1, .width = 8};
  }
  const auto network = detail::fresh_network<Cpu>(model, 1);
  const std::vector members(2, front(0.2));
  detail::Rollout<Cpu> rollout(model, network, members, 3, false);
  rollout(members, std::vector(2, model.learned.base), 1);
  CHECK(test::allocations_in([&] { rollout.run(2); }) == 0);
}

TEST_CASE("a problem beyond the model's training is a warning") {
  CHECK(solve(front(0.2), front_model()).report().warnings.empty());
  const Solution later = solve(front(0.2, 0.3), front_model());
  CHECK(warns_of(later, "horizon is 0.3, outside"));
  CHECK(warns_of(later, "solved without the model"));
  CHECK(error_against(later, logistic(0.2 - 0.3)) < 1e-3);
  const Problem sideways{Burgers{3}, [](Point x) { return 0.5 + 0.05 * std::tanh(x[0] - x[1]); }, {.horizon = 0.2}};
  CHECK(warns_of(solve(sideways, front_model(), {.falls_back = false}), "initial condition is unlike"));
}

TEST_CASE("solving with a model names what is wrong") {
  const Model& model = front_model();
  const auto other = [](const auto& equation) { return Problem{equation, logistic(0), {.horizon = 0.2}}; };
  CHECK_THROWS_WITH(solve(other(Heat{3}), model), test::mentions("equation burgers, not heat"));
  CHECK_THROWS_WITH(solve(other(Burgers{4}), model), test::mentions("dim 3, not 4"));
  CHECK_THROWS_WITH(solve(front(0).subject_to(rate_at_most(1)), model), test::mentions("(none), not (rate_max)"));
  CHECK_THROWS_WITH(solve(front(0), Model{}), test::mentions("the model is empty"));
  CHECK_THROWS_WITH(solve(front(0), model, {.time_steps = -1}), test::mentions("time_steps"));
  const Problem undefined{Burgers{3}, [](Point) { return std::numeric_limits<double>::quiet_NaN(); }, {.horizon = 0.2}};
  CHECK_THROWS_WITH(solve(undefined, model), test::mentions("initial condition is not finite"));
  Model damaged = model;
  damaged.learned.weights.pop_back();
  CHECK_THROWS_WITH(solve(front(0), damaged), test::mentions("weights"));

  const std::vector problems{front(0.2), other(Burgers{.dim = 3, .speed = 1e9})};
  CHECK_THROWS_AS(solve(problems, model, {.falls_back = false}), RunError);
  CHECK_THROWS_WITH(solve(problems, model, {.falls_back = false}),
                    test::mentions("problem 1 diverged") && test::mentions("equation.speed"));
}

TEST_CASE("training names what is wrong") {
  CHECK_THROWS_WITH(train(fronts(), {.minutes = 0}), test::mentions("minutes"));
  CHECK_THROWS_WITH(train(fronts(), {.form = {.iterations = 0}}), test::mentions("iterations"));
  CHECK_THROWS_WITH(train(fronts(), {.batch = 0}), test::mentions("batch"));
  CHECK_THROWS_WITH(Family({{"shift", 1, 0}}, [](Parameters p) { return front(p[0]); }), test::mentions("shift"));
  const Family mixed({{"dim", 2, 4}}, [](Parameters p) {
    return Problem{Burgers{static_cast<int>(p[0])}, logistic(0), {.horizon = 0.2}};
  });
  CHECK_THROWS_WITH(train(mixed), test::mentions("members differ"));
  const Family capped({}, [](Parameters) { return front(0).subject_to(rate_at_most(0)); });
  CHECK_THROWS_WITH(train(capped, {.resume = &front_model()}), test::mentions("the model to resume"));
  const Family endless({}, [](Parameters) { return Problem{Heat{3}, sine_product(1), {.horizon = 1e3}}; });
  CHECK_THROWS_WITH(train(endless, brief_training(1)), test::mentions("diverge"));
}

TEST_CASE("members that are assembled in groups get the velocities of the whole batch") {
  const auto member = [](double shift) {
    return front(shift, shift).subject_to(at_least([shift](Point x) { return shift + x[0]; }));
  };
  const std::vector members{member(0.1), member(0.2), member(0.3), member(0.4)};
  const Model& model = front_model();
  const auto network = detail::network_of<float, Cpu>(model);
  const Tensor<float> theta = random_normal<float>({4, std::ssize(model.learned.base)}, 1);
  const auto velocity = [&](Index group, Index workers = 1) {
    detail::Assembler<float, Cpu> assembler(model.learned.ansatz, members,
                                            {.points = 32, .group = group, .workers = workers});
    detail::HeapOperator<float, Cpu> heap(model, network, assembler);
    const std::vector progress{0.0, 0.1, 0.5, 0.9};
    assembler.draw(3, progress);
    heap.set_members(members);
    heap.set_progress(progress);
    Tensor<float> result(theta.shape());
    heap(assembler, theta, 0.05, result.view());
    return result.to_vector();
  };
  CHECK(velocity(1) == velocity(4));
  CHECK(velocity(2) == velocity(4));
  CHECK(velocity(1, 3) == velocity(4));
}
