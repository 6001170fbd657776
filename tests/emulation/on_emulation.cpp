// The very sources that nvcc compiles for the card.
#include <device/on_card.cu>

#include "../../src/cuda.cu"
