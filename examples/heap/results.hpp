#pragma once

#include <heap/learn/operator/model.hpp>
#include <heap/qp/sparse_qp.hpp>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

/// Results as JSON objects, each on one line. A number that is not finite becomes `null`.
namespace heap::program {

using Json = nlohmann::json;

/// File names in a message need not be UTF-8.
inline std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

inline std::string training_json(const Model& model, const std::string& path, std::string_view device) {
  return one_line({{"status", model.is_checkpoint() ? "interrupted" : "trained"},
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

}  // namespace heap::program
