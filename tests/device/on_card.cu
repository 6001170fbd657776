#include <device/scenarios/all.hpp>
#include <heap/cuda.hpp>

namespace heap::test {

Scenarios card_scenarios() { return all_scenarios<Cuda>(); }

bool card_present() { return Cuda::available(); }

Card card_facts() {
  const detail::CudaContext& context = detail::CudaContext::current();
  return {context.multiprocessors(), context.shared_limit()};
}

}  // namespace heap::test
