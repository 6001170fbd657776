#pragma once

#include <heap/qp/sparse_qp.hpp>

namespace heap::program {

/// `solve_qp`, compiled apart and so optimised more than the commands are.
QpSolution solve_qp_on_cpu(const SparseQp& qp, const ApdhgOptions& options, const QpSolution& start,
                           const QpCallback<double>& callback);

}  // namespace heap::program
