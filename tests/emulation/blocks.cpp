#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);

namespace heap::any_width {

alignas(32) unsigned char block_memory[emulation::shared_bytes + 4096];

/// The fragment layout of `mma.m16n8k8` for TF32, as the PTX manual gives it.
void multiply_tf32(float (&d)[4], const float (&a)[4], const float (&b)[2]) {
  const auto tf32 = emulation::round_to_tf32;
  const auto* lanes = emulation::exchange({{tf32(a[0]), tf32(a[1]), tf32(a[2]), tf32(a[3]), tf32(b[0]), tf32(b[1])}});
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = threadIdx.x % 32 / 4 + i / 2 * 8;
    const unsigned column = threadIdx.x % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 8; ++k) {
      d[i] += static_cast<float>(lanes[row % 8 * 4 + k % 4].values[row / 8 + k / 4 * 2] *
                                 lanes[column * 4 + k % 4].values[4 + k / 4]);
    }
  }
}

}  // namespace heap::any_width

namespace heap::emulation {
namespace {

constexpr unsigned warp = 32;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<unsigned> in_order(unsigned count) {
  static const std::string_view order = setting("HEAP_EMULATION_ORDER");
  static std::minstd_rand random;
  std::vector<unsigned> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  if (order == "backward") {
    std::reverse(indices.begin(), indices.end());
  } else if (order != "forward") {
    std::shuffle(indices.begin(), indices.end(), random);
  }
  return indices;
}

struct Fibre {
  void* registers[5] = {};  // for __builtin_setjmp, which unlike swapcontext makes no system call
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
  std::unique_ptr<char[]> owned_stack;
  unsigned thread = 0;
};

struct Warp {
  std::array<Message, warp> arriving;
  std::array<Message, warp> complete;
  std::vector<Fibre*> waiting;
};

/// The asynchronous copies of one thread, of which the first `committed` can be waited for.
struct Copies {
  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  std::vector<Copy> begun;
  std::size_t committed = 0;
};

/// One fibre runs thread after thread, and another is only taken when a thread has to wait. A kernel without barriers
/// so costs two switches for each block.
struct Scheduler {
  Fibre host;
  Fibre* running = &host;
  Fibre* previous = nullptr;
  std::deque<Fibre> fibres;
  std::vector<Fibre*> idle;

  const std::function<void()>* kernel = nullptr;
  std::vector<unsigned> unstarted;
  std::deque<Fibre*> ready;
  std::vector<Fibre*> at_barrier;
  int barrier_line = 0;
  std::array<Warp, 32> warps;
  std::array<Copies, 1024> copies;
  unsigned finished = 0;
};

Scheduler& state = *new Scheduler;

void arrive(void* fake_stack) {
  if (__sanitizer_finish_switch_fiber == nullptr) return;
  __sanitizer_finish_switch_fiber(fake_stack, &state.previous->stack, &state.previous->stack_bytes);
}

void work();

[[gnu::noinline]] void jump(Fibre& to) {
  if (to.registers[0] != nullptr || to.registers[1] != nullptr) __builtin_longjmp(to.registers, 1);
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = to.owned_stack.get();
  start.uc_stack.ss_size = to.stack_bytes;
  makecontext(&start, work, 0);
  setcontext(&start);
}

[[gnu::noinline]] void switch_to(Fibre& to) {
  void* fake_stack = nullptr;
  Fibre& from = *state.running;
  state.previous = &from;
  state.running = &to;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
  if (__builtin_setjmp(from.registers) == 0) jump(to);
  arrive(fake_stack);
}

void work() {
  arrive(nullptr);
  while (true) {
    while (!state.unstarted.empty()) {
      threadIdx.x = state.running->thread = state.unstarted.back();
      state.unstarted.pop_back();
      (*state.kernel)();
      if (!state.copies[threadIdx.x].begun.empty()) fail("a thread ends before its copies do");
      ++state.finished;
    }
    state.idle.push_back(state.running);
    switch_to(state.host);
  }
}

Fibre& idle_fibre() {
  if (state.idle.empty()) {
    Fibre& fibre = state.fibres.emplace_back();
    fibre.stack_bytes = 256 << 10;
    fibre.owned_stack = std::make_unique_for_overwrite<char[]>(fibre.stack_bytes);
    fibre.stack = fibre.owned_stack.get();
    return fibre;
  }
  Fibre& fibre = *state.idle.back();
  state.idle.pop_back();
  return fibre;
}

void run_block(unsigned threads) {
  state.unstarted = in_order(threads);
  std::reverse(state.unstarted.begin(), state.unstarted.end());
  state.finished = 0;
  while (state.finished < threads) {
    if (!state.ready.empty()) {
      Fibre& fibre = *state.ready.front();
      state.ready.pop_front();
      threadIdx.x = fibre.thread;
      switch_to(fibre);
    } else if (!state.unstarted.empty()) {
      switch_to(idle_fibre());
    } else if (state.at_barrier.size() == threads) {
      std::vector<Fibre*> by_thread(threads);
      for (Fibre* fibre : state.at_barrier) by_thread[fibre->thread] = fibre;
      for (const unsigned thread : in_order(threads)) state.ready.push_back(by_thread[thread]);
      state.at_barrier.clear();
    } else {
      fail("some threads wait at a barrier or a shuffle that others never reach");
    }
  }
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, std::size_t shared, const std::function<void()>& kernel) {
  blockDim.x = threads;
  state.kernel = &kernel;
  poison(any_width::block_memory, sizeof(any_width::block_memory), true);
  poison(any_width::block_memory, shared, false);
  for (const unsigned block : in_order(blocks)) {
    blockIdx.x = block;
    std::memset(any_width::block_memory, 0xFF, shared);
    run_block(threads);
  }
}

void barrier(const char* file, int line) {
  static const std::string_view skipped = setting("HEAP_EMULATION_SKIP_BARRIER");
  if (!skipped.empty() && (std::string(file) + ":" + std::to_string(line)).ends_with(skipped)) return;
  if (!state.at_barrier.empty() && line != state.barrier_line) fail("the threads of a block reach different barriers");
  state.barrier_line = line;
  state.at_barrier.push_back(state.running);
  switch_to(state.host);
}

const Message* exchange(const Message& message) {
  Warp& own = state.warps[threadIdx.x / warp];
  own.arriving[threadIdx.x % warp] = message;
  own.waiting.push_back(state.running);
  if (own.waiting.size() == warp) {
    own.complete = own.arriving;
    state.ready.insert(state.ready.begin(), own.waiting.begin(), own.waiting.end());
    own.waiting.clear();
  }
  switch_to(state.host);
  return own.complete.data();
}

float round_to_tf32(float value) {
  return std::isfinite(value) ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1FFFU)
                              : value;
}

}  // namespace heap::emulation

void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes) {
  using namespace heap::emulation;
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  if (bytes != 4 && bytes != 8 && bytes != 16) fail("an asynchronous copy has 4, 8 or 16 bytes");
  if ((address(to) | address(from)) % bytes != 0) fail("an asynchronous copy is misaligned");
  if (!on_device(from) || address(to) - address(heap::any_width::block_memory) >= shared_bytes)
    fail("an asynchronous copy goes from device memory to shared memory");
  std::memset(to, 0xFF, bytes);
  state.copies[threadIdx.x].begun.push_back({to, from, bytes});
}

void __pipeline_commit() {
  auto& own = heap::emulation::state.copies[threadIdx.x];
  own.committed = own.begun.size();
}

void __pipeline_wait_prior(std::size_t groups) {
  if (groups != 0) heap::emulation::fail("only a wait for all copies is emulated");
  auto& [begun, committed] = heap::emulation::state.copies[threadIdx.x];
  for (std::size_t k = 0; k < committed; ++k) std::memcpy(begun[k].to, begun[k].from, begun[k].bytes);
  begun.erase(begun.begin(), begun.begin() + static_cast<std::ptrdiff_t>(committed));
  committed = 0;
}
