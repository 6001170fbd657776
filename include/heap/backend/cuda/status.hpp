#pragma once

#include <heap/core/error.hpp>

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <memory>
#include <string>
#include <type_traits>

namespace heap::any_width {

/// The runtime also keeps its last failure, which Thrust would blame on a later call.
inline void forget_cuda_failure() noexcept { static_cast<void>(cudaGetLastError()); }

inline std::string describe_status(cudaError_t status) {
  forget_cuda_failure();
  return cudaGetErrorString(status);
}
inline std::string describe_status(cublasStatus_t status) { return cublasGetStatusString(status); }
inline std::string describe_status(cusolverStatus_t status) {
  return detail::concat("cuSOLVER status ", static_cast<int>(status));
}

/// Zero is success in all three libraries.
template <class Status>
void check_status(Status status, const char* call, const char* file, int line) {
  if (status != Status{})
    throw RunError(detail::concat(call, " failed at ", file, ":", line, ": ", describe_status(status)));
}

#define HEAP_CUDA_CHECK(...) ::heap::any_width::check_status((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

template <auto Destroy>
struct DestroyHandle {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    // A destructor cannot throw. A fault on the card is sticky, so the next checked call reports it.
    if (static_cast<int>(Destroy(handle)) != 0) forget_cuda_failure();
  }
};

/// Owns a handle of the CUDA libraries.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyHandle<Destroy>>;

}  // namespace heap::any_width
