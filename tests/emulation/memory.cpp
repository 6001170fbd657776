#include <emulation/emulation.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

// Weak, because this file is compiled without the sanitizer and may be linked without it.
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);

namespace heap::emulation {
namespace {

constexpr std::size_t alignment = 256;

struct Arena {
  char* base = static_cast<char*>(mmap(nullptr, memory_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::size_t top = alignment;
  std::map<void*, std::size_t> live;
  std::map<std::size_t, std::vector<void*>> released;
};

Arena& arena() {
  static Arena& only = *new Arena;  // outlives the contexts that threads destroy on exit
  return only;
}

}  // namespace

void poison(const void* memory, std::size_t bytes, bool poisoned) {
  const auto mark = poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  if (mark != nullptr) mark(memory, bytes);
}

void* allocate(std::size_t bytes) {
  Arena& all = arena();
  const std::size_t span = (bytes / alignment + 2) * alignment;
  std::vector<void*>& spare = all.released[bytes];
  if (spare.empty()) {
    if (bytes > memory_bytes || all.top + span > memory_bytes) return nullptr;
    spare.push_back(all.base + all.top);
    poison(all.base + all.top - alignment, span + alignment, true);
    all.top += span;
  }
  void* memory = spare.back();
  spare.pop_back();
  all.live[memory] = bytes;
  enqueue([=] {
    poison(memory, bytes, false);
    std::memset(memory, 0xFF, bytes);
  });
  return memory;
}

void release(void* memory) {
  const auto entry = arena().live.extract(memory);
  if (entry.empty()) fail("releasing memory that is not allocated");
  enqueue([memory, bytes = entry.mapped()] {
    poison(memory, bytes, true);
    arena().released[bytes].push_back(memory);
  });
}

std::size_t reserved_bytes() { return arena().top; }

bool on_device(const void* memory) {
  return reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(arena().base) < memory_bytes;
}

void open_memory(bool open) {
  if (mprotect(arena().base, arena().top, open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) fail("mprotect failed");
}

void reject_host_pointers(const void* argument, std::size_t bytes) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (std::size_t at = 0; at + sizeof(char*) <= bytes; at += sizeof(char*)) {
    char* word = nullptr;
    std::memcpy(&word, static_cast<const char*>(argument) + at, sizeof(word));
    const auto address = reinterpret_cast<std::uintptr_t>(word);
    // Programs, heaps and stacks lie in the upper part of the address space, where small integers do not reach.
    if (address >> 46 != 1 || on_device(word)) continue;
    unsigned char resident = 0;
    if (mincore(word - address % page, 1, &resident) == 0) fail("a kernel's argument points to host memory");
  }
}

}  // namespace heap::emulation
