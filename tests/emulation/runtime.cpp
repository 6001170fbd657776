#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

struct EmulatedEvent {
  int pending = 0;
};
struct EmulatedPool {};

namespace heap::emulation {
namespace {

struct Runtime {
  std::vector<std::function<void()>> stream;
  cudaGraph_t capture = nullptr;
  bool capture_broken = false;
  bool driver_present = true;
  std::map<const char*, std::size_t, std::greater<>> pinned;
  Counts counts;
};

Runtime& runtime = *new Runtime;  // outlives the contexts that threads destroy on exit

/// For the calls that a capture does not allow. On a card, too, they spoil the whole capture.
cudaError_t outside_capture(cudaStream_t stream = cudaStreamPerThread) {
  if (stream != cudaStreamPerThread) return cudaErrorInvalidValue;
  if (!capturing()) return cudaSuccess;
  runtime.capture_broken = true;
  return cudaErrorStreamCaptureUnsupported;
}

bool is_pinned(const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const char*>(memory);
  const auto page = runtime.pinned.lower_bound(first);
  return page != runtime.pinned.end() && first + bytes <= page->first + page->second;
}

template <class Object>
cudaError_t destroy(Object* object) {
  delete object;
  return cudaSuccess;
}

}  // namespace

Counts& counts() { return runtime.counts; }
void set_driver_present(bool present) { runtime.driver_present = present; }
bool capturing() { return runtime.capture != nullptr; }
void enqueue(std::function<void()> work) {
  (capturing() ? *runtime.capture : runtime.stream).push_back(std::move(work));
}

void fail(const char* reason) {
  std::fprintf(stderr, "CUDA emulation: %s\n", reason);
  std::abort();
}

void drain() {
  ++runtime.counts.waits;
  open_memory(true);
  for (const auto& work : runtime.stream) work();
  runtime.stream.clear();
  open_memory(false);
}

}  // namespace heap::emulation

using namespace heap::emulation;

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t status) {
  constexpr const char* texts[] = {
      "no error",       "invalid argument", "out of memory",           "invalid configuration",
      "no such driver", "not ready",        "not allowed in a capture"};
  return texts[status];
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = runtime.driver_present ? 1 : 0;
  return runtime.driver_present ? cudaSuccess : cudaErrorInsufficientDriver;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  // So few multiprocessors that small tests reach both sides of every "does it fill the card?".
  *value = attribute == cudaDevAttrMultiProcessorCount ? 3 : static_cast<int>(shared_bytes);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = memory_bytes;
  *free = memory_bytes - reserved_bytes();
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties->allocType != cudaMemAllocationTypePinned || properties->location.type != cudaMemLocationTypeDevice) {
    return cudaErrorInvalidValue;
  }
  *pool = new EmulatedPool;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return destroy(pool); }

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr attribute, void* /*value*/) {
  return attribute == cudaMemPoolAttrReleaseThreshold ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr attribute, void* value) {
  *static_cast<std::uint64_t*>(value) = reserved_bytes();
  return attribute == cudaMemPoolAttrReservedMemHigh ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t /*pool*/, cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  ++counts().allocations;
  *memory = allocate(bytes);
  return *memory == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  release(memory);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  if (const cudaError_t status = outside_capture()) return status;
  ++counts().pinned_allocations;
  char* page = new char[bytes];
  runtime.pinned[page] = bytes;
  *memory = page;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  if (runtime.pinned.erase(static_cast<char*>(memory)) == 0) return cudaErrorInvalidValue;
  delete[] static_cast<char*>(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  const bool up = kind == cudaMemcpyHostToDevice;
  if (on_device(to) != up || on_device(from) == up) return cudaErrorInvalidValue;
  enqueue([=] { std::memcpy(to, from, bytes); });
  if (!is_pinned(up ? from : to, bytes)) drain();
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  drain();
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new EmulatedEvent;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  ++event->pending;
  enqueue([=] { --event->pending; });
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return event->pending > 0 ? cudaErrorNotReady : cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  runtime.capture = new std::vector<std::function<void()>>;
  runtime.capture_broken = false;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph) {
  if (!capturing()) return cudaErrorInvalidValue;
  *graph = std::exchange(runtime.capture, nullptr);
  if (!runtime.capture_broken) return cudaSuccess;
  delete std::exchange(*graph, nullptr);
  return cudaErrorStreamCaptureUnsupported;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new std::vector(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  ++counts().graph_launches;
  for (const auto& work : *executable) enqueue(work);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return destroy(executable); }
