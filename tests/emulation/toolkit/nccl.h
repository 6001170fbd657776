#pragma once

#include <cuda_runtime.h>
#include <mpi.h>

#include <cstdio>

// NCCL over MPI's world. As in the real one, destroying a communicator waits for every process.

enum ncclResult_t { ncclSuccess, ncclInvalidUsage };
enum ncclDataType_t { ncclFloat };
enum ncclRedOp_t { ncclSum };

struct ncclUniqueId {
  char internal[128];
};
using ncclComm_t = MPI_Comm*;

inline const char* ncclGetErrorString(ncclResult_t /*status*/) { return "invalid usage"; }
inline ncclResult_t ncclGetUniqueId(ncclUniqueId* /*id*/) { return ncclSuccess; }

inline ncclResult_t ncclCommInitRank(ncclComm_t* ring, int /*size*/, ncclUniqueId /*id*/, int /*rank*/) {
  *ring = new MPI_Comm;
  MPI_Comm_dup(MPI_COMM_WORLD, *ring);
  return ncclSuccess;
}

inline ncclResult_t ncclCommDestroy(ncclComm_t ring) {
  MPI_Barrier(*ring);
  MPI_Comm_free(ring);
  delete ring;
  std::puts("the communicator is destroyed");
  return ncclSuccess;
}

inline ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t /*type*/,
                                  ncclRedOp_t /*operation*/, ncclComm_t ring, cudaStream_t stream) {
  if (from != to || heap::emulation::launch_status(stream) != cudaSuccess) return ncclInvalidUsage;
  heap::emulation::enqueue(
      [=] { MPI_Allreduce(MPI_IN_PLACE, to, static_cast<int>(count), MPI_FLOAT, MPI_SUM, *ring); });
  return ncclSuccess;
}
