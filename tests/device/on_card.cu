#include <device/scenarios/all.hpp>
#include <heap/cuda.hpp>

namespace heap::test {

Scenarios card_scenarios() { return all_scenarios<Cuda>(); }

bool card_present() { return Cuda::available(); }

Card card_facts() {
  const detail::CudaContext& context = detail::CudaContext::current();
#if defined(__CUDACC__)
  return {context.multiprocessors(), context.shared_limit(), [] { return 0L; }};
#else
  return {context.multiprocessors(), context.shared_limit(), [] { return emulation::counts().waits; }};
#endif
}

}  // namespace heap::test
