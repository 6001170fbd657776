#pragma once

#include <heap/io/file.hpp>

#include <filesystem>
#include <fstream>
#include <string>

namespace heap {

enum class FileKind { solution, model, other };

namespace detail {

/// Hours of work may be in a model, so only a file of its own kind may take its place; likewise for a solution. It goes
/// by the header alone, so that a damaged file counts too.
inline void require_replaceable(const std::filesystem::path& path, FileKind kind) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  std::ifstream file(path, std::ios::binary);
  std::uint64_t length = 0;
  file.read(reinterpret_cast<char*>(&length), sizeof(length));
  if (!file || length > std::filesystem::file_size(path, absent) || length > 16 << 20) return;
  std::string header(length, ' ');
  file.read(header.data(), std::ssize(header));
  for (const auto& [found, name] : {std::pair{FileKind::solution, "solution"}, std::pair{FileKind::model, "model"}}) {
    require(found == kind || header.find(concat(R"("format":"heap-)", name, '"')) == std::string::npos, path.string(),
            " holds a ", name, ", which this would replace; choose another name, or remove that file first");
  }
}

}  // namespace detail

/// Throws `InputError` unless a file of this kind could be saved at `path`: better before a long run than after it.
/// Returns the file that would be written, through any links.
inline std::filesystem::path require_writable(const std::filesystem::path& path, FileKind kind) {
  detail::require_replaceable(path, kind);
  const detail::AtomicFile trial(path);
  return detail::destination_of(path);
}

}  // namespace heap
