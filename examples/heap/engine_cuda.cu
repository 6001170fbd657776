#include <heap/cuda.hpp>

#include "engine.hpp"

heap::program::Engine heap::program::cuda_engine() {
  // A first kernel also finds a card that this build has no code for, while the program can still choose the CPU.
  const Tensor<double, Cuda> trial(Shape{1});
  Cuda::synchronize();
  return engine_on<Cuda>();
}
