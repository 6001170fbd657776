#pragma once

#include <heap/core/error.hpp>
#include <heap/io/draft.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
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

/// The file that a write to `path` reaches through any links, whether it exists yet or not.
inline std::filesystem::path destination_of(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path end = fs::absolute(path, error);
  // A circle of links is an error other than `not_found`, so this ends.
  while (fs::status(end, error).type() == fs::file_type::not_found && fs::is_symlink(end, error)) {
    end = end.parent_path() / fs::read_symlink(end, error);
  }
  end = fs::weakly_canonical(end, error);
  require(!error && end.has_filename(), path.string(), ": cannot be written: not a usable file name");
  return end;
}

/// Writes beside `path`, and takes its place only on `commit`: a failure or a power cut leaves the old file or the new
/// one, whole. Of two saves at once, the later commit stays.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path) : path_(destination_of(path)) {
    std::error_code error;
    const std::filesystem::file_status old = std::filesystem::status(path_, error);
    if (exists(old)) {
      require(is_regular_file(old), path.string(), ": cannot be written: it exists and is not a regular file");
      // Renaming would replace even a file that its owner has protected.
      if (::access(path_.c_str(), W_OK) != 0) reject(path.string(), ": cannot be written: ", last_system_error());
    }
    remove_abandoned_drafts(path_);
    draft_ = create_draft(path_);
    if (!draft_.file) reject(path.string(), ": cannot be written: ", last_system_error());
    if (exists(old)) std::filesystem::permissions(draft_.path, old.permissions(), error);
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    std::error_code already_gone;
    std::filesystem::remove(draft_.path, already_gone);
  }

  /// Not buffered.
  void write(const void* bytes, std::size_t count) {
    std::string_view rest(static_cast<const char*>(bytes), count);
    while (!rest.empty()) {
      const auto written = ::write(draft_.file.number(), rest.data(), rest.size());
      if (written < 0 && errno != EINTR) fail("the write failed");
      if (written > 0) rest.remove_prefix(written);
    }
  }

  /// When it returns the file is on the disk, so a caller may delete what the file supersedes.
  void commit() {
    if (::fsync(draft_.file.number()) != 0) fail("the write failed");
    if (std::rename(draft_.path.c_str(), path_.c_str()) != 0) fail("cannot be replaced");
    // A folder that may not be listed cannot be synchronised, nor can any on some file systems.
    const Descriptor folder(::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder ? ::fsync(folder.number()) != 0 && errno != EINVAL : errno != EACCES) {
      fail("its folder could not be written to the disk");
    }
  }

 private:
  [[noreturn]] void fail(const char* what) const {
    const std::string cause = last_system_error();
    throw RunError(concat(path_.string(), ": ", what, ": ", cause));
  }

  std::filesystem::path path_;
  Draft draft_;
};

inline void write_text(const std::filesystem::path& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text.data(), text.size());
  file.commit();
}

}  // namespace heap::detail
