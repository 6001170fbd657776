#pragma once

#include <heap/io/report_file.hpp>
#include <heap/io/solution_file.hpp>

#include "problem.hpp"

namespace heap::python {

/// `asked` has the fields of `AnswerOptions`. The arrays are flat, and empty where nothing was found.
inline nb::dict answers_at(const Solution& solution, Job& job, const InArray& points, const nb::dict& asked,
                           const std::string& device) {
  const auto flag = [&](const char* name) { return nb::cast<bool>(asked[name]); };
  const AnswerOptions options{.time = nb::cast<double>(asked["time"]),
                              .tolerance = nb::cast<double>(asked["tolerance"]),
                              .seconds = nb::cast<double>(asked["seconds"]),
                              .gradient = flag("gradient"),
                              .hessian = flag("hessian"),
                              .hessian_diagonal = flag("hessian_diagonal"),
                              .rate = flag("rate"),
                              .most_points = nb::cast<int>(asked["most_points"]),
                              .seed = nb::cast<std::uint64_t>(asked["seed"]),
                              .vega = flag("vega"),
                              .rho = flag("rho"),
                              .correlation = flag("correlation"),
                              .progress = [&](double share) { job.reach(share); }};
  Answers answers = job.run([&] {
    const program::Workload work =
        program::answers_workload(solution.dim(), std::ssize(span_of(points)) / solution.dim(), options);
    Answers found = (solution.*program::choose_engine(device, work).at)(span_of(points), options);
    std::vector<std::string> warnings = solution.report_so_far().value_or(Report{}).warnings;
    detail::update_warnings(warnings, found);
    found.warnings = std::move(warnings);
    return found;
  });
  nb::dict result;
  const auto put = [&](const std::string& values, const std::string& errors, Estimates estimates) {
    result[values.c_str()] = to_array(std::move(estimates.values));
    result[errors.c_str()] = to_array(std::move(estimates.errors));
  };
  put("values", "errors", {std::move(answers.values), std::move(answers.errors)});
  put("lower", "upper", {std::move(answers.lower), std::move(answers.upper)});
  for (const auto& [name, estimates] :
       {std::pair("gradient", &answers.gradients), std::pair("hessian", &answers.hessians),
        std::pair("hessian_diagonal", &answers.hessian_diagonals), std::pair("rate", &answers.rates),
        std::pair("vega", &answers.vegas), std::pair("rho", &answers.rhos),
        std::pair("correlation", &answers.correlations)}) {
    put(name + std::string("s"), name + std::string("_errors"), std::move(*estimates));
  }
  result["is_refined"] = answers.is_refined;
  result["warnings"] = answers.warnings;
  return result;
}

inline void read_field(const Solution& solution, Job& job, const std::string& name, const InArray& points, double t,
                       const OutArray& out) {
  using enum detail::Quantity;
  const detail::Quantity quantity = name == "value"      ? value
                                    : name == "gradient" ? gradient
                                    : name == "hessian"  ? hessian
                                    : name == "rate"     ? rate
                                                         : hessian_diagonal;
  job.run([&] {
    const std::vector<double> found = detail::field_of(solution, quantity, span_of(points), t);
    detail::require(found.size() == out.size(), "out has ", out.size(), " entries, expected ", found.size());
    std::ranges::copy(found, out.data());
  });
}

inline std::pair<std::vector<Index>, std::string> far_points(const Solution& solution, const InArray& points, double t,
                                                             bool are_refined) {
  const nb::gil_scoped_release released;
  return detail::untrusted_points(solution, span_of(points), t, are_refined);
}

inline nb::dict report_of(const Solution& solution, Job& job) {
  const Report report = job.run([&] { return solution.report(); });
  nb::list violations;
  for (const Violation& own : report.violations) violations.append(nb::make_tuple(own.name, own.rms, own.largest));
  nb::dict result;
  result["error_estimate"] = report.error_estimate;
  result["fit_error"] = report.fit_error;
  result["is_from_model"] = report.is_from_model;
  result["residual"] = report.residual;
  result["violations"] = violations;
  result["steps"] = report.steps;
  result["parameters"] = report.parameters;
  result["ansatz"] = report.ansatz;
  result["warnings"] = report.warnings;
  return result;
}

/// Those that can bind at some points and not at others.
inline std::vector<const detail::ConstraintData*> inequalities(const Solution& solution) {
  std::vector<const detail::ConstraintData*> found;
  const auto& setting = detail::Access::data(solution)->request().setting;
  if (setting == nullptr) return found;
  for (const detail::ConstraintData& constraint : setting->constraints) {
    if (detail::can_bind(constraint)) found.push_back(&constraint);
  }
  return found;
}

inline nb::object binds_at(const Solution& solution, Job& job, std::size_t which, const InArray& points, double t) {
  return to_array(job.run([&] {
    const detail::Run& run = detail::Access::data(solution)->run();
    return detail::binding_of(run, *inequalities(solution).at(which))
        .at(t, detail::PointSet::of(solution.dim(), span_of(points)));
  }));
}

/// What the report's page would draw: the point that its slices go through, its two axes, and the ends of every axis.
inline nb::tuple view_of_region(const Solution& solution, const std::vector<double>& through) {
  const detail::html::Slicer slicer(solution, through);
  std::vector<std::pair<double, double>> ends;
  for (int i = 0; i < solution.dim(); ++i) ends.emplace_back(slicer.scale(i).lower, slicer.scale(i).upper);
  return nb::make_tuple(slicer.through(), slicer.liveliest_axes(2), ends);
}

inline std::string page_of(const Solution& solution, Job& job, const std::string& title, const ProblemFile* file) {
  return job.run([&] {
    PageOptions page{.title = title};
    if (file != nullptr) page.statement = file->statement();
    return to_html(solution, page);
  });
}

inline void bind_solution(nb::module_& module) {
  using Path = std::filesystem::path;
  nb::class_<Solution>(module, "Solution")
      .def_static("load", [](Job& job, const Path& path) { return job.run([&] { return load_solution(path); }); })
      .def_static("from_bytes", [](const nb::bytes& bytes) { return solution_from_bytes(view_of(bytes)); })
      .def("save", [](const Solution& own, Job& job, const Path& path,
                      const std::string& problem) { job.run([&] { save_solution(own, path, problem); }); })
      .def("to_bytes", [](const Solution& own, Job& job) { return to_python(job.run([&] { return to_bytes(own); })); })
      .def_prop_ro("dim", &Solution::dim)
      .def_prop_ro("horizon", &Solution::horizon)
      .def_prop_ro("region", [](const Solution& own) { return flat_region(own); })
      .def_prop_ro("spots",
                   [](const Solution& own) { return own.problem() ? own.problem()->spots() : std::vector<double>(); })
      .def_prop_ro("has_prices", [](const Solution& own) { return detail::Access::data(own)->coverage().logarithmic; })
      .def_prop_ro("has_volatilities",
                   [](const Solution& own) { return own.problem() && own.problem()->equation().has_volatilities(); })
      .def_prop_ro("is_european",
                   [](const Solution& own) { return own.problem() && detail::is_european(*own.problem()); })
      .def_prop_ro("run_warnings", [](const Solution& own) { return detail::Access::data(own)->run().warnings; })
      .def_prop_ro("inequalities",
                   [](const Solution& own) {
                     std::vector<std::string> names;
                     for (const detail::ConstraintData* constraint : inequalities(own))
                       names.push_back(constraint->name);
                     return names;
                   })
      .def_prop_ro("has_field", &Solution::has_field)
      .def("solve_field",
           [](const Solution& own, Job& job) { job.run([&] { own.solve_field(job.through_passes()); }); })
      .def("at", answers_at)
      .def("read", read_field)
      .def("far_points", far_points)
      .def("report", report_of)
      .def("binds", binds_at)
      .def("view", view_of_region)
      .def("page", page_of, nb::arg(), nb::arg(), nb::arg().none());
  module.attr("field_warning") = detail::field_warning;
  module.def("stored_problem", [](const Path& path) { return detail::SafetensorsReader(path).metadata("problem"); });
  module.def("write_page", [](const Path& path, const std::string& page) {
    require_writable(path, FileKind::other);
    detail::write_text(path, page);
  });
}

}  // namespace heap::python
