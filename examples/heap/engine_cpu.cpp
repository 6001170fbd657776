#include "engine_on.hpp"
#include "engine_qp.hpp"

namespace heap::program {

Engine cpu_engine() { return engine_on<Cpu>(); }

QpSolution solve_qp_on_cpu(const SparseQp& qp, const ApdhgOptions& options, const QpCallback<double>& callback) {
  return solve_qp(qp, options, {}, callback);
}

}  // namespace heap::program
