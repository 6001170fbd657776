#include <heap/io/file_kind.hpp>

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

using namespace heap;
using heap::test::mentions;

namespace {

/// While set, it takes the place of `fsync`: a test cannot cut the power.
std::function<int(int)> fsync_stand_in;

void kill_a_save_to(const std::filesystem::path& path) {
  const pid_t child = fork();
  if (child == 0) {
    detail::AtomicFile file(path);
    file.write("half", 4);
    std::raise(SIGKILL);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE(WIFSIGNALED(status));
}

}  // namespace

extern "C" int fsync(int file) {
  return fsync_stand_in ? fsync_stand_in(file) : static_cast<int>(syscall(SYS_fsync, file));
}

TEST_CASE("a save reaches the disk before it replaces the old file, and its folder after") {
  const test::ScratchFolder folder;
  const auto path = folder.write("u", "old");
  std::vector<std::string> events;
  fsync_stand_in = [&](int file) {
    struct stat status {};
    fstat(file, &status);
    events.push_back((S_ISDIR(status.st_mode) ? "folder" : std::to_string(status.st_size) + " bytes") + " while " +
                     detail::read_text(path, 1));
    return 0;
  };
  CHECK_NOTHROW(detail::write_text(path, "newer"));
  CHECK(events == std::vector<std::string>{"5 bytes while old", "folder while newer"});

  fsync_stand_in = [](int /*file*/) {
    errno = EIO;
    return -1;
  };
  CHECK_THROWS_WITH(detail::write_text(path, "lost"), mentions("the write failed"));
  fsync_stand_in = nullptr;
  CHECK(detail::read_text(path, 1) == "newer");
  CHECK(folder.entries() == 1);
}

TEST_CASE("the next save removes what a killed one left, and nothing else") {
  const test::ScratchFolder folder;
  for (const char* name : {"u", "u.part", "u.1.part", "u.heap-.part"}) folder.write(name, "old");
  kill_a_save_to(folder / "u");
  kill_a_save_to(folder / "other");
  CHECK(detail::read_text(folder / "u", 1) == "old");
  CHECK(folder.entries() == 6);
  detail::write_text(folder / "u", "new");
  CHECK(folder.entries() == 5);

  for (const auto& entry : std::filesystem::directory_iterator(folder / ".")) {
    std::filesystem::last_write_time(entry, entry.last_write_time() - std::chrono::hours(25));
  }
  detail::write_text(folder / "u", "new");
  CHECK(folder.entries() == 4);
}

TEST_CASE("saves to one file at once do not harm each other") {
  const test::ScratchFolder folder;
  const auto path = folder / "u";
  detail::AtomicFile slow(path);
  slow.write("slow", 4);

  std::atomic<int> faults = 0;
  const auto save_often = [&](const std::string& text) {
    for (int round = 0; round < 50; ++round) {
      try {
        detail::write_text(path, text);
        const std::string found = detail::read_text(path, 1);
        if (found != "short" && found != "the longer") ++faults;
      } catch (const Error&) {
        ++faults;
      }
    }
  };
  std::thread other(save_often, "short");
  save_often("the longer");
  other.join();
  CHECK(faults == 0);

  slow.commit();
  CHECK(detail::read_text(path, 1) == "slow");
  CHECK(folder.entries() == 1);
}

TEST_CASE("a save goes through links, also to a file that does not exist yet") {
  namespace fs = std::filesystem;
  const test::ScratchFolder folder;
  fs::create_directory(folder / "runs");
  fs::create_symlink("runs/latest", folder / "link");
  fs::create_symlink("first", folder / "runs/latest");
  for (const std::string text : {"created", "replaced"}) {
    detail::write_text(folder / "link", text);
    CHECK(fs::is_symlink(folder / "link"));
    CHECK(fs::is_symlink(folder / "runs/latest"));
    CHECK(detail::read_text(folder / "runs/first", 1) == text);
  }

  fs::create_symlink("circle", folder / "circle");
  fs::create_symlink("absent/u", folder / "astray");
  CHECK_THROWS_WITH(require_writable(folder / "circle", FileKind::other), mentions("circle: cannot be written"));
  CHECK_THROWS_WITH(require_writable(folder / "astray", FileKind::other), mentions("astray: cannot be written"));
}
