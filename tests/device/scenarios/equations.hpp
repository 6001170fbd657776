#pragma once

#include <device/scenario.hpp>
#include <heap/design/formula/formula_design.hpp>
#include <heap/evolve/assembly/assembler.hpp>
#include <heap/evolve/prepare.hpp>
#include <heap/finance/option.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/pde/equation/lambda_equation.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/solution/solve.hpp>
#include <support/formula_sample.hpp>

#include <vector>

namespace heap::test {

/// An equation that the library does not know, written as a user would.
struct ForcedAllenCahn {
  int dim;

  static Diffusion diffusion() { return isotropic(1.4); }
  HEAP_HD auto rhs(const auto& at) const {
    return at.diffusion + at.u - at.u * at.u * at.u + select(at.x(0) > 0, exp(-at.t), tanh(at.gradient(dim - 1)));
  }
};

/// Its drift and its σ, of two columns, depend on the point.
struct Wandering {
  int dim;
  int noises = 2;

  HEAP_HD auto diffusion(const auto& at, int i, int k) const { return 0.3 + 0.2 * sin(at.x(i) + at.t + k); }
  HEAP_HD auto drift(const auto& at, int i) const { return -at.x(i); }
  HEAP_HD auto rhs(const auto& at) const { return at.diffusion + at.drift - pow(at.u, 3); }
};

inline Problem capped_burgers(double shift = 0.2) {
  return Problem{Burgers{3}, logistic(shift), {.horizon = 0.2}}.subject_to(rate_at_most(-0.05));
}

/// Text with every operation of a program, a dense matrix among them.
inline Problem formula_problem(double correlation = 0.3) {
  const Definitions names{
      .constants = {{"A", {{1, -2, 0.5, 3}, {0.3, 0.1, -1, 2}, {2, 1, 1, -0.4}}}},
      .define = {{"y", "[x[0], x[1], x[2], t]"}, {"r", "sum(tanh(dot(A[j], y)) for j in range(d))"}}};
  const FormulaEquation equation{
      .dim = 3,
      .sigma = "0.5 + 0.2 * sin(x[i] + t)",
      .correlation = correlation,
      .drift = "-0.1 * dot(A[i], y)",
      .rhs =
          "diffusion + drift - dot(du, du) / (2 + cos(u)) + (r if x[0] > x[1] else max(x) - min(du)) + erf(u) "
          "+ (1 + abs(u))**1.5 * exp(-t) + log(1 + sqrt(2 + x[2]**2)) * (x[1] <= 0)",
      .definitions = names};
  return Problem{equation, {"r", names}, {.horizon = 0.3}}.subject_to(at_least("x[0] - t - 2"));
}

inline std::vector<detail::Ansatz> scenario_ansatzes(bool logarithmic) {
  std::vector<detail::Ansatz> all;
  const auto add = [&](const detail::FeatureMap& map, const std::vector<int>& widths = {13, 9}) {
    all.push_back({3, logarithmic, detail::NetworkForm{widths, map}});
  };
  add(detail::ScaledMap{0.7, 0.1});
  add(detail::ProjectedMap{{{0.5, 0.5, 0.5, 1, -1, 0}, {0.1, 0}}});
  add(detail::PooledMap{{2, -3}, {{1, 0.2, -0.3, 0.8}, {0, 0.1}}});
  add(detail::PooledMap{{1}, {{0.7}, {0}}, {0, 0.1, 0.2}, {{1, 0.5, 0.8}, {0.1, 0, 0.2}}});
  add(detail::RadialMap{0.5, {{1}, {0}}, {0, 0.1, 0.2}});
  if (!logarithmic) {
    add(detail::PeriodicMap{{0, 2}, 3.14});
    all.push_back({.dim = 3, .form = detail::ProductForm{.fundamental = {{0, 1, 2}, 3.14}, .rank = 2, .modes = 2}});
  }
  all.push_back(sample_formula(3, logarithmic));
  add(detail::ScaledMap{0.7, 0.1}, {4, 9});  // narrow enough for a weight root
  return all;
}

template <Real T, Backend B>
void assemble_each_ansatz(Notebook& book, const Problem& problem) {
  const std::vector<Problem> members(2, problem);
  for (const detail::Ansatz& ansatz : scenario_ansatzes(detail::setting_of(problem).logarithmic)) {
    detail::Assembler<T, B> assembler(ansatz, members, {.points = 45});
    assembler.draw(7, std::vector{0.1, 0.6});
    const auto theta = book.draw<T, B>({2, ansatz.parameters()}, 0.6);
    const detail::SampledQp<T, B>& qp = assembler.assemble(theta, 0.05);
    const std::string label = detail::concat(detail::setting_of(problem).name(), ", ", ansatz.describe(), ": ");
    book.note(label + "factors", qp.jacobian.factors());
    book.note(label + "target", qp.target);
    book.note(label + "bounds", qp.bounds);
  }
}

template <Real T, Backend B>
void assembly(Notebook& book) {
  const auto run = [&](const Problem& problem) { assemble_each_ansatz<T, B>(book, problem); };
  run(capped_burgers());
  run(Problem{Heat{3}, sine_product(1), {.horizon = 0.1}});
  run(Problem{ReactionDiffusion{3}, sine_wave(1.6), {.horizon = 1}}.subject_to(rate_at_least(-1).on(1, {0, 1})));
  const BlackScholes market{.dim = 3, .correlation = 0.3, .default_risk = true};
  run(Problem{market, max_call(1), {.horizon = 1, .region = {0.9, 1.1}}}
          .subject_to(theta_floor(0.02, 0.1))
          .subject_to(obstacle()));
  run(Problem{Wandering{3}, logistic(0), {.horizon = 0.3, .region = {{0, 1}, {-1, 1}, {2, 2}}}});
  run(pricing_problem(
      {{1, 1.2, 0.9}, {0.2, 0.3, 0.4}, {0, 0.01, 0.02}, {{1, 0.5, 0}, {0.5, 1, 0.2}, {0, 0.2, 1}}, 0.03},
      {max_call(1), 1}));
  const auto reverting =
      equation(3, isotropic(0.5), [](const auto& at) { return at.diffusion + at.drift - erf(at.u); });
  run(Problem{reverting.with_drift([](const auto& at, int i) { return 1 - at.x(i); }), logistic(0), {.horizon = 0.3}});
  run(formula_problem());
  run(Problem{ForcedAllenCahn{3}, logistic(0), {.horizon = 0.3}}.subject_to(at_least(identity() - derivative(0), 0.1)));
}

template <Backend B>
void fit(Notebook& book) {
  const Problem problem = capped_burgers();
  const SolveOptions options{
      .accuracy = Accuracy::draft, .points = 64, .ansatz = {.widths = {13, 9}, .use_symmetry = false}};
  const detail::FitResult result = detail::prepare<double, B>({&problem, 1}, options).fit;
  book.note("theta", result.theta, 1e-6);
  book.note("error", {result.error}, 1e-6);
}

inline constexpr double probe_points[] = {0, 0, 0, 0.5, -0.2, 0.9, -1, -1, -0.5};

template <Backend B>
void whole_solve(Notebook& book) {
  const SolveOptions options{
      .accuracy = Accuracy::draft, .points = 64, .ansatz = {.widths = {8, 6}, .use_formula = false}};
  book.note("values", solve<B>(capped_burgers(), options).values(probe_points), 1e-4);
  book.note("in float", solve<float, B>(capped_burgers(), options).values(probe_points), 1e-3);
}

/// With a soft kink and a network that modulates it, and with a matrix of the formula's own. A whole run with pools
/// amplifies rounding, so of those one velocity is compared.
template <Backend B>
void formula_solve(Notebook& book) {
  const SolveOptions options{.accuracy = Accuracy::draft, .points = 64, .ansatz = {.widths = {6}}};
  const Market market{{1, 1.1, 0.9}, {0.2, 0.3, 0.4}, 0, 0.3, 0.03};
  book.note("basket", solve<B>(pricing_problem(market, {basket_put(1), 0.5}), options).values(market.spots), 1e-7);

  const Problem worst = pricing_problem(market, {min_put(1), 0.5});
  const detail::Ansatz pooled =
      detail::formula_ansatz(detail::setting_of(worst), {.capacity = {true, true, 4, {6}}}).ansatz;
  auto theta = book.draw<double, B>({1, 1, pooled.parameters()}, 0.3);
  theta.view().slice(2, 0, 1).assign(0.2);  // the clock
  detail::Assembler<double, B> assembler(pooled, std::span(&worst, 1), {.points = 45});
  assembler.draw(7, 0.4);
  detail::GramSolver<double, B> solver(assembler.assemble(theta), {.regularisation = 1e-5});
  solver.expect(theta, 0.5);
  solver.solve(theta.view());
  book.note("velocity with pools", theta, 1e-7);

  const Problem waves{FormulaEquation{.dim = 3, .sigma = {1, 0.5, 0.7}, .rhs = "diffusion"},
                      "sum(cos(sum(x) + x[i]) + sin(sum(x) - 2 * x[i]) for i in range(d))",
                      {.horizon = 0.1}};
  book.note("waves", solve<B>(waves, {.accuracy = Accuracy::draft, .points = 64}).values(probe_points), 1e-7);
}

/// Sobol points about a far mode, with all derivatives; and paths that read the field.
template <Backend B>
void answers(Notebook& book) {
  const SolveOptions options{.accuracy = Accuracy::draft, .points = 64, .ansatz = {.widths = {4}}};
  const Market market{{1, 1.1}, {0.2, 0.3}, 0, 0.3, 0.03};
  const Answers exact =
      solve(pricing_problem(market, {basket_put(0.7), 0.5}), options)
          .template at<B>(market.spots, {.tolerance = 0.1, .gradient = true, .hessian = true, .rate = true});
  for (const Estimates& own : {Estimates{exact.values, exact.errors}, exact.gradients, exact.hessians, exact.rates})
    book.note("by Sobol points", own.values, 1e-8);

  const Problem reacting{FormulaEquation{.dim = 2, .sigma = "1 + 0.1 * sin(x[i])", .rhs = "diffusion - u * u"},
                         "2 + cos(x[0] + 2 * x[1])",
                         {.horizon = 0.05}};
  book.note("by paths", solve(reacting, options).template at<B>(market.spots, {.tolerance = 0.1}).values, 1e-7);
}

/// The fit and the layer at an event, and Sobol points over two periods with all sensitivities.
template <Backend B>
void events(Notebook& book) {
  const Market market{{1, 1.1}, {0.2, 0.3}, 0, 0.3, 0.03};
  const Option note{.payoff = "x[0] + x[1]", .maturity = 0.02, .events = {coupon({0.01}, "max(x[0] - 1, 0)")}};
  const Solution solution =
      solve<B>(pricing_problem(market, note), {.accuracy = Accuracy::draft, .points = 32, .ansatz = {.widths = {3}}});
  book.note("the field", solution.values(market.spots), 1e-5);
  const Answers found =
      solution.template at<B>(market.spots, {.tolerance = 0.3, .vega = true, .rho = true, .correlation = true});
  for (const Estimates& own : {found.vegas, found.rhos, found.correlations})
    book.note("sensitivities", own.values, 1e-8);
}

}  // namespace heap::test
