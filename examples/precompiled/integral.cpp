#include <heap/evolve/integrals/integral.hpp>

namespace heap::detail {

template const IntegralSupport* integral_support<Cpu>();

}  // namespace heap::detail
