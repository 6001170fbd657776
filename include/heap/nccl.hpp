#pragma once

#include <heap/backend/cuda/context.hpp>
#include <heap/mpi.hpp>

#include <nccl.h>

#include <algorithm>
#include <array>
#include <cstring>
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

using CardId = std::array<char, sizeof(cudaUUID_t)>;

/// Makes the card at `place` among those visible the current one. Zeros if there is none.
inline CardId take_card(int place) {
  CardId id{};
  int cards = 0;
  if (cudaGetDeviceCount(&cards) != cudaSuccess) forget_cuda_failure();
  if (cards == 0) return id;
  HEAP_CUDA_CHECK(cudaSetDevice(place % cards));
  cudaDeviceProp card{};
  HEAP_CUDA_CHECK(cudaGetDeviceProperties(&card, place % cards));
  std::memcpy(id.data(), &card.uuid, id.size());
  return id;
}

/// Numbers do not tell cards apart: a scheduler may show each process another card as its card 0.
inline bool each_has_own_card(const CardId& own, int size, MPI_Comm processes) {
  std::vector<CardId> cards(size);
  check_mpi(MPI_Allgather(own.data(), sizeof(own), MPI_BYTE, cards.data(), sizeof(own), MPI_BYTE, processes),
            "MPI_Allgather");
  cards.emplace_back();  // so that a process without a card counts as sharing one
  std::sort(cards.begin(), cards.end());
  return std::adjacent_find(cards.begin(), cards.end()) == cards.end();
}

/// Destroying or aborting a communicator waits for the other processes, so a failing one must do neither.
/// `MPI_Finalize`, which all call together, begins by deleting the attributes of `MPI_COMM_SELF`.
inline void destroy_at_finalize(ncclComm_t ring) {
  const auto destroy = [](MPI_Comm /*self*/, int /*key*/, void* value, void* /*state*/) {
    ncclCommDestroy(static_cast<ncclComm_t>(value));
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &key, nullptr), "MPI_Comm_create_keyval");
  check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, ring), "MPI_Comm_set_attr");
}

}  // namespace detail

/// As `mpi_team`, for `train<Cuda>`. It gives the processes of each machine its cards in turn, so call it before any
/// other use of `Cuda`, on the thread that will train. Gradients then go from card to card by NCCL. NCCL needs a card
/// for each process; with fewer, they go through the host. The team lasts until `MPI_Finalize`.
inline Team nccl_team(MPI_Comm processes = MPI_COMM_WORLD) {
  Team team = mpi_team(processes);
  const detail::CardId card = detail::take_card(detail::rank_on_this_machine(processes));
  if (!detail::each_has_own_card(card, team.size, processes)) return team;

  ncclUniqueId id{};
  if (team.rank == 0) detail::check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
  detail::check_mpi(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, processes), "MPI_Bcast");
  ncclComm_t ring = nullptr;
  detail::check_nccl(ncclCommInitRank(&ring, team.size, id, team.rank), "ncclCommInitRank");
  detail::destroy_at_finalize(ring);
  team.sum_on_card = [ring](float* numbers, std::size_t count) {
    cudaStream_t stream = detail::CudaContext::current().stream();
    detail::check_nccl(ncclAllReduce(numbers, numbers, count, ncclFloat, ncclSum, ring, stream), "ncclAllReduce");
    // MPI must not block this process while NCCL still waits for it.
    HEAP_CUDA_CHECK(cudaStreamSynchronize(stream));
  };
  return team;
}

}  // namespace heap
