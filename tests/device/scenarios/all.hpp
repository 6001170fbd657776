#pragma once

#include <device/scenarios/backend.hpp>
#include <device/scenarios/constraints.hpp>
#include <device/scenarios/equations.hpp>
#include <device/scenarios/learning.hpp>
#include <device/scenarios/network_tiles.hpp>
#include <device/scenarios/path_gradients.hpp>
#include <device/scenarios/products.hpp>
#include <device/scenarios/solvers.hpp>

namespace heap::test {

template <Backend B>
Scenarios all_scenarios() {
  return {{"kernels: expressions", expressions<B>},
          {"kernels: reductions in float", reductions<float, B>},
          {"kernels: reductions in double", reductions<double, B>},
          {"kernels: matrix products in float", matrix_products<float, B>},
          {"kernels: matrix products in double", matrix_products<double, B>},
          {"kernels: factorisations in float", factorisations<float, B>},
          {"kernels: factorisations in double", factorisations<double, B>},
          {"kernels: points", points<B>},
          {"kernels: replay", replay<B>},
          {"kernels: factored products in float", products<float, B>},
          {"kernels: factored products in double", products<double, B>},
          {"kernels: network tiles in float", network_tiles<float, B>},
          {"kernels: network tiles in double", network_tiles<double, B>},
          {"kernels: tensor cores", tensor_cores<B>},
          {"the tape", tape<B>},
          {"the unroll and its adjoint", unroll<B>},
          {"the preconditioner", preconditioner<B>},
          {"the Gram solver", gram_solver<B>},
          {"A-PDHG", apdhg<B>},
          {"assembly in float", assembly<float, B>},
          {"assembly in double", assembly<double, B>},
          {"a fit", fit<B>},
          {"a whole solve", whole_solve<B>},
          {"a solve from the formula", formula_solve<B>},
          {"answers at points", answers<B>},
          {"events", events<B>},
          {"training and solving", train_and_solve<B>},
          {"a learned solve", learned_solve<B>},
          {"a solve in a box", solve_in_box<B>},
          {"a learned solve in a box", learned_solve_in_box<B>},
          {"a training step", training_step<B>},
          {"the assembly's adjoint", assembly_adjoint<B>},
          {"gradients through time", path_gradients<B>}};
}

}  // namespace heap::test
