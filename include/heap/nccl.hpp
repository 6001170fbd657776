#pragma once

#include <heap/backend/cuda/status.hpp>
#include <heap/mpi.hpp>

#include <nccl.h>

#include <memory>
#include <type_traits>
#include <vector>

namespace heap {
namespace detail {

inline void check_nccl(ncclResult_t status, const char* call) {
  if (status != ncclSuccess) throw RunError(concat(call, " failed: ", ncclGetErrorString(status)));
}

inline int rank_on_this_machine(MPI_Comm processes) {
  MPI_Comm neighbours = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(processes, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours), "MPI_Comm_split_type");
  int rank = 0;
  MPI_Comm_rank(neighbours, &rank);
  MPI_Comm_free(&neighbours);
  return rank;
}

}  // namespace detail

/// As `mpi_team`, for `train<Cuda>`. It gives the processes of each machine its cards in turn, so call it before any
/// other use of `Cuda`, on the thread that will train. Gradients then go from card to card by NCCL. NCCL needs a card
/// for each process; with fewer, they go through the host.
inline Team nccl_team(MPI_Comm processes = MPI_COMM_WORLD) {
  Team team = mpi_team(processes);
  const int place = detail::rank_on_this_machine(processes);
  int cards = 0;
  if (cudaGetDeviceCount(&cards) != cudaSuccess) detail::forget_cuda_failure();
  if (cards > 0) HEAP_CUDA_CHECK(cudaSetDevice(place % cards));
  std::vector<double> without_own_card{place >= cards ? 1.0 : 0.0};
  team.sum_doubles(without_own_card);
  if (without_own_card[0] > 0) return team;

  ncclUniqueId id{};
  if (team.rank == 0) detail::check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
  detail::check_mpi(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, processes), "MPI_Bcast");
  ncclComm_t raw = nullptr;
  detail::check_nccl(ncclCommInitRank(&raw, team.size, id, team.rank), "ncclCommInitRank");
  const std::shared_ptr<std::remove_pointer_t<ncclComm_t>> ring(raw, ncclCommDestroy);
  team.sum_on_card = [ring](float* numbers, std::size_t count) {
    detail::check_nccl(ncclAllReduce(numbers, numbers, count, ncclFloat, ncclSum, ring.get(), cudaStreamPerThread),
                       "ncclAllReduce");
    // MPI must not block this process while NCCL still waits for it.
    HEAP_CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  };
  return team;
}

}  // namespace heap
