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

template <>
struct Members<Guide::Held> {
  static void visit(auto& held, const auto& visit) {
    visit("place", held.place), visit("event", held.event), visit("role", held.role);
  }
};

template <>
struct Members<Guide> {
  static void visit(auto& guide, const auto& visit) {
    visit("reads", guide.reads), visit("powers", guide.powers), visit("pairs", guide.pairs);
    visit("free", guide.free), visit("periods", guide.periods), visit("held", guide.held);
    visit("gain", guide.gain), visit("damping", guide.damping), visit("error", guide.error);
  }
};

/// Calls use(file) with what a model's file holds.
template <class Use>
auto with_model_file(const Model& model, const std::string& problem, const Use& use) {
  validate(model);
  auto ansatz = StoredAnsatz::of(model.learned.ansatz);
  FieldWriter write("model", model_format_version);
  if (!problem.empty()) write("problem", problem);
  visit_fields(model, ansatz, write);
  write("guided", model.learned.guide.has_value());
  if (model.learned.guide) write("guide", *model.learned.guide);
  write("checkpoint", model.is_checkpoint());
  if (model.learned.unfinished) visit_checkpoint_fields(*model.learned.unfinished, write);
  std::optional<StoredProblem> stated;
  if (model.problem) stated.emplace(*model.problem);
  write_problem(write, stated);
  return use(write.file);
}

inline Model read_model(SafetensorsReader file) {
  FieldReader read(std::move(file), "model", model_format_version, 3);
  Model model;
  StoredAnsatz ansatz;
  visit_fields(model, ansatz, read, read.format_version());
  model.learned.ansatz = ansatz.restored();
  bool is_guided = false;
  if (read.format_version() >= 3) read("guided", is_guided);
  if (is_guided) read("guide", model.learned.guide.emplace());
  bool is_checkpoint = false;
  if (read.format_version() >= 2) read("checkpoint", is_checkpoint);
  if (is_checkpoint) visit_checkpoint_fields(model.learned.unfinished.emplace(), read);
  if (read.format_version() >= 3) model.problem = read_stored_problem(read);
  validate(model);
  return model;
}

}  // namespace detail

/// Writes a model or a checkpoint as a safetensors file. A failed write leaves an older file at `path` whole.
/// `problem`, such as the text of a problem file, is kept in the metadata for whoever finds the file.
inline void save_model(const Model& model, const std::filesystem::path& path, const std::string& problem = "") {
  detail::require_replaceable(path, FileKind::model);
  detail::with_model_file(model, problem, [&](const detail::SafetensorsWriter& file) { file.write(path); });
}

inline Model load_model(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return detail::read_model(detail::SafetensorsReader(path)); });
}

/// What `save_model` would write, to send elsewhere.
inline std::string to_bytes(const Model& model) {
  return detail::with_model_file(model, "", [](const detail::SafetensorsWriter& file) { return file.bytes(); });
}

inline Model model_from_bytes(std::string_view bytes) {
  return detail::read_model(detail::SafetensorsReader::of_bytes(bytes));
}

}  // namespace heap
