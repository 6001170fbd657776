#pragma once

#include <heap/io/model_file.hpp>
#include <heap/io/training_log.hpp>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>

#include "train.hpp"

namespace heap::program {

/// Where a training run's results go. An older model stays in its place until the run that replaces it has finished.
class TrainingFiles {
 public:
  std::string model;
  std::string checkpoint;
  std::string log;

  explicit TrainingFiles(const TrainArguments& arguments)
      : model(arguments.output), checkpoint(model + ".checkpoint"), log(arguments.log.value_or(model + ".csv")) {
    require_outputs({{model, FileKind::model}, {checkpoint, FileKind::model}, {log}, {arguments.report}},
                    {arguments.file});
  }

  TrainingFiles(const TrainingFiles&) = delete;
  TrainingFiles& operator=(const TrainingFiles&) = delete;

  ~TrainingFiles() {
    std::error_code ignored;
    if (has_placeholder_) std::filesystem::remove(checkpoint, ignored);
  }

  std::optional<Model> earlier_run() const {
    if (std::filesystem::exists(checkpoint)) {
      return std::filesystem::is_empty(checkpoint) ? std::nullopt : std::optional(load_model(checkpoint));
    }
    return std::filesystem::exists(model) ? std::optional(load_model(model)) : std::nullopt;
  }

  /// If the run is killed before its first checkpoint, an empty one keeps `--resume` from taking an older model for it.
  void start_afresh() {
    if (std::filesystem::exists(checkpoint) && !std::filesystem::is_empty(checkpoint)) {
      std::filesystem::rename(checkpoint, checkpoint + ".old");
      std::cerr << "heap: without --resume this run starts afresh; the unfinished one is now " << checkpoint
                << ".old\n";
    }
    has_placeholder_ = std::filesystem::exists(model);
    if (has_placeholder_) insist(std::ofstream(checkpoint).good(), checkpoint, ": cannot be written");
  }

  void save_checkpoint(const Model& unfinished, const std::string& problem) {
    save_model(unfinished, checkpoint, problem);
    has_placeholder_ = false;
    save_training_log(unfinished.training, log);
  }

  /// An interrupted run also leaves its best model so far, unless that would replace one. Returns whether it wrote it.
  bool save_result(Model result, const std::string& problem) {
    const bool finished = !result.is_checkpoint();
    if (!finished) save_checkpoint(result, problem);
    if (!finished && std::filesystem::exists(model)) return false;
    result.drop_checkpoint();
    save_model(result, model, problem);
    save_training_log(result.training, log);
    if (finished) std::filesystem::remove(checkpoint);
    return true;
  }

 private:
  bool has_placeholder_ = false;
};

}  // namespace heap::program
