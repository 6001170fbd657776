// A module of its own, as it must run on a processor that the others may not.
#include <nanobind/nanobind.h>

namespace {

/// Of x86-64's levels. The features that it asks for come only with the rest of their level.
int x86_64_level() {
#if defined(__x86_64__)
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))) return 1;
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")
             ? 4
             : 3;
#else
  return 0;
#endif
}

}  // namespace

NB_MODULE(_processor, module) { module.def("x86_64_level", x86_64_level); }
