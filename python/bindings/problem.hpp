#pragma once

#include <heap/io/problem_file.hpp>

#include "../../examples/heap/engine.hpp"
#include "job.hpp"

namespace heap::python {

std::vector<double> flat_region(const auto& problem_or_solution) {
  std::vector<double> ends;
  for (int i = 0; i < problem_or_solution.dim(); ++i)
    ends.insert(ends.end(), {problem_or_solution.region(i).lower, problem_or_solution.region(i).upper});
  return ends;
}

/// `settings` is like the file's "solver", and overrides it.
inline Solution solve_file(Job& job, const ProblemFile& file, const std::string& settings, const std::string& precision,
                           bool on_demand, std::uint64_t seed, const std::string& device) {
  return job.run([&] {
    const detail::Json json = detail::parse_json(settings);
    SolveOptions options = file.solve_options();
    if (json.contains("accuracy")) options.tolerance = 0;
    if (json.contains("method")) options.iterations = 0;
    if (json.contains("iterations")) options.method = Method::apdhg;
    read_solver(detail::JsonValue(json), options);
    options.seed = seed;
    options.on_demand = on_demand;
    options.progress = job.through_passes();
    const Problem problem = file.problem();
    const program::Engine engine = program::choose_engine(device, program::solve_workload(problem, options));
    Solution solution = engine.solve(problem, options, precision);
    if (solution.has_field()) solution.report();
    return solution;
  });
}

inline void bind_problem(nb::module_& module) {
  nb::class_<ProblemFile>(module, "ProblemFile")
      .def_static("parse", [](Job& job, const std::string& text) { return job.run([&] { return ProblemFile(text); }); })
      .def_static("read", [](Job& job,
                             const std::filesystem::path& path) { return job.run([&] { return read_problem(path); }); })
      .def_static("write",
                  [](const std::filesystem::path& path, const std::string& text) {
                    detail::require(text.size() <= ProblemFile::limit_mib << 20, path.string(),
                                    ": the problem is larger than a file's limit of ", ProblemFile::limit_mib,
                                    " MiB; pickle it instead");
                    require_writable(path, FileKind::other);
                    detail::write_text(path, text);
                  })
      .def_prop_ro("text", &ProblemFile::text)
      .def_prop_ro("dim", [](const ProblemFile& file) { return file.problem().dim(); })
      .def_prop_ro("horizon", [](const ProblemFile& file) { return file.problem().horizon(); })
      .def_prop_ro("region", [](const ProblemFile& file) { return flat_region(file.problem()); })
      .def("solve", [](const ProblemFile& file, Job& job, const std::string& settings, const std::string& precision,
                       bool on_demand, std::uint64_t seed, const std::string& device) {
        return solve_file(job, file, settings, precision, on_demand, seed, device);
      });
}

}  // namespace heap::python
