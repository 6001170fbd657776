#pragma once

#include <heap/evolve/report.hpp>
#include <heap/io/json.hpp>
#include <heap/learn/model.hpp>
#include <heap/qp/sparse_qp.hpp>

#include <string>
#include <string_view>
#include <vector>

/// Results as JSON objects, each on one line. A number that is not finite becomes `null`.
namespace heap::detail {

struct RunFacts {
  std::string_view method;
  std::string_view device;
  double seconds;
};

/// File names in a message need not be UTF-8.
inline std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

inline std::string solution_json(const std::vector<double>& values, const Report& report, const RunFacts& run) {
  Json violations = Json::array();
  for (const Violation& v : report.violations) {
    violations.push_back({{"name", v.name}, {"rms", v.rms}, {"largest", v.largest}});
  }
  return one_line({{"status", "solved"},
                   {"values", values},
                   {"error_estimate", report.error_estimate},
                   {"warnings", report.warnings},
                   {"report",
                    {{"fit_error", report.fit_error},
                     {"residual", report.residual},
                     {"violations", violations},
                     {"steps", report.steps},
                     {"parameters", report.parameters},
                     {"ansatz", report.ansatz}}},
                   {"method", run.method},
                   {"device", run.device},
                   {"seconds", run.seconds}});
}

inline std::string training_json(const Model& model, const std::string& path, std::string_view device) {
  return one_line({{"status", "trained"},
                   {"model", path},
                   {"steps", model.training.steps},
                   {"seconds", model.training.seconds},
                   {"untrained_loss", model.training.untrained_loss},
                   {"loss", model.training.loss},
                   {"device", device}});
}

inline std::string qp_json(const QpSolution& solution) {
  const QpReport& report = solution.report;
  Json json{{"status", to_string(report.status)},
            {"x", solution.x},
            {"y", solution.y},
            {"objective", report.residuals.objective},
            {"violation", report.residuals.violation},
            {"stationarity", report.residuals.stationarity},
            {"gap", report.residuals.gap},
            {"kkt_error", report.residuals.error},
            {"iterations", report.iterations}};
  if (!solution.certificate.empty()) json["certificate"] = solution.certificate;
  if (report.status == QpStatus::infeasible) json["conflict"] = report.conflict;
  return one_line(json);
}

inline std::string failure_json(std::string_view status, const std::string& cause) {
  return one_line({{"status", status}, {"error", cause}});
}

}  // namespace heap::detail
