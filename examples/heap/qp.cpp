#include "qp.hpp"

#include <heap/io/qp_file.hpp>

#include <cmath>
#include <cstdio>
#include <iostream>

#include "engine_qp.hpp"
#include "progress_line.hpp"
#include "results.hpp"

namespace heap::program {
namespace {

std::string cause_of(const QpReport& report) {
  switch (report.status) {
    case QpStatus::infeasible:
      return text_of("infeasible: every x within the bounds misses some row by at least ", report.conflict);
    case QpStatus::unbounded:
      return "unbounded: the objective falls without end along a feasible ray";
    case QpStatus::diverged:
      return "diverged: the numbers overflowed; rescale the program";
    default:
      return text_of("not converged: the KKT error is ", report.residuals.error, " after ", report.iterations,
                     " iterations; raise --max-iterations or --tolerance");
  }
}

}  // namespace

ExitStatus qp_command(const QpArguments& arguments) {
  const SparseQp qp = read_qp(arguments.file);
  ApdhgOptions options{.tolerance = arguments.tolerance};
  options.max_iterations = arguments.max_iterations.value_or(options.max_iterations);
  const double tolerance = arguments.tolerance.value_or(1);
  insist(std::isfinite(tolerance) && tolerance > 0, "--tolerance must be positive and finite, got ", tolerance);
  const QpSolution solution = in_file(arguments.file, [&] {
    ProgressLine line;
    return solve_qp_on_cpu(qp, options, {}, [&](const QpIterate<double>& at) {
      if (at.iteration % 64 == 0) line.show("iteration %td  KKT error %.1e", at.iteration, at.residuals.error);
      return true;
    });
  });

  const QpReport& report = solution.report;
  const bool solved = report.status == QpStatus::solved;
  if (arguments.json) {
    std::cout << qp_json(solution) << '\n';
  } else if (solved) {
    std::cout.precision(12);
    for (const double value : solution.x) std::cout << value << '\n';
    std::cout.flush();
    std::fprintf(stderr, "objective   %.10g\nviolation   %.1e\nKKT error   %.1e\niterations  %td\n",
                 report.residuals.objective, report.residuals.violation, report.residuals.error, report.iterations);
  }
  if (!solved) std::cerr << "heap: " << cause_of(report) << '\n';
  return solved ? answered : run_failed;
}

}  // namespace heap::program
