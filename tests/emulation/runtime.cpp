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
  bool capture_broken = false;
  int last_stream = cudaStreamPerThread;
  Machine machine;
  std::map<const char*, std::size_t, std::greater<>> pinned;
  Counts counts;
};

Runtime& runtime = *new Runtime;  // outlives the contexts that threads destroy on exit

thread_local cudaStream_t own_stream = cudaStreamLegacy;  // until it makes one
thread_local cudaGraph_t capture = nullptr;

bool is_own(cudaStream_t stream) { return stream == own_stream && stream != cudaStreamLegacy; }

/// For the calls that a capture does not allow. On a card, too, they spoil the whole capture.
cudaError_t outside_capture() {
  if (!capturing()) return cudaSuccess;
  runtime.capture_broken = true;
  return cudaErrorStreamCaptureUnsupported;
}

cudaError_t outside_capture(cudaStream_t stream) { return is_own(stream) ? outside_capture() : cudaErrorInvalidValue; }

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
Machine& machine() { return runtime.machine; }
void spoil_captures() { runtime.capture_broken = true; }
bool capturing() { return capture != nullptr; }
void enqueue(std::function<void()> work) { (capturing() ? *capture : runtime.stream).push_back(std::move(work)); }

cudaError_t launch_status(cudaStream_t stream) {
  if (!is_own(stream)) return cudaErrorInvalidValue;
  if (!machine().has_code) return cudaErrorNoKernelImageForDevice;
  return capturing() && runtime.capture_broken ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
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
  constexpr const char* texts[] = {"no error",
                                   "invalid argument",
                                   "out of memory",
                                   "invalid configuration",
                                   "no such driver",
                                   "not ready",
                                   "not allowed in a capture",
                                   "the capture was spoilt",
                                   "no kernel image",
                                   "invalid device function",
                                   "unsupported PTX"};
  return texts[status];
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = machine().has_driver ? 1 : 0;
  return machine().has_driver ? cudaSuccess : cudaErrorInsufficientDriver;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"Emulated card", {{machine().card_id}}, 7, 5, shared_bytes, machine().has_pools ? 1 : 0};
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
  const bool has_no_work = own_stream == cudaStreamLegacy && stream == cudaStreamPerThread;
  if (!has_no_work && outside_capture(stream) != cudaSuccess) fail("memory is released out of its stream's order");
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

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (flags != cudaStreamNonBlocking || own_stream != cudaStreamLegacy) return cudaErrorInvalidValue;
  *stream = own_stream = static_cast<cudaStream_t>(++runtime.last_stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (const cudaError_t status = outside_capture(stream)) return status;
  own_stream = cudaStreamLegacy;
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
  capture = new std::vector<std::function<void()>>;
  runtime.capture_broken = false;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph) {
  if (!capturing()) return cudaErrorInvalidValue;
  *graph = std::exchange(capture, nullptr);
  if (!runtime.capture_broken) return cudaSuccess;
  delete std::exchange(*graph, nullptr);
  return cudaErrorStreamCaptureInvalidated;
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
