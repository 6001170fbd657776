#include "engine_on.hpp"

heap::program::Engine heap::program::cpu_engine() { return engine_on<Cpu>(); }
