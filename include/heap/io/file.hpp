#pragma once

#include <heap/core/error.hpp>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>

namespace heap::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// Runs `read`, and puts the name of a file or a key before the message of any input error.
template <class Read>
auto naming(const std::string& name, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    reject(name, ": ", error.what());
  }
}

inline std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code unknown;
  require(!std::filesystem::is_directory(path, unknown), "this is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) reject("cannot be read: ", last_system_error());
  return file;
}

/// The whole of a file or a pipe. A file past the limit is refused unread.
inline std::string read_text(const std::filesystem::path& path, std::size_t limit_mib) {
  const auto require_within_limit = [&](std::uintmax_t bytes) {
    require(bytes <= limit_mib << 20, "the file is larger than the limit of ", limit_mib, " MiB");
  };
  std::ifstream file = open_file(path);
  std::error_code unknown;
  if (const std::uintmax_t size = std::filesystem::file_size(path, unknown); !unknown) require_within_limit(size);
  std::string text;
  std::string block(1 << 16, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    text.append(block, 0, file.gcount());
    require_within_limit(text.size());
  }
  if (file.bad()) reject("cannot be read: ", last_system_error());
  return text;
}

/// Writes beside `path`, and takes its place only on `commit`: a failure leaves the old file whole.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path) {
    std::error_code error;
    path_ = std::filesystem::weakly_canonical(path, error);  // a link keeps pointing at the file
    require(!error && path_.has_filename(), path.string(), ": cannot be written: not a usable file name");
    const std::filesystem::file_status old = std::filesystem::status(path_, error);
    if (exists(old)) {
      require(is_regular_file(old), path.string(), ": cannot be written: it exists and is not a regular file");
      // Renaming would replace even a file that its owner has protected.
      if (!std::ofstream(path_, std::ios::app)) reject(path.string(), ": cannot be written: ", last_system_error());
    }
    draft_ = concat(path_.string(), '.', std::random_device()(), ".part");
    stream_.open(draft_, std::ios::binary);
    if (!stream_) reject(path.string(), ": cannot be written: ", last_system_error());
    if (exists(old)) std::filesystem::permissions(draft_, old.permissions(), error);
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    std::error_code already_gone;
    std::filesystem::remove(draft_, already_gone);
  }

  void write(const void* bytes, std::size_t count) {
    stream_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
  }

  void commit() {
    stream_.close();
    if (!stream_) throw RunError(concat(path_.string(), ": the write failed: ", last_system_error()));
    std::error_code error;
    std::filesystem::rename(draft_, path_, error);
    if (error) throw RunError(concat(path_.string(), ": cannot be replaced: ", error.message()));
  }

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::ofstream stream_;
};

/// Better to fail before a long run than after it.
inline void require_writable(const std::filesystem::path& path) { const AtomicFile trial(path); }

inline void write_text(const std::filesystem::path& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text.data(), text.size());
  file.commit();
}

}  // namespace heap::detail
