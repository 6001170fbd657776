#pragma once

#include <heap/evolve/evolution.hpp>
#include <heap/qp/apdhg/sampled.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <cmath>
#include <optional>
#include <vector>

#include "workload.hpp"

/// The solvers that need no training.
namespace heap::bench {

/// Burgers' travelling front, whose solution is known.
struct Front {
  static constexpr double horizon = 0.2;
  static constexpr double shift = 0.22;

  Problem problem;
  SolveOptions options;

  explicit Front(const Case& sizes) : problem{Burgers{sizes.dim}, logistic(shift), {.horizon = horizon}} {
    options.accuracy = static_cast<Accuracy>(sizes.accuracy);
    options.points = sizes.points;
    options.time_steps = sizes.steps;
    options.ansatz.use_symmetry = sizes.symmetry > 0;
    options.ansatz.use_formula = false;  // the peers fit a network, and make one pass
    options.seconds = 1e-9;
    options.seed = sizes.seed;
  }

  /// The same problem, stated as formulas.
  static Problem as_text(int dim) {
    const FormulaEquation burgers{
        .dim = dim, .sigma = 1.0 * dim, .rhs = "diffusion + d * (u - (2 + d) / (2 * d)) * sum(du)"};
    return {burgers, {"1 / (1 + exp(-shift - mean(x)))", {.constants = {{"shift", shift}}}}, {.horizon = horizon}};
  }

  /// Uniform in the region, one after another.
  static std::vector<double> test_points(int dim) {
    std::vector<double> points(std::size_t{1000} * dim);
    Random random{7};
    for (double& coordinate : points) coordinate = random.uniform(-1, 1);
    return points;
  }

  /// Relative L2, at the horizon.
  static double error_of(const Solution& solution) {
    const std::vector<double> points = test_points(solution.dim());
    const std::vector<double> values = solution.values(points);
    const Function exact = logistic(shift - horizon);
    double miss = 0;
    double size = 0;
    for (std::size_t p = 0; p < values.size(); ++p) {
      const double value = exact(Point(points).subspan(p * solution.dim(), solution.dim()));
      miss += square(values[p] - value);
      size += square(value);
    }
    return std::sqrt(miss / size);
  }
};

inline Effort effort_of(Accuracy accuracy, const Ansatz& ansatz, const Setting& setting) {
  return {accuracy, ansatz, setting};
}

/// A solution does not say how many steps its fit took, so this repeats the fit and counts its draws. Rejected time
/// steps are left out.
inline double operations_of(const Run& run, const SolveOptions& options) {
  Effort effort = effort_of(options.accuracy, run.ansatz, *run.setting);
  effort.fit.seed = split_key(options.seed, 2);
  const Index points = or_usual(options.points, static_cast<int>(effort.points));
  Index draws = 0;
  const auto counted = [&](PointSet& drawn, std::uint64_t key) {
    ++draws;
    run.setting->initial_points()(drawn, key);
  };
  Fitter<double, Cpu>(run.ansatz, points)(run.setting->initial, counted,
                                          random_parameters(run.ansatz, split_key(options.seed, 1)), effort.fit);
  // The last draw judges the fit, and the one before it may only have found the fit good enough.
  return Operations(run.ansatz, points).solve(draws - 2, run.trajectory.steps() * (options.time_steps > 0 ? 4 : 3));
}

/// `heap::solve`, with the choice of the ansatz and the fit. To count its operations takes as long again, twice.
template <Backend B, bool Counted, Solution (*Solve)(const Problem&, const SolveOptions&) = solve<B>>
void whole_solve(benchmark::State& state, const Case& sizes) {
  const Front front(sizes);
  std::optional<Solution> solution;
  const auto run = [&] { solution = Solve(front.problem, front.options); };
  Work work{.warm_ups = 0};
  if constexpr (Counted) {
    run();
    Access::data(*solution)->inspect([&](const Run& done) { work.operations = operations_of(done, front.options); });
  }
  measure<B>(state, work, run);
  state.counters["error"] = Front::error_of(*solution);
}

/// With the parsing, to compare with `whole_solve` of the policy class.
template <Backend B>
void formula_solve(benchmark::State& state, const Case& sizes) {
  const Front front(sizes);
  std::optional<Solution> solution;
  measure<B>(state, {.warm_ups = 0}, [&] { solution = solve<B>(Front::as_text(sizes.dim), front.options); });
  state.counters["error"] = Front::error_of(*solution);
}

/// The QP of the front at t = 0, on a rough fit of the plain network, with a cap that binds at many of the points.
template <Backend B>
struct FrontQp {
  static constexpr double cap = -0.2;
  static constexpr std::uint64_t key = 4;

  std::vector<Problem> members;
  Start start = prepare<double, B>(members, {.accuracy = Accuracy::draft, .ansatz = {.use_symmetry = false}});
  Tensor<double, B> theta{Shape{1, start.ansatz.parameters()}, start.fit.theta};
  Tensor<double, B> velocity{theta.shape()};
  GramSettings settings{.regularisation =
                            effort_of(Accuracy::standard, start.ansatz, detail::setting_of(members[0])).regularisation};
  Assembler<double, B> assembler;
  Operations operations;

  explicit FrontQp(const Case& sizes)
      : members{Front(sizes).problem.subject_to(rate_at_most(cap))},
        assembler(start.ansatz, members, {.points = or_usual(sizes.points, 1000)}),
        operations(start.ansatz, assembler.qp().count) {
    assembler.draw(key, 0.0);
    assembler.assemble(theta);
  }
};

/// With the assembly, it is one stage of a time step.
template <Backend B, bool WithAssembly>
void gram(benchmark::State& state, const Case& sizes) {
  FrontQp<B> in(sizes);
  GramSolver<double, B> solver(in.assembler.qp(), in.settings);
  const double assembly = WithAssembly ? in.operations.assembly() : 0;
  measure<B>(state, {assembly + in.operations.gram_solve(in.settings.iterations)}, [&] {
    if (WithAssembly) in.assembler.assemble(in.theta);
    solver.solve(in.velocity.view());
  });
  require_finite_result(in.velocity);
}

/// From zero to the tolerance that `Method::apdhg` has.
template <Backend B>
void apdhg(benchmark::State& state, const Case& sizes) {
  FrontQp<B> in(sizes);
  const auto run = [&] { return SampledApdhg<double, B>().solve(in.assembler.qp(), in.velocity.view()); };
  const Index iterations = run().iterations;
  measure<B>(state, {.operations = in.operations.apdhg(iterations), .warm_ups = 0}, run);
  state.counters["qp_iterations"] = static_cast<double>(iterations);
  require_finite_result(in.velocity);
}

}  // namespace heap::bench
