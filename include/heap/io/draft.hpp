#pragma once

#include <heap/core/error.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

/// The file that a save writes before it takes its target's place: `TARGET.heap-NUMBER.part`. Its writer holds a lock
/// on it, which the system drops when the writer dies, so a draft that can be locked is an abandoned one.
namespace heap::detail {

/// Owns a file descriptor, or the −1 of a failed `open`.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

inline constexpr std::string_view draft_mark = ".heap-";
inline constexpr std::string_view draft_ending = ".part";

struct Draft {
  std::filesystem::path path;
  Descriptor file;
};

/// Empty and locked. If it cannot be made, `file` is not open and `errno` says why.
inline Draft create_draft(const std::filesystem::path& target) {
  while (true) {
    Draft draft{concat(target.string(), draft_mark, std::random_device()(), draft_ending), Descriptor()};
    draft.file = Descriptor(::open(draft.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!draft.file) return draft;
    // Until it is locked, another save may take it for abandoned. A file system without locks has no draft removed.
    const bool taken = ::flock(draft.file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    std::error_code unknown;
    if (!taken && std::filesystem::exists(draft.path, unknown)) return draft;
  }
}

/// The name of the file that `name` is a draft of, or nothing.
inline std::string_view target_of_draft(std::string_view name) {
  if (!name.ends_with(draft_ending)) return {};
  name.remove_suffix(draft_ending.size());
  const std::string_view marked = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (marked.size() == name.size() || !marked.ends_with(draft_mark)) return {};
  return marked.substr(0, marked.size() - draft_mark.size());
}

/// Removes what killed saves left beside `target`. Drafts of other files get a day's grace, since some network file
/// systems do not show one machine the locks of another.
inline void remove_abandoned_drafts(const std::filesystem::path& target) {
  namespace fs = std::filesystem;
  const fs::file_time_type yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code error;
  for (fs::directory_iterator entry(target.parent_path(), error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    const std::string_view owner = target_of_draft(name);
    std::error_code ignored;
    if (owner.empty() || (owner != target.filename().string() && entry->last_write_time(ignored) > yesterday)) continue;
    const Descriptor file(::open(entry->path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file && ::flock(file.number(), LOCK_SH | LOCK_NB) == 0) ::unlink(entry->path().c_str());
  }
}

}  // namespace heap::detail
