#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/io/file_kind.hpp>
#include <heap/io/stored_problem.hpp>
#include <heap/solution/solve.hpp>
#include <heap/solution/solved_run.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

inline constexpr int solution_format_version = 2;

template <>
struct Members<Violation> {
  static void visit(auto& violation, const auto& visit) {
    visit("name", violation.name), visit("rms", violation.rms), visit("largest", violation.largest);
  }
};

/// All that a solution file holds beside its problem.
struct StoredSolution {
  int ansatz_version = ansatz_fields_version;
  StoredAnsatz ansatz{};
  Coverage coverage{};
  Report report{};
  std::vector<double> times{};
  std::vector<double> states{};  // a row for each time
  std::vector<double> slopes{};  // likewise; the last may be missing
  double relaxation = 0;
  std::uint64_t seed = 0;
  bool in_logarithms = false;
  bool is_soft = false;
  Accuracy accuracy = Accuracy::standard;
  double tolerance = 0;
  double allowed_seconds = 0;
  double work = 0;

  template <class Visitor>
  void visit_fields(Visitor& visit, int format_version) {
#define HEAP_FIELD(path) visit(#path, path)
    HEAP_FIELD(ansatz_version);
    require(ansatz_version <= ansatz_fields_version, "the solution's ansatz is of a later version; use a newer heap");
    ansatz.visit_fields(visit, ansatz_version);
    HEAP_FIELD(times), HEAP_FIELD(states), HEAP_FIELD(slopes);
    HEAP_FIELD(coverage.lower), HEAP_FIELD(coverage.upper), HEAP_FIELD(coverage.length);
    HEAP_FIELD(coverage.reach_together), HEAP_FIELD(coverage.reach_apart);
    HEAP_FIELD(coverage.logarithmic), HEAP_FIELD(coverage.periodic);
    HEAP_FIELD(coverage.lower_walls), HEAP_FIELD(coverage.upper_walls);
    HEAP_FIELD(report.error_estimate), HEAP_FIELD(report.fit_error), HEAP_FIELD(report.residual);
    HEAP_FIELD(report.violations), HEAP_FIELD(report.steps), HEAP_FIELD(report.parameters);
    HEAP_FIELD(report.ansatz), HEAP_FIELD(report.warnings);
    HEAP_FIELD(report.residual_times), HEAP_FIELD(report.residuals);
    if (format_version < 2) return;
    HEAP_FIELD(relaxation), HEAP_FIELD(seed), HEAP_FIELD(in_logarithms), HEAP_FIELD(is_soft);
    HEAP_FIELD(accuracy), HEAP_FIELD(tolerance), HEAP_FIELD(allowed_seconds), HEAP_FIELD(work);
    HEAP_FIELD(report.is_from_model);
#undef HEAP_FIELD
  }

  void validate(Index count) const {
    coverage.validate();
    heap::validate(SolveOptions{.accuracy = accuracy, .tolerance = tolerance, .seconds = allowed_seconds});
    require_finite(work, "work");
    require(coverage.dim() == ansatz.dim && coverage.logarithmic == ansatz.logarithmic,
            "the region does not match the ansatz");
    require(!times.empty() && !slopes.empty() && times[0] == 0 &&
                std::ranges::adjacent_find(times, std::greater{}) == times.end(),
            "times must rise from 0");
    require(count > 0 && std::ssize(states) == std::ssize(times) * count, "states has ", states.size(),
            " numbers, expected ", times.size(), " rows of ", count);
    require(slopes.size() == states.size() || std::ssize(slopes) + count == std::ssize(states), "slopes has ",
            slopes.size(), " numbers, which does not match states");
    require(report.residual_times.size() == report.residuals.size(), "the residuals do not match their times");
  }
};

/// The times of the events must stand twice in the trajectory, and no others.
inline void require_event_steps(const Run& run) {
  const Trajectory& path = run.trajectory;
  std::vector<double> repeated;
  for (Index k = 0; k < path.steps(); ++k) {
    if (path.times[k] == path.times[k + 1]) repeated.push_back(path.times[k]);
  }
  const std::span<const Instant> instants =
      run.setting != nullptr ? run.setting->timetable.instants() : std::span<const Instant>();
  require(std::ranges::equal(repeated, instants, {}, {}, &Instant::t) &&
              (repeated.empty() || path.slopes.size() == path.states.size()),
          "times must rise from 0, and repeat only at the events");
}

inline std::vector<double> joined(const std::vector<std::vector<double>>& rows) {
  std::vector<double> numbers;
  for (const std::vector<double>& row : rows) numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

inline std::vector<std::vector<double>> split_rows(const std::vector<double>& numbers, Index count) {
  std::vector<std::vector<double>> list;
  for (auto row = numbers.begin(); row != numbers.end(); row += count) list.emplace_back(row, row + count);
  return list;
}

/// Calls use(file) with what a solution's file holds.
template <class Use>
auto with_solution_file(const Solution& solution, const std::string& problem, const Use& use) {
  const Run& run = Access::data(solution)->run();
  const Surface& surface = Access::data(solution)->surface();
  StoredSolution stored{.ansatz = StoredAnsatz::of(surface.ansatz()),
                        .coverage = surface.coverage(),
                        .report = solution.report(),
                        .times = surface.trajectory().times,
                        .states = joined(surface.trajectory().states),
                        .slopes = joined(surface.trajectory().slopes),
                        .relaxation = run.relaxation,
                        .seed = run.seed,
                        .in_logarithms = run.in_logarithms,
                        .is_soft = run.is_soft,
                        .accuracy = run.accuracy,
                        .tolerance = run.tolerance,
                        .allowed_seconds = run.allowed_seconds,
                        .work = run.work};
  FieldWriter writer("solution", solution_format_version);
  if (!problem.empty()) writer.file.metadata["problem"] = problem;
  stored.visit_fields(writer, solution_format_version);
  std::optional<StoredProblem> stated;
  if (const std::optional<Problem> solved = solution.problem()) stated.emplace(*solved);
  write_problem(writer, stated);
  return use(writer.file);
}

inline Solution read_solution(SafetensorsReader file) {
  FieldReader reader(std::move(file), "solution", solution_format_version, 2);
  StoredSolution stored;
  stored.visit_fields(reader, reader.format_version());
  const Ansatz ansatz = stored.ansatz.restored();
  const Index count = ansatz.parameters();
  stored.validate(count);
  Run run{.setting = nullptr,
          .ansatz = ansatz,
          .trajectory = {stored.times, split_rows(stored.states, count), split_rows(stored.slopes, count)},
          .fit_error = stored.report.fit_error,
          .relaxation = stored.relaxation,
          .seed = stored.seed,
          .in_logarithms = stored.in_logarithms,
          .is_soft = stored.is_soft,
          .accuracy = stored.accuracy,
          .tolerance = stored.tolerance,
          .allowed_seconds = stored.allowed_seconds,
          .work = stored.work};
  if (const auto problem = reader.format_version() >= 2 ? read_stored_problem(reader) : std::nullopt) {
    run.setting = Access::data(*problem);
    require(problem->dim() == ansatz.dim && run.setting->logarithmic == ansatz.logarithmic &&
                problem->horizon() == stored.times.back() && run.relaxation > 0,
            "the problem does not match the solution");
  }
  require_event_steps(run);
  return Access::make<Solution>(std::make_shared<const SolvedRun>(stored.coverage, stored.report, std::move(run)));
}

}  // namespace detail

/// Writes a safetensors file, with the solution's problem and report. A failed write leaves an older file at `path`
/// whole. `problem`, such as the text of a problem file, is kept in the metadata for whoever finds the file.
inline void save_solution(const Solution& solution, const std::filesystem::path& path,
                          const std::string& problem = "") {
  detail::require_replaceable(path, FileKind::solution);
  detail::with_solution_file(solution, problem, [&](const detail::SafetensorsWriter& file) { file.write(path); });
}

/// The loaded solution gives the saved one's answers bit for bit, on the same machine, and needs none of its code.
inline Solution load_solution(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return detail::read_solution(detail::SafetensorsReader(path)); });
}

/// What `save_solution` would write, to send elsewhere.
inline std::string to_bytes(const Solution& solution) {
  return detail::with_solution_file(solution, "", [](const detail::SafetensorsWriter& file) { return file.bytes(); });
}

inline Solution solution_from_bytes(std::string_view bytes) {
  return detail::read_solution(detail::SafetensorsReader::of_bytes(bytes));
}

}  // namespace heap
