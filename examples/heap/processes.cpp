#include "processes.hpp"

#if defined(HEAP_PROGRAM_NCCL)
#include <heap/nccl.hpp>
#elif defined(HEAP_PROGRAM_MPI)
#include <heap/mpi.hpp>
#endif

#include <cstdlib>
#include <exception>

#include "command.hpp"

namespace heap::program {
namespace {

/// Launchers set one of these. Without one, `MPI_Init` would start a daemon for a team of one.
bool was_launched() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

#if defined(HEAP_PROGRAM_MPI)

Processes::Processes([[maybe_unused]] bool may_use_cards) {
  if (!was_launched()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  team_ = mpi_team();
#if defined(HEAP_PROGRAM_NCCL)
  if (may_use_cards) team_ = nccl_team();
#endif
}

Processes::~Processes() {
  // After a failure the others may be waiting for this process. Leaving without a farewell has the launcher end them.
  if (was_launched() && std::uncaught_exceptions() == 0) MPI_Finalize();
}

#else

Processes::Processes(bool /*may_use_cards*/) {
  insist(!was_launched(), "this program was built without MPI, so it cannot train under mpirun");
}

Processes::~Processes() = default;

#endif

}  // namespace heap::program
