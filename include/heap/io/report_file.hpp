#pragma once

#include <heap/io/file_kind.hpp>
#include <heap/io/report/binding.hpp>
#include <heap/io/table_file.hpp>
#include <heap/learn/operator/model.hpp>

#include <filesystem>
#include <optional>
#include <string>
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
};

namespace detail::html {

inline std::string summary(const Solution& solution, const Report& report) {
  std::string warnings;
  for (const std::string& warning : report.warnings) warnings += element("li", warning);
  return (warnings.empty() ? "" : "<ul class=\"warnings\">\n" + warnings + "</ul>\n") +
         table({{"Estimated relative L2 error", number(report.error_estimate, 2)},
                {"Error of the initial fit", number(report.fit_error, 2)},
                {"Relative residual", number(report.residual, 2)},
                {"Dimensions", std::to_string(solution.dim())},
                {"Horizon", concat(number(solution.horizon(), 6), ", in ", report.steps, " steps")},
                {"Ansatz", concat(report.ansatz, "; ", report.parameters, " parameters")}});
}

inline std::string table_section(const Table& results) {
  constexpr Index most_rows = 20;
  constexpr Index most_of_a_kind = 2;
  validate(results);
  const std::vector<std::string> headings = column_headings(results);
  std::vector<Row> rows(1 + std::min(results.rows(), most_rows));
  bool cut = results.rows() > most_rows;
  Index first = 0;
  for (const Column& column : results.columns) {
    const Index width = results.width(column);
    for (Index k = 0; k < std::min(width, most_of_a_kind); ++k) {
      rows[0].push_back(headings[first + k]);
      for (Index row = 1; row < std::ssize(rows); ++row)
        rows[row].push_back(number(column.numbers[(row - 1) * width + k], 6));
    }
    cut |= width > most_of_a_kind;
    first += width;
  }
  return section("Results", cut ? "The first rows and coordinates only." : "", table(rows));
}

inline std::string residual_section(const Solution& solution) {
  const Report& report = solution.report();
  const std::vector<double>& times = Access::data(solution)->surface().trajectory().times;
  Curve steps;
  for (std::size_t k = 0; k + 1 < times.size(); ++k) {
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

/// The report and its warnings, slices of the solution, where the constraints bind, and the residual over time.
inline std::string to_html(const Solution& solution, const PageOptions& options = {}) {
  using namespace detail::html;
  const Slicer slicer(solution, options.through);
  std::string markup = summary(solution, options.table ? options.table->report : solution.report());
  if (options.table) markup += table_section(*options.table);
  markup += slices_section(slicer) + constraints_section(slicer) + residual_section(solution);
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
