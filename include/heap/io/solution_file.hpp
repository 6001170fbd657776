#pragma once

#include <heap/ansatz/stored_ansatz.hpp>
#include <heap/io/fields.hpp>
#include <heap/solution/surface.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

inline constexpr int solution_format_version = 1;

template <>
struct Members<Violation> {
  static void visit(auto& violation, const auto& visit) {
    visit("name", violation.name), visit("rms", violation.rms), visit("largest", violation.largest);
  }
};

/// All that a solution file holds.
struct StoredSolution {
  int ansatz_version = ansatz_fields_version;
  StoredAnsatz ansatz{};
  Coverage coverage{};
  Report report{};
  std::vector<double> times{};
  std::vector<double> states{};  // a row for each time
  std::vector<double> slopes{};  // likewise; the last may be missing

  template <class Visitor>
  void visit_fields(Visitor& visit) {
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
#undef HEAP_FIELD
  }

  void validate() const {
    const Index count = ansatz.restored().parameters();
    coverage.validate();
    require(coverage.dim() == ansatz.dim && coverage.logarithmic == ansatz.logarithmic,
            "the region does not match the ansatz");
    require(
        times.size() >= 2 && times[0] == 0 && std::ranges::adjacent_find(times, std::greater_equal{}) == times.end(),
        "times must rise from 0");
    require(count > 0 && std::ssize(states) == std::ssize(times) * count, "states has ", states.size(),
            " numbers, expected ", times.size(), " rows of ", count);
    require(slopes.size() == states.size() || std::ssize(slopes) + count == std::ssize(states), "slopes has ",
            slopes.size(), " numbers, which does not match states");
    require(report.residual_times.size() == report.residuals.size(), "the residuals do not match their times");
  }
};

inline std::vector<double> joined(const std::vector<std::vector<double>>& rows) {
  std::vector<double> numbers;
  for (const std::vector<double>& row : rows) numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

class LoadedSolution final : public SurfaceState {
 public:
  explicit LoadedSolution(StoredSolution stored)
      : stored_(std::move(stored)),
        ansatz_(stored_.ansatz.restored()),
        trajectory_{stored_.times, rows(std::move(stored_.states)), rows(std::move(stored_.slopes))},
        surface_(ansatz_, trajectory_, stored_.coverage) {}

  const Surface& surface() const override { return surface_; }
  const Report& report() const override { return stored_.report; }
  void inspect_run(const std::function<void(const Run&)>& /*inspect*/) const override {}

  Violation violation(const ConstraintData& /*constraint*/) const override {
    reject("violation needs the problem, which a solution from a file lacks; report().violations has those measured");
  }

 private:
  std::vector<std::vector<double>> rows(std::vector<double> numbers) const {
    const Index count = ansatz_.parameters();
    std::vector<std::vector<double>> list;
    for (auto row = numbers.begin(); row != numbers.end(); row += count) list.emplace_back(row, row + count);
    return list;
  }

  StoredSolution stored_;
  Ansatz ansatz_;
  Trajectory trajectory_;
  Surface surface_;
};

}  // namespace detail

/// Writes a safetensors file, with the solution's report. A failed write leaves an older file at `path` whole.
/// `problem`, such as the text of a problem file, is kept in the metadata for whoever finds the file.
inline void save_solution(const Solution& solution, const std::filesystem::path& path,
                          const std::string& problem = "") {
  const detail::Surface& surface = detail::Access::data(solution)->surface();
  detail::StoredSolution stored{.ansatz = detail::StoredAnsatz::of(surface.ansatz()),
                                .coverage = surface.coverage(),
                                .report = solution.report(),
                                .times = surface.trajectory().times,
                                .states = detail::joined(surface.trajectory().states),
                                .slopes = detail::joined(surface.trajectory().slopes)};
  detail::FieldWriter writer("solution", detail::solution_format_version);
  if (!problem.empty()) writer.file.metadata["problem"] = problem;
  stored.visit_fields(writer);
  writer.file.write(path);
}

/// The loaded solution gives the saved one's answers bit for bit, on the same machine, and needs none of its code.
inline Solution load_solution(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] {
    detail::FieldReader reader(path, "solution", detail::solution_format_version);
    detail::StoredSolution stored;
    stored.visit_fields(reader);
    stored.validate();
    return detail::Access::make<Solution>(std::make_shared<const detail::LoadedSolution>(std::move(stored)));
  });
}

}  // namespace heap
