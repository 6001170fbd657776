// Each process sees one card, as under Slurm. The argument says whose it is, or that one process fails.
#include <heap/backend/cuda/cuda.hpp>
#include <heap/nccl.hpp>

#include <cstdio>
#include <string_view>

namespace {

void train(std::string_view setting) {
  const int rank = heap::mpi_team().rank;
  heap::emulation::machine().card_id = static_cast<char>(setting == "one_card" ? 1 : 1 + rank);
  heap::emulation::machine().has_driver = setting != "one_without" || rank == 0;
  const heap::Team team = heap::nccl_team();
  if (!team.sum_on_card) {
    std::puts("through the host");
    return;
  }
  if (setting == "failing" && rank == 1) throw heap::RunError("the failure is reported");
  heap::Tensor<float, heap::Cuda> gradient({1}, {static_cast<float>(1 + rank)});
  team.sum_on_card(gradient.data(), 1);
  std::printf("by NCCL: %g\n", gradient.item());
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    train(argv[1]);
  } catch (const heap::RunError& error) {
    std::puts(error.what());
    return 1;
  }
  MPI_Finalize();
}
