#pragma once

#include <cstddef>
#include <functional>

/// A stand-in for a card, so that the kernels' own source runs on the host. `toolkit/` declares the little of CUDA that
/// the library calls. It is stricter than a card:
///
/// - Queued work runs as late as it may, at the next wait, so host memory that is reused too early shows.
/// - Device memory starts as NaN, lies between AddressSanitizer's red zones, and faults when the host touches it.
/// - Work goes only to a non-blocking stream that its thread has made.
/// - A kernel's argument must not point to host memory.
/// - Each thread runs alone up to its next barrier. HEAP_EMULATION_ORDER is `forward`, `backward` or `shuffled`.
/// - An asynchronous copy leaves NaN in its destination until its thread waits for it.
/// - HEAP_EMULATION_SKIP_BARRIER=file.hpp:line removes one barrier.
namespace heap::emulation {

struct Counts {
  long launches = 0;  // from the host, not from a graph
  long graph_launches = 0;
  long waits = 0;
  long allocations = 0;
  long pinned_allocations = 0;
};

Counts& counts();

/// What tests may take away.
struct Machine {
  bool has_driver = true;
  bool has_code = true;  // for the card's architecture
  bool has_pools = true;
  char card_id = 1;
};

Machine& machine();

/// What `cudaDeviceSynchronize` does to a capture in any thread.
void spoil_captures();

[[noreturn]] void fail(const char* reason);

/// Adds to the stream, or to the graph being captured.
void enqueue(std::function<void()> work);
bool capturing();
/// Runs everything on the stream.
void drain();

inline constexpr std::size_t memory_bytes = std::size_t{1} << 30;
inline constexpr std::size_t shared_bytes = 64 << 10;  // as on sm_75, which has the least

void* allocate(std::size_t bytes);  // null if there is no room
void release(void* memory);
std::size_t reserved_bytes();
bool on_device(const void* memory);
void open_memory(bool open);
void reject_host_pointers(const void* argument, std::size_t bytes);
void poison(const void* memory, std::size_t bytes, bool poisoned);

void run_grid(unsigned blocks, unsigned threads, std::size_t shared, const std::function<void()>& kernel);
void barrier(const char* file, int line);

/// Each lane of a warp leaves a message, and gets all 32 once every lane has.
struct Message {
  double values[6];
};
const Message* exchange(const Message& message);

float round_to_tf32(float value);

}  // namespace heap::emulation
