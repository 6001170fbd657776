#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/solve.hpp>
#include <heap/learn/through_time/path_gradient.hpp>
#include <heap/learn/train.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>
#include <support/gradient_check.hpp>

#include <cmath>
#include <vector>

using namespace heap;
using namespace heap::detail;

namespace {

/// Nonlinear in all that it reads, with every function that an equation may call.
struct Tangled {
  int dim = test::sample_dim;
  double speed = 1;
  bool smooth = false;

  static Diffusion diffusion() { return isotropic(0.4); }
  std::vector<Coefficient> coefficients() const { return {{"speed", speed}}; }

  auto rhs(const auto& at) const {
    const auto steepness = sqrt(1 + at.sum([&](int i) { return square(at.gradient(i)) * (1 + i); }));
    auto rate =
        at.diffusion * (1 + 0.2 * sin(at.u)) + tanh(at.diffusion) + speed * log(steepness) * cos(at.t) + at.drift;
    if (smooth) return rate;
    rate += select(at.x(0) > 1, exp(-square(at.u)), heap::min(at.u, at.gradient(1))) / steepness;
    return rate - 0.3 * abs(clamp(at.u, -1, 2)) - 0.1 * pow(max(at.u - 100, 0), 0.5);
  }
};

/// The same under any constant σ, whose rows may then depend on the point.
struct TangledRows : Tangled {
  Diffusion sigma;

  const Diffusion& diffusion() const { return sigma; }
  static auto diffusion(const auto& at, int i) { return 1 + 0.3 * sin(at.x((i + 1) % at.dim) + at.t); }
  static PerAxis drift() { return {0.1, -0.2, 0.3, 0, 0.2}; }
};

struct TangledEntries {
  int dim = test::sample_dim;
  int noises = 7;

  static auto diffusion(const auto& at, int i, int k) { return 0.2 * cos(at.x(i) * (k + 1)); }
  static auto drift(const auto& at, int i) { return -0.3 * at.x(i); }
  static auto rhs(const auto& at) { return at.diffusion + at.drift * at.u; }
};

template <Equation E = Tangled>
Problem tangled(const E& equation, bool constrained, double horizon = 0.2) {
  Problem problem{equation, [](Point x) { return x[0]; }, {.horizon = horizon, .region = {0.5, 1.5}}};
  if (constrained) {
    problem =
        problem.subject_to(rate_at_most(0.2))
            .subject_to(at_least(identity() - derivative(2), [](Point x, double t) { return 0.5 * x[1] + 20 * t * t; }))
            .subject_to(theta_floor(0.1, 0.05).on(0, {0.7, 1.2}));
  }
  return problem;
}

/// For a random linear function of the whole QP, along a random direction in each block of θ.
void check_assembly_adjoint(const Ansatz& ansatz, const Problem& member) {
  constexpr Index points = 27;
  const std::vector<Problem> members(2, member);
  Assembler<double, Cpu> assembler(ansatz, members, {.points = points, .relaxation = 1});
  AssemblyAdjoint<double, Cpu> adjoint(ansatz, assembler);
  assembler.draw(7, std::vector{0.1, 0.6});
  const SampledQp<double, Cpu>& qp = assembler.qp();
  auto inputs = test::random_inputs(
      {{2, ansatz.parameters()}, qp.jacobian.factors().shape(), qp.target.shape(), qp.bounds.shape()}, -0.6, 0.6);
  inputs[1].view().split(2, qp.slabs(), qp.slab_size()).slice(3, points, qp.slab_size() - points).assign(0);

  Tape<double> tape;
  const Var<double> theta = tape.variable(inputs[0]);
  QpGradient<double, Cpu>& of_qp = adjoint.record(theta, 0.05);
  of_qp.jacobian.sums.factors().assign(inputs[1]);
  of_qp.target = inputs[2];
  of_qp.bounds = inputs[3];
  tape.backward(sum(theta) * 0);

  for (const FactorBlock& block : ansatz.blocks()) {
    Tensor<double> direction(theta.shape());
    const View<double> part = direction.view().slice(1, block.offset, Index{block.inputs} * block.deltas);
    part.assign(random_normal<double>(part.shape(), block.offset));
    const auto projection = [&](double step) {
      const Tensor<double> moved = inputs[0] + step * direction;
      assembler.assemble(moved, 0.05);
      return sum(qp.jacobian.factors() * inputs[1]) + sum(qp.target * inputs[2]) + sum(qp.bounds * inputs[3]);
    };
    const double slope = sum(theta.gradient() * direction);
    CAPTURE(qp.constraints(), block.offset, slope);
    CHECK(std::abs((projection(1e-6) - projection(-1e-6)) / 2e-6 - slope) < 1e-6 * std::abs(slope));
  }
}

/// Two members and an operator with random weights.
struct PathCase {
  std::vector<Problem> members;
  Model model;
  std::vector<std::vector<double>> starts;
  Hypernetwork<double> network;

  PathCase(const OperatorOptions& form, bool constrained)
      : members{tangled({.speed = 0.5}, constrained, 0.1), tangled({.speed = 1.5}, constrained, 0.15)},
        model(model_for(form, constrained)),
        starts{model.learned.base, random_parameters(model.learned.ansatz, 2)},
        network(hypernetwork_sizes(model), 2) {
    const Tensor<double> noise = random_normal<double>(network.weights().shape(), 3);
    network.weights() += 0.05 * noise;
  }

  static Model model_for(OperatorOptions form, bool constrained) {
    Model model = scope_of({{{"speed", 0, 2}}, [&](Parameters p) { return tangled({.speed = p[0]}, constrained); }});
    form.points = 27;
    form.iterations = 2;
    form.width = 6;
    form.blocks = 1;
    model.options = form;
    model.learned.ansatz = {.dim = test::sample_dim, .form = NetworkForm{.widths = {4, 3}}};
    model.learned.base = random_parameters(model.learned.ansatz, 1);
    return model;
  }

  Tensor<double> gradient(Gradient scheme, double dropout = 0, Index first = 0, Index count = 2) const {
    const auto part = std::span(members).subspan(first, count);
    PathGradient<double, Cpu> path(model, network, part, {}, scheme, first);
    Tensor<double> sum(network.weights().shape());
    path.accumulate(part, std::span(starts).subspan(first, count), 4, dropout, sum.view());
    return sum;
  }
};

}  // namespace

TEST_CASE("the assembly's adjoint matches finite differences for every ansatz and diffusion") {
  std::vector<Ansatz> all = test::sample_ansatze();
  all.push_back(all[0]);
  std::get<NetworkForm>(all.back().form).widths = {5};
  const std::vector<double> each{0.5, -0.2, 0.3, 0.6, 1.4};
  const DiagonalMap coordinates{each, std::vector(5, 0.1)};
  const auto add_summed = [&](const FeatureMap& map, bool logarithmic) {
    all.push_back({5, logarithmic, NetworkForm{{6, 3}, map}});
  };
  add_summed(PooledMap{.origin = each, .coordinates = coordinates}, false);
  add_summed(PooledMap{{-2, 1}, {{1, 0.5, -0.3, 2}, {0.1, 0.1}}, each, coordinates}, true);
  add_summed(RadialMap{0.3, {{0.7}, {0.1}}, each}, false);
  add_summed(RadialMap{0.3, {{0.7}, {0.1}}, each, coordinates}, false);
  const auto own = [](const auto& theta, const auto& x) {
    const auto wave = sin(theta[0] * x[0] + x[1]) * cos(theta[1] * x[2]) + tanh(theta[2] * x[3] * x[0]);
    return log(2 + exp(wave)) / sqrt(1 + square(theta[3] - x[4])) + max(theta[0] * x[2], wave * theta[1]);
  };
  for (const bool logarithmic : {false, true}) {
    all.push_back(recorded_ansatz(OwnAnsatz(own, {1, 1, 1, 1}), test::sample_dim));
    all.back().logarithmic = logarithmic;
  }
  const std::vector<double> spreads{0.5, 0.2, 0.3, 0.6, 0.4};
  Matrix correlations(5, std::vector<double>(5));
  for (int i = 0; i < 25; ++i) correlations[i / 5][i % 5] = std::pow(0.5, std::abs(i / 5 - i % 5));
  for (const Ansatz& ansatz : all) {
    CAPTURE(&ansatz - all.data());
    const auto check = [&](const Diffusion& sigma, bool constrained) {
      check_assembly_adjoint(ansatz, tangled(TangledRows{{}, sigma}, constrained));
    };
    const auto sigma = [&](const auto&... parts) {
      return ansatz.logarithmic ? lognormal(parts...) : correlated(parts...);
    };
    check(sigma(spreads, 0.0), true);
    if (!ansatz.logarithmic) check_assembly_adjoint(ansatz, tangled({}, false));
    if (std::holds_alternative<ProductForm>(ansatz.form)) {
      CHECK_THROWS_WITH(check(sigma(0.4, 0.3), false), test::mentions("correlated noise"));
      continue;
    }
    check(sigma(0.4, 0.3), false);
    check(sigma(spreads, correlations), true);
    if (!ansatz.logarithmic) check_assembly_adjoint(ansatz, tangled(TangledEntries{}, false));
  }
}

TEST_CASE("the gradient through time matches finite differences") {
  const OperatorOptions form =
      GENERATE(OperatorOptions{.time_steps = 2},
               OperatorOptions{.columns = 4, .preconditioned = false, .box = 0.2, .time_steps = 2},
               OperatorOptions{.time_steps = 3, .kind = OperatorKind::cso});
  const bool constrained = GENERATE(false, true);
  CAPTURE(form.kind, form.preconditioned, constrained);
  const double dropout = constrained ? 0.3 : 0;
  PathCase test(form, constrained);
  const Tensor<double> gradient = test.gradient(Gradient::through_time, dropout);
  PathGradient<double, Cpu> path(test.model, test.network, test.members, {}, Gradient::through_time);
  const Tensor<double> weights = test.network.weights();
  for (std::uint64_t seed = 10; seed < 12; ++seed) {
    const Tensor<double> direction = random_normal<double>(weights.shape(), seed);
    const auto loss_at = [&](double step) {
      test.network.weights().assign(weights + step * direction);
      return path.loss(test.members, test.starts, 4, dropout);
    };
    const double slope = sum(gradient * direction);
    CAPTURE(slope);
    CHECK(std::abs((loss_at(1e-7) - loss_at(-1e-7)) / 2e-7 - slope) < 1e-6 * std::abs(slope));
  }
}

TEST_CASE("the solutions that are differentiated are those of a rollout") {
  const PathCase test({.time_steps = 3}, true);
  PathGradient<double, Cpu> path(test.model, test.network, test.members, {}, Gradient::through_time);
  path.loss(test.members, test.starts, 4);
  const Hypernetwork<float> rounded(
      test.network.sizes(), to_tensor<float, Cpu>(test.network.weights().shape(), test.network.weights().to_vector()));
  Rollout<Cpu> rollout(test.model, rounded, test.members, 3, false);
  const Trajectory expected = rollout(test.members, test.starts, split_key(4, 0))[1];
  const auto as_tensor = [](const std::vector<double>& theta) { return Tensor<double>({std::ssize(theta)}, theta); };
  const Tensor<double> first = as_tensor(expected.states.front());
  const Tensor<double> last = as_tensor(expected.states.back());
  CHECK(norm(path.final_states()[1] - last) < 1e-4 * norm(last - first));
}

TEST_CASE("training through time refuses a constraint on an integral") {
  const auto conserving = [](Parameters) {
    return Problem{Burgers{2}, logistic(0.2), {.horizon = 0.2}}.subject_to(at_most(integral(), 10));
  };
  CHECK_THROWS_WITH(train(Family({}, conserving),
                          {.steps = 1, .ansatz = {.widths = {4}}, .batch = 1, .gradient = Gradient::continuous}),
                    test::mentions("use the local gradient"));
}

TEST_CASE("the continuous adjoint approaches the exact gradient at the order of RK4") {
  std::vector<double> errors;
  for (const int steps : {1, 2, 4, 8}) {
    PathCase test({.time_steps = steps}, false);
    test.members = {tangled({.smooth = true}, false, 0.05), tangled({.speed = 2, .smooth = true}, false, 0.1)};
    const Tensor<double> exact = test.gradient(Gradient::through_time);
    const Tensor<double> continuous = test.gradient(Gradient::continuous);
    errors.push_back(norm(continuous - exact) / norm(exact));
  }
  CAPTURE(errors);
  for (std::size_t i = 1; i < errors.size(); ++i) CHECK(errors[i] < errors[i - 1] / 8);
  CHECK(std::log2(errors.front() / errors.back()) / 3 > 3.7);
  CHECK(errors.back() < 1e-7);
}

TEST_CASE("a batch's gradient through time is the mean of its parts'") {
  const PathCase test({.time_steps = 2}, false);
  const Gradient scheme = GENERATE(Gradient::through_time, Gradient::continuous);
  const Tensor<double> whole = test.gradient(scheme, 0.3);
  const Tensor<double> first = test.gradient(scheme, 0.3, 0, 1);
  const Tensor<double> second = test.gradient(scheme, 0.3, 1, 1);
  CHECK(norm(first + second - 2 * whole) < 1e-12 * norm(whole));
}

TEST_CASE("training through time lowers the loss and the error") {
  const auto front_at = [](Parameters p) { return Problem{Burgers{3}, logistic(p[0]), {.horizon = 0.2}}; };
  const Family family({{"shift", 0.1, 0.3}}, front_at);
  TrainOptions options{.form = {.points = 32, .iterations = 2, .width = 16, .blocks = 1, .time_steps = 2},
                       .ansatz = {.widths = {8}},
                       .batch = 4,
                       .learning_rate = 1e-2,
                       .dropout = 0.05,
                       .gradient = GENERATE(Gradient::through_time, Gradient::continuous),
                       .validations = 2};
  const auto error_after = [&](int steps, double loss_ratio) {
    options.steps = steps;
    const Model model = train(family, options);
    CHECK(model.training.loss <= loss_ratio * model.training.untrained_loss);
    const std::vector<double> x{0.3, -0.2, 0.5};
    return std::abs(solve(family({0.27}), model).value(x) - logistic(0.07)(x));
  };
  CHECK(error_after(60, 1.0 / 3) < error_after(1, 1) / 2);
}
