#pragma once

#include <heap/io/file_kind.hpp>
#include <heap/io/stored_problem.hpp>
#include <heap/learn/operator/model_fields.hpp>

#include <filesystem>
#include <string>

namespace heap {
namespace detail {

template <>
struct Members<Range> {
  static void visit(auto& range, const auto& visit) {
    visit("name", range.name), visit("lower", range.lower), visit("upper", range.upper);
  }
};

template <>
struct Members<TrainingPoint> {
  static void visit(auto& point, const auto& visit) {
    visit("step", point.step), visit("seconds", point.seconds), visit("loss", point.loss);
    visit("learning_rate", point.learning_rate), visit("gradient_norm", point.gradient_norm);
    visit("skipped", point.skipped);
  }
};

}  // namespace detail

/// Writes a model or a checkpoint as a safetensors file. A failed write leaves an older file at `path` whole.
/// `problem`, such as the text of a problem file, is kept in the metadata for whoever finds the file.
inline void save_model(const Model& model, const std::filesystem::path& path, const std::string& problem = "") {
  detail::validate(model);
  auto ansatz = detail::StoredAnsatz::of(model.learned.ansatz);
  detail::FieldWriter write("model", detail::model_format_version);
  if (!problem.empty()) write("problem", problem);
  detail::visit_fields(model, ansatz, write);
  write("checkpoint", model.is_checkpoint());
  if (model.learned.unfinished) detail::visit_checkpoint_fields(*model.learned.unfinished, write);
  std::optional<detail::StoredProblem> stated;
  if (model.problem) stated.emplace(*model.problem);
  write_problem(write, stated);
  detail::require_replaceable(path, FileKind::model);
  write.file.write(path);
}

inline Model load_model(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] {
    detail::FieldReader read(path, "model", detail::model_format_version, 3);
    Model model;
    detail::StoredAnsatz ansatz;
    detail::visit_fields(model, ansatz, read, read.format_version());
    model.learned.ansatz = ansatz.restored();
    bool is_checkpoint = false;
    if (read.format_version() >= 2) read("checkpoint", is_checkpoint);
    if (is_checkpoint) detail::visit_checkpoint_fields(model.learned.unfinished.emplace(), read);
    if (read.format_version() >= 3) model.problem = read_stored_problem(read);
    detail::validate(model);
    return model;
  });
}

}  // namespace heap
