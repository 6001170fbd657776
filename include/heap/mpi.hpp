#pragma once

#include <heap/learn/training/team.hpp>

#include <mpi.h>

#include <algorithm>
#include <span>

namespace heap {
namespace detail {

inline void check_mpi(int status, const char* call) {
  if (status != MPI_SUCCESS) throw RunError(concat(call, " failed with the code ", status));
}

template <Real T>
void mpi_sum(std::span<T> numbers, MPI_Comm processes) {
  constexpr std::size_t most = 1U << 28;  // MPI counts in `int`
  for (std::size_t first = 0; first < numbers.size(); first += most) {
    const auto count = static_cast<int>(std::min(most, numbers.size() - first));
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &numbers[first], count, std::same_as<T, float> ? MPI_FLOAT : MPI_DOUBLE,
                            MPI_SUM, processes),
              "MPI_Allreduce");
  }
}

}  // namespace detail

/// For `TrainOptions::team`. Every process then calls `train` with the same family and options, and gets the same
/// model. MPI is called from that thread only. If `train` throws in one process, end the job: the others are waiting
/// for it.
inline Team mpi_team(MPI_Comm processes = MPI_COMM_WORLD) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  detail::require(initialised != 0, "mpi_team: call MPI_Init first");
  const auto sum = [processes](auto numbers) { detail::mpi_sum(numbers, processes); };
  Team team{.sum_floats = sum, .sum_doubles = sum};
  detail::check_mpi(MPI_Comm_rank(processes, &team.rank), "MPI_Comm_rank");
  detail::check_mpi(MPI_Comm_size(processes, &team.size), "MPI_Comm_size");
  return team;
}

}  // namespace heap
