#pragma once

#include "../../examples/heap/engine_qp.hpp"
#include "job.hpp"

namespace heap::python {

/// From rows of (row, column, value).
inline std::vector<Triplet> triplets_of(const InArray& table) {
  const std::span<const double> numbers = span_of(table);
  std::vector<Triplet> entries;
  for (std::size_t k = 0; k + 2 < numbers.size(); k += 3)
    entries.push_back({static_cast<Index>(numbers[k]), static_cast<Index>(numbers[k + 1]), numbers[k + 2]});
  return entries;
}

/// `given` has the fields of `SparseQp`, and the x and y to start from.
inline nb::dict solve_program(Job& job, const nb::dict& given, std::optional<double> tolerance, Index max_iterations) {
  const auto vector = [&](const char* name) {
    const auto array = nb::cast<InArray>(given[name]);
    return std::vector<double>(array.data(), array.data() + array.size());
  };
  const SparseQp qp{triplets_of(nb::cast<InArray>(given["q"])),
                    vector("c"),
                    nb::cast<double>(given["constant"]),
                    triplets_of(nb::cast<InArray>(given["a"])),
                    vector("b"),
                    nb::cast<Index>(given["equalities"]),
                    vector("lower"),
                    vector("upper")};
  const QpSolution start{vector("x"), vector("y")};
  QpSolution solution = job.run([&] {
    return program::solve_qp_on_cpu(
        qp, {.tolerance = tolerance, .max_iterations = max_iterations}, start, [&](const QpIterate<double>& at) {
          job.loss = at.residuals.error;
          job.reach(static_cast<double>(at.iteration) / static_cast<double>(max_iterations));
          return true;
        });
  });
  const QpReport& report = solution.report;
  nb::dict result;
  result["status"] = std::string(to_string(report.status));
  result["x"] = to_array(std::move(solution.x));
  result["y"] = to_array(std::move(solution.y));
  result["certificate"] = to_array(std::move(solution.certificate));
  result["objective"] = report.residuals.objective;
  result["violation"] = report.residuals.violation;
  result["kkt_error"] = report.residuals.error;
  result["iterations"] = report.iterations;
  return result;
}

inline void bind_qp(nb::module_& module) {
  module.def("solve_qp", solve_program, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace heap::python
