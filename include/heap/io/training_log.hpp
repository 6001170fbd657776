#pragma once

#include <heap/io/file_kind.hpp>
#include <heap/learn/operator/training_record.hpp>

#include <filesystem>
#include <string>

namespace heap {

/// Writes a CSV file with one line for each validation. A failed write leaves an older file at `path` whole.
inline void save_training_log(const TrainingRecord& record, const std::filesystem::path& path) {
  detail::require_replaceable(path, FileKind::other);
  std::string text = "step,seconds,loss,learning_rate,gradient_norm,skipped\n";
  for (const auto& [step, seconds, loss, rate, norm, skipped] : record.curve) {
    text += detail::concat(step, ',', seconds, ',', loss, ',', rate, ',', norm, ',', skipped, '\n');
  }
  detail::write_text(path, text);
}

}  // namespace heap
