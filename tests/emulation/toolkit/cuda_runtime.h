#pragma once

#include <emulation/emulation.hpp>

#include <cstddef>
#include <functional>
#include <vector>

#define __device__
#define __global__
#define __shared__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#define __syncthreads() ::heap::emulation::barrier(__FILE__, __LINE__)

struct dim3 {
  unsigned x = 1;
  dim3() = default;
  explicit dim3(unsigned count) : x(count) {}
};
inline dim3 threadIdx, blockIdx, blockDim;

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  if (mask != 0xFFFFFFFFU) heap::emulation::fail("only whole warps shuffle");
  return static_cast<T>(heap::emulation::exchange({{value}})[(threadIdx.x % 32) ^ distance].values[0]);
}

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorNotReady,
  cudaErrorStreamCaptureUnsupported,
  cudaErrorStreamCaptureInvalidated,
  cudaErrorNoKernelImageForDevice,
  cudaErrorInvalidDeviceFunction,
  cudaErrorUnsupportedPtxVersion
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrMaxSharedMemoryPerBlockOptin };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemHigh };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaStreamCaptureMode { cudaStreamCaptureModeThreadLocal };
enum cudaDataType { CUDA_R_32F, CUDA_R_64F };
enum cudaStream_t : int { cudaStreamLegacy, cudaStreamPerThread };  // streams that are made count on from these
enum {
  cudaMemAllocationTypePinned = 1,
  cudaMemLocationTypeDevice = 1,
  cudaEventDisableTiming = 2,
  cudaStreamNonBlocking = 1
};

using cudaEvent_t = struct EmulatedEvent*;
using cudaMemPool_t = struct EmulatedPool*;
using cudaGraph_t = std::vector<std::function<void()>>*;
using cudaGraphExec_t = cudaGraph_t;

struct cudaMemPoolProps {
  int allocType;
  struct {
    int type;
    int id;
  } location;
};

struct cudaUUID_t {
  char bytes[16];
};

struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  int major;
  int minor;
  std::size_t sharedMemPerBlockOptin;
  int memoryPoolsSupported;
};

struct cudaFuncAttributes {};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

namespace heap::emulation {

/// Why a launch on `stream` fails, if it does.
cudaError_t launch_status(cudaStream_t stream);

template <class Kernel>
inline std::size_t shared_allowance = 48 << 10;

/// Takes a copy, as stale bytes in its padding could pass for a pointer.
template <class Kernel>
void inspect_argument([[maybe_unused]] Kernel kernel) {
  static_assert(sizeof(Kernel) <= 4096, "a kernel's arguments are limited to 4 KiB");
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&kernel);
  reject_host_pointers(&kernel, sizeof(kernel));
#endif
  counts().launches += capturing() ? 0 : 1;
}

}  // namespace heap::emulation

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, void (* /*entry*/)(Kernel)) {
  return heap::emulation::machine().has_code ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(void (* /*entry*/)(Kernel), cudaFuncAttribute /*attribute*/, int bytes) {
  if (static_cast<std::size_t>(bytes) > heap::emulation::shared_bytes) return cudaErrorInvalidValue;
  heap::emulation::shared_allowance<Kernel> = bytes;
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*entry)(Kernel), const Kernel& kernel) {
  const unsigned blocks = config->gridDim.x;
  const unsigned threads = config->blockDim.x;
  const std::size_t shared = config->dynamicSmemBytes;
  if (blocks == 0 || threads == 0 || threads > Kernel::threads) return cudaErrorInvalidConfiguration;
  if (shared > heap::emulation::shared_allowance<Kernel>) return cudaErrorInvalidValue;
  if (const cudaError_t status = heap::emulation::launch_status(config->stream)) return status;
  heap::emulation::inspect_argument(kernel);
  heap::emulation::enqueue([=] { heap::emulation::run_grid(blocks, threads, shared, [&] { entry(kernel); }); });
  return cudaSuccess;
}
