#pragma once

#include <device/scenarios/backend.hpp>
#include <device/scenarios/products.hpp>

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
          {"kernels: tensor cores", tensor_cores<B>}};
}

}  // namespace heap::test
