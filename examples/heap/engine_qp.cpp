#include "engine_qp.hpp"

namespace heap::program {

QpSolution solve_qp_on_cpu(const SparseQp& qp, const ApdhgOptions& options, const QpSolution& start,
                           const QpCallback<double>& callback) {
  return solve_qp(qp, options, start, callback);
}

}  // namespace heap::program
