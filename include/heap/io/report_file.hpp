#pragma once

#include <heap/io/file_kind.hpp>
#include <heap/io/report/binding.hpp>
#include <heap/io/report/results.hpp>
#include <heap/io/report/statement.hpp>
#include <heap/learn/operator/model.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// One HTML page about a solution or a model, with no script and nothing to fetch.
namespace heap {

/// All text is shown as it is, never read as markup.
struct PageOptions {
  std::string title = "heap report";
  std::string notes{};                       // at the end of the page, such as the problem's file
  std::vector<double> through{};             // a point for the slices; by default the region's centre
  std::optional<Table> table{};              // its first rows are shown
  std::optional<TrainingRecord> training{};  // of the model that gave the solution
  /// The problem in its user's words, such as `ProblemFile::statement()`. By default, what the solution knows of it.
  std::vector<std::pair<std::string, std::string>> statement{};
};

namespace detail::html {

inline std::string warnings_of(const Report& report) {
  std::string items;
  for (const std::string& warning : report.warnings) items += element("li", warning);
  return items.empty() ? "" : "<ul class=\"warnings\">\n" + items + "</ul>\n";
}

inline std::string field_section(const Solution& solution) {
  const Report& report = solution.report();
  return section("The field", "It stands for u at all points and times, and is what the pictures below show.",
                 "<div class=\"prose\">" +
                     table({{"Estimated relative L2 error", number(report.error_estimate, 2)},
                            {"Error of the initial fit", number(report.fit_error, 2)},
                            {"Relative residual", number(report.residual, 2)},
                            {"Time steps", std::to_string(report.steps)},
                            {"Ansatz", concat(report.ansatz, "; ", report.parameters, " parameters")}}) +
                     "</div>\n");
}

inline std::string residual_section(const Solution& solution) {
  const Report& report = solution.report();
  const std::vector<double>& times = Access::data(solution)->surface().trajectory().times;
  Curve steps;
  for (std::size_t k = 0; k + 1 < times.size(); ++k) {
    if (times[k] == times[k + 1]) continue;  // an event
    steps.x.push_back(times[k]);
    steps.y.push_back(times[k + 1] - times[k]);
  }
  const Axis time{"t", false, 0, solution.horizon()};
  return section("Over time",
                 "The residual is by how much ∂t u misses the rate that the equation and its constraints ask for, on "
                 "fresh points. Much of it cancels over space and time, so the error is usually far smaller.",
                 line_chart("Relative residual", time, {"residual / rate", true},
                            {{"", report.residual_times, report.residuals}}) +
                     line_chart("Time steps", time, {"length", true}, {steps}));
}

inline std::string training_section(const TrainingRecord& record) {
  Curve loss{"validation", {}, {}};
  Curve best{"best so far", {}, {}};
  Curve gradient;
  for (const TrainingPoint& point : record.curve) {
    loss.x.push_back(point.step);
    loss.y.push_back(point.loss);
    best.y.push_back(best.y.empty() ? point.loss : std::min(best.y.back(), point.loss));
    gradient.y.push_back(point.gradient_norm);
  }
  best.x = gradient.x = loss.x;
  return section(
      "Training",
      concat("In ", record.steps, " steps and ", number(record.seconds, 3), " s, the validation loss went from ",
             number(record.untrained_loss, 3), " to ", number(record.loss, 3), "."),
      record.curve.empty() ? element("p", "The model holds no training curve.")
                           : line_chart("Loss", {"step"}, {"loss", true}, {loss, best}) +
                                 line_chart("Gradient", {"step"}, {"norm, before clipping", true}, {gradient}));
}

inline std::string finished_page(const PageOptions& options, std::string markup) {
  if (!options.notes.empty()) markup += element("h2", "Notes") + element("pre", options.notes);
  return page(options.title, markup + element("p", concat("Made by heap ", version, ".")));
}

}  // namespace detail::html

/// The results, the problem, the report, slices of the solution, where the constraints bind, and the residual over
/// time.
inline std::string to_html(const Solution& solution, const PageOptions& options = {}) {
  using namespace detail::html;
  const Slicer slicer(solution, options.through);
  std::string markup = warnings_of(options.table ? options.table->report : solution.report());
  if (options.table) markup += results_section(*options.table);
  markup += statement_section(solution, options.statement) + field_section(solution) + slices_section(slicer);
  if (solution.horizon() > 0) markup += constraints_section(slicer) + residual_section(solution);
  if (options.training) markup += training_section(*options.training);
  return finished_page(options, markup);
}

/// What the model is for, and its training curves. Of the options, only the title and the notes apply.
inline std::string to_html(const Model& model, const PageOptions& options = {}) {
  using namespace detail::html;
  std::vector<Row> rows{{"Equation", model.equation}, {"Dimensions", std::to_string(model.dim)}};
  for (const std::string& constraint : model.constraints) rows.push_back({"Constraint", constraint});
  for (const auto& [name, lower, upper] : model.coefficients) {
    rows.push_back({name, number(lower, 6) + (lower < upper ? " to " + number(upper, 6) : "")});
  }
  return finished_page(options, table(rows) + training_section(model.training));
}

/// A failed write leaves an older file at `path` whole.
inline void save_report(const Solution& solution, const std::filesystem::path& path, const PageOptions& options = {}) {
  detail::require_replaceable(path, FileKind::other);
  detail::write_text(path, to_html(solution, options));
}
inline void save_report(const Model& model, const std::filesystem::path& path, const PageOptions& options = {}) {
  detail::require_replaceable(path, FileKind::other);
  detail::write_text(path, to_html(model, options));
}

}  // namespace heap
